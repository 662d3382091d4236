"""Searchers made of runs: each run walks on a new core, from hot to cold, for longer than the last."""

import math
from collections.abc import Callable, Generator, Iterator
from dataclasses import replace

import numpy as np

from solver.problem import Bits
from solver.search.commons import Belief, Commons
from solver.search.part import Part, restrict
from solver.search.walks import IN_RELAXATION, KINDS, WARY, Kind, Trust, Walk, stride

FIRST_RUN = 1_000_000  # work, beyond a few passes over the matrix
FAIR_RUN, FAIR_SHARE = 4e7, 0.04  # the first run on a general problem, unless that is more of the solve
SETUP = 25  # passes over the problem that it takes to begin a run
SCOUT_STRIDE = 500_000
GROWTH = 4  # so that most of the time goes to the last and longest run
SPREAD = 0.15  # of the settings, from run to run
WIDE = 0.2  # the share of the variables from which a core of a general problem risks more than it saves
OVERTIME = 0.5  # the most by which a run is prolonged to mend its last broken rows
COLDEST = 0.9999
HEDGE = 0.7  # on the chance of following the network, for warm runs and on general problems
SUREST = 6  # logit
REHEAT = (0.2, 0.7)  # the range of points of the schedule at which a run from the incumbent begins


class Runs:
    """Runs of one kind of walk, from the guide or (if `warm`) from the incumbent.

    On a `general` problem, which no kind is made for, short runs and narrow cores mostly find nothing.
    """

    def __init__(
        self, commons: Commons, kind: Kind, rng: np.random.Generator, warm: bool, general: bool = False
    ) -> None:
        self._commons, self._kind, self._rng, self._warm, self._general = commons, kind, rng, warm, general
        self._width = 1.0  # of the cores; it grows while runs find nothing feasible
        self._overtime = False  # whether the last run needed it
        self.results: list[float] = []  # the best cost after each run, to compare kinds at equal work

    def __iter__(self) -> Iterator[int]:
        commons, stop = self._commons, self._commons.stop
        length = float(FIRST_RUN + 10 * commons.pass_work)
        if self._general and not self._warm:
            length = max(length, FAIR_RUN / max(stop.share_of(FAIR_RUN) / FAIR_SHARE, 1))
        foreseen = stop.share_of(length + SETUP * commons.pass_work)  # the share of the solve that the next run takes
        while commons.stop.affords(2 * SETUP * commons.pass_work):
            began, informed = stop.progress, commons.informed
            last = informed and length < self._kind.longest and foreseen > 0.3 * (1 - began)
            cost = yield from self._run(length, last)
            if informed:
                widening = self._kind.widening if cost == math.inf else 1 / 1.3 if self._width < 2 else 1.0
                self._width = min(max(widening * self._width, 1.0), 1e6)
                self.results.append(min([cost, *self.results[-1:]]))
                if length < self._kind.longest:
                    length, foreseen = GROWTH * length, GROWTH * (stop.progress - began)

    def _run(self, length: float, last: bool) -> Generator[int, None, float]:
        """One run, which is stretched to end with the solve if it is the `last`, and squeezed if it would not."""
        commons, stop = self._commons, self._commons.stop
        warm, informed, known = self._warm and commons.incumbent is not None, commons.informed, commons.cost
        belief, trust = self._choose_guide(warm)
        part, walk = self._begin(belief, trust, warm, length)
        yield SETUP * commons.pass_work // 3
        if walk is None:
            return math.inf
        first = self._rng.uniform(*REHEAT) if warm else trust.head_start
        began, end = stop.progress, 0.997 - stop.share_of(5 * commons.pass_work)
        reached = 1.0  # the share of its length at which the run was last found stranded

        def progress(done: int) -> float:
            nonlocal reached
            timed = (stop.progress - began) / (end - began) if end > began else 0.0
            share = max(0.0 if last and end > began else done / length, timed / (0.9 if self._overtime else 1))
            if informed != commons.informed or timed >= 1 or share >= 1 + OVERTIME:
                return 1.0
            if share >= 1 and walk.stranded:
                reached = share
                return COLDEST
            return first + (1 - first) * share

        x = yield from follow(commons, walk, part.whole, part.problem.offset, progress, stride(length))
        self._overtime = reached > 1.03
        if x is None:
            return math.inf
        cost = commons.problem.cost(x)
        if not warm and cost == known == commons.cost:
            commons.confirmations += 1
        yield commons.recombine(x) + commons.pass_work
        return cost

    def _choose_guide(self, warm: bool) -> tuple[Belief, Trust]:
        belief, trust, learnt = self._commons.belief, IN_RELAXATION, self._commons.learnt_belief
        if learnt and self._rng.random() < self._kind.trust.chance * (HEDGE if self._general or warm else 1):
            belief, trust = learnt, self._kind.trust
        return belief, WARY if self._general else trust

    def _begin(self, belief: Belief, trust: Trust, warm: bool, length: float) -> tuple[Part, Walk | None]:
        commons, rng = self._commons, self._rng
        problem, incumbent = commons.problem, commons.incumbent
        scores = belief.guide.scores * rng.lognormal(0, 0.2, problem.n) + 1e-6 * rng.normal(size=problem.n)
        x: Bits = incumbent if warm and incumbent is not None else (scores > 0).astype(np.int8)
        width = self._width * trust.width * (length / 2e7) ** 0.06
        free = self._kind.core(problem, belief, scores, x, width * rng.lognormal(0, SPREAD))
        free |= self._general and np.count_nonzero(free) > WIDE * problem.n
        part = restrict(problem, x, free)
        if not (part.possible and part.problem.n):
            return part, None
        field = trust.field * np.clip(belief.guide.scores[free], -SUREST, SUREST)
        return part, self._kind.begin(part.problem, belief.guide.prices[part.rows], x[free], rng, SPREAD, field)


