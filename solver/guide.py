"""Advice for the search. It may change how soon an answer comes, never what is feasible or proved."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from solver.problem import Bits, Floats
from solver.search.structure import Shape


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


@dataclass(frozen=True, eq=False)
class Lessons:
    """What searches learnt that a later one can use."""

    prices: Floats | None = None
    paid: Mapping[str, float] = field(default_factory=dict)  # each searcher's share of the credit
    work: float = 0.0  # in which that was so
    rivals: Sequence[Bits] = ()  # good points that lie apart, the farther ones first
    shape: Shape | None = None  # of the presolved rows


@dataclass(frozen=True, eq=False)
class Hints:
    """What is known before a search begins, from the user and from memory. Any of it may be stale."""

    starts: Sequence[Bits] = ()  # as presolve has changed them; the pool has been offered them as they were
    habits: Floats | None = None  # for each variable, the log-odds that it was 1 in the remembered solutions
    lessons: Lessons = field(default_factory=Lessons)
