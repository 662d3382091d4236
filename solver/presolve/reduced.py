"""A presolved problem, and the way back to the request's."""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np

from solver.check import ROUNDING
from solver.pool import Exact, Pool, Source, cost_rounding
from solver.presolve.integers import Grid, integer_costs
from solver.problem import Bits, Floats, Indices, Problem, overlaid


@dataclass(frozen=True, eq=False)
class Reduced:
    """`problem` is minimised, has no empty row, and `problem.objective(y)` is the request's cost of `restore(y)`.

    Unless `exact`, it may accept a few points that the request's check refuses. It loses none that matters: all the
    feasible points stay when several samples are wanted, and otherwise at least one optimal point does.
    """

    problem: Problem
    kept: Indices  # for each variable here, the request's
    kept_rows: Indices  # for each row here, the request's row that it comes from
    row_scales: Floats  # and about how many times that row it is
    fixed: Bits  # an assignment to the request's variables, right for all that are not kept
    offset: Fraction  # `problem.offset` before rounding
    exact: bool
    infeasible: bool = False  # proved so; `problem` is then empty

    def restore(self, y: Bits) -> Bits:
        return overlaid(self.fixed, self.kept, y)

    def project(self, x: Bits) -> Bits:
        """The nearest point here, which need not be feasible even if `x` is."""
        return x[self.kept]

    def restore_prices(self, prices: Floats, m: int) -> Floats:
        """Prices for the request's `m` rows."""
        restored = np.zeros(m)
        restored[self.kept_rows] = prices * self.row_scales
        return restored

    def project_prices(self, prices: Floats) -> Floats:
        return prices[self.kept_rows] / self.row_scales


@dataclass(frozen=True)
class Board:
    """The pool as searchers and provers see it, in the reduced problem's variables and costs.

    Making one gives the pool what presolve has proved: a first bound, or the answer if no variable is left.
    """

    reduced: Reduced
    pool: Pool

    def __post_init__(self) -> None:
        if self.problem.n > 0:
            self.raise_bound_by_prices(np.zeros(self.problem.m))
            return
        if not self.reduced.infeasible:
            self.pool.offer(self.reduced.fixed, "exact")
        self.pool.close()

    @property
    def problem(self) -> Problem:
        return self.reduced.problem

    def cost_of_rank(self, rank: int) -> Exact:
        cost = self.pool.cost_of_rank(rank)
        return cost if cost == math.inf else Fraction(cost) - self.reduced.offset

    @property
    def incumbent(self) -> Bits | None:
        best = self.pool.best
        return None if best is None else self.reduced.project(best.x)

    def offer(self, y: Bits, source: Source) -> bool:
        return self.pool.offer(self.reduced.restore(y), source)

    def raise_bound(self, bound: Exact) -> None:
        """Record the proof that no point here is better than both the pool's best and `bound`."""
        least = self._grid.least(bound)
        if bound == math.inf or least > self._grid.limit(self.cost_of_rank(0)):
            self.pool.raise_bound(math.inf)
        elif bound > -math.inf:
            self.pool.raise_bound(max(Fraction(bound), self._grid.bound(least)) + self.reduced.offset)

    def raise_bound_by_prices(self, prices: Floats) -> None:
        """Record the Lagrangian bound of any prices, signed as a `Guide`'s, less the most that rounding can add."""
        problem = self.problem
        sides = np.where(prices > 0, problem.upper, problem.lower)
        usable = np.isfinite(sides) & np.isfinite(prices)
        prices, sides = np.where(usable, prices, 0.0), np.where(usable, sides, 0.0)
        reduced_costs, size = problem.c, np.abs(problem.c).sum()
        if prices.any():
            reduced_costs = reduced_costs + prices @ problem.A
            size += np.abs(prices) @ (self._row_sizes + np.abs(sides))
        error = (2.3e-16 * (problem.n + problem.m + 4) + ROUNDING) * size + 1e-300
        bound = float(np.minimum(reduced_costs, 0).sum() - prices @ sides - error)
        if math.isfinite(bound):
            self.raise_bound(bound)

    @cached_property
    def rounding(self) -> Fraction:
        """Of the costs: the most that a proof may overlook."""
        return Fraction(cost_rounding(self.problem))

    @property
    def stays_exact(self) -> bool:
        """Whether the problem accepts only feasible points, and would after fixing any variables and presolving."""
        return self.reduced.exact and bool(self._row_sizes.max(initial=0) < 2**52)

    @cached_property
    def _grid(self) -> Grid:
        return integer_costs(self.problem.c)[1]

    @cached_property
    def _row_sizes(self) -> Floats:
        return np.asarray(abs(self.problem.A).sum(axis=1))