def scout(commons: Commons, rng: np.random.Generator, blind: bool) -> Iterator[int]:
    """One endless greedy walk on the whole problem from all zeros. It needs no guide, and gives a first answer.

    If `blind`, it ignores the costs until there is a feasible point, which on tight rows comes several times sooner.
    """
    problem, descent = commons.problem, KINDS["descent"]
    prices, x = np.zeros(problem.m), np.zeros(problem.n, np.int8)
    if blind and not commons.elite:
        walk = descent.begin(replace(problem, c=np.zeros(problem.n)), prices, x, rng, spread=0.0)
        yield from follow(commons, walk, np.copy, 0.0, lambda done: float(bool(commons.elite)), SCOUT_STRIDE)
        x = commons.elite[0][1]
    walk = descent.begin(problem, prices, x, rng, spread=0.0)
    yield from follow(commons, walk, np.copy, 0.0, lambda done: 0.0, SCOUT_STRIDE)


def follow(
    commons: Commons,
    walk: Walk,
    whole: Callable[[Bits], Bits],
    offset: float,
    progress: Callable[[int], float],
    work: int,
) -> Generator[int, None, Bits | None]:
    """Advance a walk until its progress is 1, offering its records as often as is cheap. Returns the last one."""
    done, offered, offered_at = 0, math.inf, -math.inf
    try:
        while (now := progress(done)) < 1:
            spent = walk.advance(now, work)
            done += spent
            if walk.best.cost[0] < min(offered, commons.cost - offset) and done - offered_at > 10 * commons.pass_work:
                offered, offered_at = walk.best.cost[0], done
                commons.offer(whole(walk.best.x))
            yield spent
    except GeneratorExit:
        if walk.best.cost[0] < min(offered, commons.cost - offset):
            commons.offer(whole(walk.best.x))
        raise
    x = whole(walk.best.x)
    return x if walk.best.cost[0] < math.inf and commons.offer(x) else None
