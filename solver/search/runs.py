"""Searchers made of runs: each run walks on a new core, from hot to cold, for longer than the last."""

import math
from collections.abc import Generator, Iterator

import numpy as np

from solver.problem import Bits
from solver.search.commons import Commons
from solver.search.part import Part, restrict
from solver.search.walks import Kind, Walk, stride

FIRST_RUN = 1_000_000  # work, beyond a few passes over the matrix
GROWTH = 4  # so that most of the time goes to the last and longest run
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
        length = float(FIRST_RUN + 6 * commons.problem.A.nnz)
        while True:
            began, informed = stop.progress, commons.informed
            cost = yield from self._run(length, last=False)
            if not informed:
                continue
            self.results.append(min([cost, *self.results[-1:]]))
            self._width = min(1.3 * self._width, 1e6) if cost == math.inf else max(self._width / 1.3, 1.0)
            if length < self._kind.longest:
                length *= GROWTH
                if GROWTH * (stop.progress - began) > 0.3 * (1 - stop.progress):
                    yield from self._run(length, last=True)

    def _run(self, length: float, last: bool) -> Generator[int, None, float]:
        """One run, which is stretched to end with the solve if it is the `last`, and squeezed if it would not."""
        commons, stop = self._commons, self._commons.stop
        warm, informed, known = self._warm and commons.incumbent is not None, commons.informed, commons.cost
        check = commons.problem.A.nnz + 5 * commons.problem.n + 20_000  # the work of one offer
        part, walk = self._begin(warm, length)
        yield 6 * check
        if walk is None:
            return math.inf
        first = self._rng.uniform(*REHEAT) if warm else 0.0
        began, end = stop.progress, 0.997 - stop.share_of(5 * check)
        done, share, offered, offered_at = 0, 0.0, math.inf, -math.inf
        try:
            while share < 1 and informed == commons.informed:
                work = walk.advance(first + (1 - first) * share, stride(length))
                done += work
                timed = (stop.progress - began) / (end - began) if end > began else 0.0
                share = max(0.0 if last and end > began else done / length, timed)
                better = walk.best.cost[0] < min(offered, commons.cost - part.problem.offset)
                if better and done - offered_at > 20 * check:
                    offered, offered_at = walk.best.cost[0], done
                    commons.offer(part.whole(walk.best.x))
                yield work
        finally:
            x = part.whole(walk.best.x)
            feasible = walk.best.cost[0] < math.inf and commons.offer(x)
        if not feasible:
            return math.inf
        cost = commons.problem.cost(x)
        if not warm and cost == known == commons.cost:
            commons.confirmations += 1
        yield commons.recombine(x) + check
        return cost

    def _begin(self, warm: bool, length: float) -> tuple[Part, Walk | None]:
        commons, rng = self._commons, self._rng
        belief, problem, incumbent = commons.belief, commons.problem, commons.incumbent
        scores = belief.guide.scores * rng.lognormal(0, 0.3, problem.n) + 1e-6 * rng.normal(size=problem.n)
        x: Bits = incumbent if warm and incumbent is not None else (scores > 0).astype(np.int8)
        free = self._kind.core(
            problem, belief, scores, x, self._width * (length / 2e7) ** 0.1 * rng.lognormal(0, SPREAD)
        )
        part = restrict(problem, x, free)
        if not (part.possible and part.problem.n):
            return part, None
        return part, self._kind.begin(part.problem, belief.guide.prices[part.rows], x[free], rng, SPREAD)
