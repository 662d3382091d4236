"""A presolved problem, and the way back to the request's."""

from dataclasses import dataclass

from solver.pool import Pool, Source
from solver.problem import Bits, Indices, Problem


@dataclass(frozen=True, eq=False)
class Reduced:
    """`problem` is minimised, and `problem.objective(y)` is the request's cost of `restore(y)`.

    It may accept a few points that the request's check refuses. It loses none that matters: all the feasible points
    stay when several samples are wanted, and otherwise at least one optimal point does.
    """

    problem: Problem
    kept: Indices  # for each variable here, the request's
    kept_rows: Indices  # for each row here, the request's row that it comes from
    fixed: Bits  # an assignment to the request's variables, right for all that are not kept

    def restore(self, y: Bits) -> Bits:
        x = self.fixed.copy()
        x[self.kept] = y
        return x

    def project(self, x: Bits) -> Bits:
        """The nearest point here, which need not be feasible even if `x` is."""
        return x[self.kept]


@dataclass(frozen=True)
class Board:
    """The pool as searchers and provers see it, in the reduced problem's variables and costs."""

    reduced: Reduced
    pool: Pool

    @property
    def problem(self) -> Problem:
        return self.reduced.problem

    @property
    def cutoff(self) -> float:
        """Only a point with `problem.cost(y)` below this is worth offering."""
        return self.pool.cost - self.problem.offset

    @property
    def incumbent(self) -> Bits | None:
        best = self.pool.best
        return None if best is None else self.reduced.project(best.x)

    def offer(self, y: Bits, source: Source) -> bool:
        return self.pool.offer(self.reduced.restore(y), source)
