"""Advice for the search. It may change how soon an answer comes, never what is feasible or proved."""

from dataclasses import dataclass

from solver.problem import Bits, Floats


@dataclass(frozen=True, eq=False)
class Guide:
    """Beliefs about a problem's good solutions.

    `scores` is the logit of `x_j = 1`. `prices` are Lagrange multipliers in the problem's own units, such that
    `costs + A.T @ prices` are the reduced costs: positive where the upper bound binds, negative for the lower.
    `starts` are draws to begin from, feasible or not.
    """

    scores: Floats
    prices: Floats
    starts: tuple[Bits, ...] = ()
