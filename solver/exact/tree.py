"""Our exact branch and bound, for any problem."""

import math

import numpy as np

from solver.check import is_feasible
from solver.exact.branching import explore, new_search, return_to_root
from solver.exact.lp import new_lp
from solver.exact.simplex import MOST_SLOTS
from solver.exact.space import Space
from solver.pool import Exact, exact_cost
from solver.problem import Bits, Floats, Problem

CHECK = 5_000  # the work of checking a point, beside a pass over the matrix
TRIALS = {"trials": 16, "reliable": 2, "pivots": 25}


class Tree(Space):
    """A resumable search of all the points of a problem that are cheaper than a cutoff.

    A million units of work take about a millisecond, without the GIL. Building it takes time linear in the non-zeros,
    or in rows times variables while that product is small enough for a tableau.
    """

    def __init__(self, problem: Problem, cutoff: Exact = math.inf, diving: bool = False) -> None:
        super().__init__(problem, cutoff)
        self._lp, self._search = new_lp(self.domain, 3 if diving else MOST_SLOTS), new_search(self.domain)
        self._progress = self._search.progress[0]
        self._exact = self.grid.faithful and not np.count_nonzero(self.domain.rows.lines["loose"])
        if not (diving or len(self._lp.tableaux.shapes)):
            for name, count in TRIALS.items():
                self._progress[name] = count

    @property
    def finished(self) -> bool:
        """Whether every point cheaper than the cutoff has been returned."""
        return self.depth < 0

    @property
    def nodes(self) -> int:
        return int(self._progress["nodes"])

    @property
    def depth(self) -> int:
        return int(self._progress["depth"])

    @property
    def closed(self) -> float:
        """The share of the tree that is done, were the two sides of each branch equal. It starts far too low."""
        return float(1 - (0.5 ** self._search.nodes["level"][: self.depth + 1]).sum())

    @property
    def work_left(self) -> float:
        """A guess, which is far too high until about 0.1% of the tree is closed."""
        return self.work * (1 / closed - 1) if (closed := self.closed) > 0 else math.inf

    @property
    def bound(self) -> Exact:
        """No point that is still to be returned costs less."""
        return math.inf if self.finished else self.grid.bound(int(self._search.nodes["least"][0]))

    def dive(self, leanings: Floats) -> None:
        """Begin again at the root, and at each node first set the variable whose value times its leaning is largest."""
        self._search = self._search._replace(leanings=leanings)
        return_to_root(self._search, self.domain)

    def next_point(self, work: int) -> Bits | None:
        """Search for about `work`, stopping at a feasible point, which may have come before. The cutoff stays."""
        if not explore(self._search, self._lp, self.domain, work, False):
            return None
        point = self._search.point.copy()
        if self._exact:
            return point
        self.tally["work"] += CHECK + self.problem.A.nnz
        return point if is_feasible(self.problem, point) else None

    def improve(self, work: int) -> Bits | None:
        """Search for about `work`, lowering the cutoff to each point found, and return the best of those."""
        if self._exact:
            found = explore(self._search, self._lp, self.domain, work, True)
            return self._search.point.copy() if found else None
        best, until = None, self.work + work
        while self.work < until and not self.finished:
            point = self.next_point(until - self.work)
            if point is not None and self.lower_cutoff(exact_cost(self.problem, point)):
                best = point
        return best
