"""Our exact branch and bound, for any problem."""

import math

import numpy as np

from solver.check import is_feasible
from solver.exact.branching import explore, new_search
from solver.exact.domain import new_domain
from solver.exact.simplex import new_tableaux
from solver.pool import Exact, exact_cost
from solver.presolve.integers import columns_of, free_variables, integer_costs, integer_rows
from solver.problem import Bits, Floats, Problem

SLICE = 500_000  # of a tree's work between looks at the pool
CALL = 50_000  # the work that stands for one such look
CHECK = 5_000  # and for checking a point, beside a pass over the matrix


class Tree:
    """A resumable search of all the points of `problem` that are cheaper than a cutoff, in terms of `problem.cost`.

    It overlooks none that `solver.check` accepts, however large or small the numbers. A million units of work take
    about a millisecond, without the GIL. Building it takes time linear in the non-zeros, or in rows times variables
    while that product is small enough for a dense simplex.
    """

    def __init__(self, problem: Problem, cutoff: Exact = math.inf) -> None:
        self.problem = problem
        rows = integer_rows(problem)
        variables = free_variables(problem.n)
        variables["cost"], self._grid = integer_costs(problem.costs)
        self._domain = new_domain(rows, columns_of(rows, variables))
        self._tableaux = new_tableaux(self._domain)
        self._search = new_search(self._domain)
        self._tally, self._progress = self._domain.tally[0], self._search.progress[0]
        self._exact = self._grid.faithful and not np.count_nonzero(rows.lines["loose"])
        self._cutoff: Exact = math.inf
        self.lower_cutoff(cutoff)

    @property
    def finished(self) -> bool:
        """Whether every point cheaper than the cutoff has been returned."""
        return bool(self._progress["depth"] < 0)

    @property
    def work(self) -> int:
        return int(self._tally["work"])

    @property
    def nodes(self) -> int:
        return int(self._progress["nodes"])

    @property
    def closed(self) -> float:
        """The share of the tree that is done, were the two sides of each branch equal. It starts far too low."""
        return float(1 - (0.5 ** self._search.nodes["level"][: self._progress["depth"] + 1]).sum())

    @property
    def bound(self) -> Exact:
        """No point that is still to be returned costs less."""
        return math.inf if self.finished else self._grid.bound(int(self._search.nodes["least"][0]))

    def lower_cutoff(self, cutoff: Exact) -> bool:
        """From now on, look only for points cheaper than `cutoff`. Says whether that is below the last one given."""
        if cutoff >= self._cutoff:
            return False
        self._cutoff = cutoff
        self._tally["limit"] = min(self._tally["limit"], self._grid.limit(cutoff))
        return True

    def follow(self, scores: Floats) -> None:
        """Where the LP does not decide, branch first on the surest of these logits, towards its likely value."""
        self._search.order[:] = np.argsort(-np.abs(scores), kind="stable")
        self._search.wishes[:] = scores > 0
        self._search.nodes["cursor"] = 0

    def next_point(self, work: int) -> Bits | None:
        """Search for about `work`, stopping at a feasible point, which may have come before. The cutoff stays."""
        if not explore(self._search, self._tableaux, self._domain, work, False):
            return None
        point = self._search.point.copy()
        if self._exact:
            return point
        self._tally["work"] += CHECK + self.problem.A.nnz
        return point if is_feasible(self.problem, point) else None

    def improve(self, work: int) -> Bits | None:
        """Search for about `work`, lowering the cutoff to each point found, and return the best of those."""
        if self._exact:
            found = explore(self._search, self._tableaux, self._domain, work, True)
            return self._search.point.copy() if found else None
        best, until = None, self.work + work
        while self.work < until and not self.finished:
            point = self.next_point(until - self.work)
            if point is not None and self.lower_cutoff(exact_cost(self.problem, point)):
                best = point
        return best
