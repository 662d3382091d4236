"""Searchers made of runs: each run walks on a new core, from hot to cold, for longer than the last."""

import math
from collections.abc import Generator, Iterator

import numpy as np

from solver.problem import Bits
from solver.search.commons import Commons
from solver.search.part import Part, restrict
from solver.search.walks import Kind, Walk

FIRST_RUN = 1_000_000  # work, beyond a few passes over the matrix
GROWTH = 4  # so that most of the time goes to the last and longest run
LONGEST_STRIDE = 1_000_000
STRIDES = 60  # the fewest in a run, so that the schedule is smooth
SPREAD = 0.15  # of the settings, from run to run
REHEAT = (0.2, 0.7)  # the range of points of the schedule at which a run from the incumbent begins


class Runs:
    """Runs of one kind of walk, from the guide or (if `warm`) from the incumbent."""

    def __init__(self, commons: Commons, kind: Kind, rng: np.random.Generator, warm: bool) -> None:
        self._commons, self._kind, self._rng, self._warm = commons, kind, rng, warm
        self._width = 1.0  # of the cores; it grows while runs find nothing feasible
        self.results: list[float] = []  # the best cost after each run, to compare kinds at equal work

    def __iter__(self) -> Iterator[int]:
        commons, stop = self._commons, self._commons.stop
        length = float(FIRST_RUN + 4 * commons.problem.A.nnz)
        while True:
            began = stop.progress
            cost = yield from self._run(length, last=False)
            self.results.append(min([cost, *self.results[-1:]]))
            self._width = min(1.5 * self._width, 1e6) if cost == math.inf else max(self._width / 1.2, 1.0)
            if length < self._kind.longest:
                length *= GROWTH
                if GROWTH * (stop.progress - began) > 0.4 * (1 - stop.progress):
                    yield from self._run(length, last=True)

    def _run(self, length: float, last: bool) -> Generator[int, None, float]:
        """One run, which is stretched or squeezed to end with the solve if it is the `last`."""
        commons, stop = self._commons, self._commons.stop
        warm = self._warm and commons.incumbent is not None
        part, walk = self._begin(warm)
        yield 3 * commons.problem.A.nnz + 10 * commons.problem.n + 100_000
        if walk is None:
            return math.inf
        first = self._rng.uniform(*REHEAT) if warm else 0.0
        began, done, share, offered = stop.progress, 0, 0.0, math.inf
        while share < 1:
            work = walk.advance(first + (1 - first) * share, int(min(length / STRIDES, LONGEST_STRIDE)))
            done += work
            share = max(0 if last else done / length, (stop.progress - began) / max(0.995 - began, 1e-9))
            if walk.best.cost[0] < min(offered, commons.cost - part.problem.offset):
                offered = walk.best.cost[0]
                commons.offer(part.whole(walk.best.x))
            yield work
        if walk.best.cost[0] == math.inf:
            return math.inf
        x = part.whole(walk.best.x)
        cost = commons.problem.cost(x)
        if not warm and cost == commons.cost and offered == math.inf:
            commons.confirmations += 1
        if not commons.offer(x):
            return math.inf
        yield commons.recombine(x)
        return cost

    def _begin(self, warm: bool) -> tuple[Part, Walk | None]:
        commons, rng = self._commons, self._rng
        belief, problem, incumbent = commons.belief, commons.problem, commons.incumbent
        scores = belief.guide.scores * rng.lognormal(0, 0.3, problem.n) + 1e-6 * rng.normal(size=problem.n)
        x: Bits = incumbent if warm and incumbent is not None else (scores > 0).astype(np.int8)
        free = self._kind.core(problem, belief, scores, x, self._width * rng.lognormal(0, SPREAD))
        part = restrict(problem, x, free)
        if not part.possible:
            return part, None
        return part, self._kind.begin(part.problem, belief.guide.prices[part.rows], x[free], rng, SPREAD)
