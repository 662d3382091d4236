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
from solver.problem import Floats
from solver.stop import Stop

RESTART = 0.3  # the share of fixed variables from which presolving again pays
FIRST_REACH = 1 / 6  # of the likely gap
GROWTH = 5  # of the work from one pass to the next, so that all but the last cost little
SETUP = 150  # the work of presolving and building, for each non-zero


class Passes:
    """For one best point. Its bounds are true only if the scope's problem accepts no point that fails the check."""

    def __init__(self, scope: Scope, stop: Stop, prices: Floats | None = None) -> None:
        self._scope, self._stop, self._prices = scope, stop, prices
        self.work_left = math.inf  # a guess, which other threads may read
        self._base: Root | None = None
        self._tree: Tree | None = None
        self._done: list[tuple[int, int]] = []  # the reach and the work of each pass
        self._reach = self._work = 0  # of the present one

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

    def __iter__(self) -> Iterator[int]:
        for work in self._run():
            self._work += work
            self.work_left = self._foresee()
            yield work

    def _run(self) -> Iterator[int]:
        if not self._stop.affords(2 * SETUP * self._scope.problem.A.nnz):
            return
        base = Root(self._scope)
        if self._prices is not None:
            base.price(self._prices)
        base = self._base = yield from self._strengthen(base)
        step = max(int(FIRST_REACH * base.likely_gap), 1)
        while base.gap and base.solved and self._stop.affords(2 * SETUP * base.space.problem.A.nnz):
            blind = self._scope.cutoff == math.inf and len(self._done) > 1
            self._reach += step
            self._reach, self._work = base.gap if blind or self._reach + 0.6 * step >= base.gap else self._reach, 0
            last = self._reach == base.gap
            scope = base.narrowed(self._stop, math.inf if last else base.space.grid.bound(base.least + self._reach))
            yield 10 * CALL + SETUP * base.space.problem.A.nnz // 3
            if not (yield from self._search(scope, base)):
                self._reach = self._done[-1][0] if self._done else 0
                step = max(int(FIRST_REACH * base.likely_gap), self._reach, 1)
            elif last:
                return
            else:
                self._done.append((self._reach, self._work))
                step = max(min(int(math.log(GROWTH) / self._rate), self._reach), 1) if self._done[1:] else self._reach

    def _strengthen(self, root: Root) -> Generator[int, None, Root]:
        while True:
            if root.fixed_share < RESTART:
                yield from root.solve()
            if root.fixed_share < RESTART or not self._stop.affords(SETUP * root.scope.problem.A.nnz):
                break
            work, root = SETUP * root.scope.problem.A.nnz // 3, Root(root.narrowed(self._stop))
            yield 10 * CALL + work
        yield from root.cut(self._stop)
        return root

    def _search(self, scope: Scope, base: Root) -> Generator[int, None, bool]:
        """Returns whether it ended. It gives up if a new incumbent leaves a far smaller gap to begin again with."""
        root = yield from self._strengthen(Root(scope))
        if not self._stop.affords(SETUP * root.space.problem.A.nnz):
            return False
        scope = root.narrowed(self._stop)
        tree = self._tree = Tree(scope.problem, scope.cutoff)
        yield 10 * CALL + SETUP * scope.problem.A.nnz // 3
        while not tree.finished and (2 * base.gap > self._reach or tree.closed > 0.3):
            yield scope.advance(tree)
        self._tree = None
        return tree.finished
