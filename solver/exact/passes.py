"""Branch and cut, in passes that reach ever further above the LP's bound.

A pass looks only for points cheaper than its target. So the prices fix most variables, presolve and cuts work on the
few that are left, and no time goes to subtrees that only a poor incumbent would have left open. A pass that finds
nothing raises the bound to its target, and one that finds a point ends with the optimum.
"""

import math
from collections.abc import Generator, Iterator

from solver.exact.root import Root
from solver.exact.scope import Scope
from solver.exact.space import CALL
from solver.exact.tree import Tree
from solver.problem import Floats, Problem
from solver.stop import Stop

RESTART = 0.3  # the share of fixed variables from which presolving again pays
FIRST_REACH = 1 / 6  # of the likely gap
PASS_GROWTH = 5  # of the work from one pass to the next, so that all but the last cost little
BUILDING = 150  # the most work of presolving a problem and building on it, for each non-zero


class Passes:
    """For one best point. Its bounds are true only on a board that `stays_exact`.

    A pass's reach is how far its target lies above the first root's bound, in steps of that root's integer costs.
    """

    def __init__(self, scope: Scope, stop: Stop, prices: Floats | None = None) -> None:
        self._scope, self._stop, self._prices = scope, stop, prices
        self.work_left = math.inf  # a guess, which other threads may read
        self._base: Root | None = None
        self._tree: Tree | None = None
        self._done: list[tuple[int, int]] = []  # the reach and the work of each pass
        self._reach = self._work = 0  # of the present one

    def __iter__(self) -> Iterator[int]:
        for work in self._run():
            self._work += work
            self.work_left = self._foresee()
            yield work

    def _run(self) -> Iterator[int]:
        if not self._affords(self._scope.problem):
            return
        base = Root(self._scope)
        if self._prices is not None:
            base.price(self._prices)
        base = self._base = yield from self._strengthen(base)
        while base.solved and self._affords(base.space.problem):
            if not (gap := base.gap):
                base.scope.raise_bound(math.inf)
                return
            self._reach, self._work = self._next_reach(base, gap), 0
            last = self._reach >= gap
            scope = base.narrowed(self._stop, math.inf if last else base.space.grid.bound(base.least + self._reach))
            if (yield from self._search(scope, base)):
                if last:
                    return
                self._done.append((self._reach, self._work))

    def _next_reach(self, base: Root, gap: int) -> int:
        """At most double the last. The whole gap, if little of it would be left, or if there is still no incumbent."""
        reach = self._done[-1][0] if self._done else 0
        step = reach or FIRST_REACH * base.likely_gap
        if len(self._done) > 1:
            step = math.inf if self._scope.cutoff == math.inf else min(step, math.log(PASS_GROWTH) / self._rate)
        return gap if reach + 1.6 * step >= gap else reach + max(int(step), 1)

    def _search(self, scope: Scope, base: Root) -> Generator[int, None, bool]:
        """Returns whether it ended. It gives up if a new incumbent leaves a far smaller gap to begin again with."""
        root = Root(scope)
        yield self._building(base.space.problem)
        root = yield from self._strengthen(root)
        if not self._affords(root.space.problem):
            return False
        scope = root.narrowed(self._stop)
        tree = self._tree = Tree(scope.problem, scope.cutoff)
        yield self._building(scope.problem)
        while not tree.finished and base.gap > (0 if tree.closed > 0.3 else self._reach // 2):
            yield scope.advance(tree)
        self._tree = None
        return tree.finished

    def _strengthen(self, root: Root) -> Generator[int, None, Root]:
        while True:
            if root.fixed_share < RESTART:
                yield from root.solve()
            if root.fixed_share < RESTART or not self._affords(problem := root.scope.problem):
                break
            root = Root(root.narrowed(self._stop))
            yield self._building(problem)
        yield from root.cut(self._stop)
        return root

    def _affords(self, problem: Problem) -> bool:
        return self._stop.affords(BUILDING * problem.A.nnz)

    def _building(self, problem: Problem) -> int:
        return 10 * CALL + BUILDING * len(problem.A.data) // 3

    def _foresee(self) -> float:
        """The work left, from how the passes have grown and from how much of the present one is closed."""
        if self._base is None:
            return math.inf
        beyond, left = self._base.gap - self._reach, self._tree.work_left if self._tree else math.inf
        if len(self._done) < 2:
            return left if beyond <= 0 else math.inf
        reach, work = self._done[-1]
        expected = work * math.exp(min(self._rate * (self._reach - reach), 50))
        present = min(self._work + left, max(expected, 2 * self._work))
        return present * math.exp(min(self._rate * max(beyond, 0), 50)) - self._work

    @property
    def _rate(self) -> float:
        """Of the work's growth, for each step of reach."""
        (near, less), (far, more) = self._done[-2:]
        return max(math.log(more / less), 0.3) / (far - near)
