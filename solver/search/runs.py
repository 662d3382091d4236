"""Searchers made of runs: each run walks on a new core, from hot to cold, for longer than the last."""

import math
from collections.abc import Callable, Generator, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from solver.problem import Bits
from solver.search.belief import Belief
from solver.search.commons import Commons
from solver.search.part import Part, restrict
from solver.search.walks import IN_RELAXATION, KINDS, WARY, Kind, Trust, Walk, stride

FIRST_RUN = 1_000_000  # work, beyond a few passes over the matrix
FAIR_RUN, FAIR_SHARE = 4e7, 0.04  # the first of the brief runs or of a general problem's, and its most of the solve
SETUP = 25  # passes over the problem that it takes to begin a run
SCOUT_STRIDE = 500_000
GROWTH = 4  # so that most of the time goes to the last and longest run
RESUMED_GROWTH = 2  # from a remembered point, where a short run may already be enough
BRIEF = 6e7  # work, of fresh runs that the remembered solutions may bring to a good end soon
SPREAD = 0.15  # of the settings, from run to run
WIDE = 0.2  # the share of the variables from which a core of a general problem risks more than it saves
OVERTIME = 0.5  # the most by which a run is prolonged to mend its last broken rows
COLDEST = 0.9999
HEDGE = 0.7  # on the chance of following the network, for warm runs and on general problems
HABITUAL = 0.95  # the chance that a run's guide is bent to the remembered solutions
POLISH_WORK, POLISH_TIME = 0.25, 0.1  # as shares of a run's length, and of the time of a run that ends with the solve
POLISH_FROM = 0.73  # the point of the polisher's schedule
SUREST = 6  # logit
REHEAT = (0.2, 0.7)  # the range of points of the schedule at which a run from the incumbent begins
HOTTER = 0.8  # on that point, with each run from a remembered solution: a longer run must undo more to gain


class Leg(NamedTuple):
    """One walk of a run."""

    kind: Kind
    start: Bits | None  # None for the guide's likeliest point
    first: float  # the point of its schedule at which it begins
    length: float
    last: bool
    end: float  # the progress of the solve by which it must be over


class Runs:
    """Runs of one kind of walk, from the guide or (if `warm`) from the incumbent. A `polisher` ends each of them.

    `brief` runs are of middling length from the first to the last.
    On a `general` problem, which no kind is made for, short runs and narrow cores mostly find nothing.
    """

    def __init__(
        self,
        commons: Commons,
        kind: Kind,
        rng: np.random.Generator,
        warm: bool,
        general: bool = False,
        polisher: Kind | None = None,
        brief: bool = False,
    ) -> None:
        self._commons, self._kind, self._rng, self._warm, self._general = commons, kind, rng, warm, general
        self._polisher = polisher
        self._brief, self._longest = brief, BRIEF if brief else kind.longest
        self._resuming = warm and commons.familiar
        self._width = 1.0  # of the cores; it grows while runs find nothing feasible
        self._overtime = False  # whether the last run needed it
        self.results: list[float] = []  # the best cost after each run, to compare kinds at equal work

    @property
    def _informed(self) -> bool:
        return self._commons.informed or (self._resuming and self._commons.remembered is not None)

    def __iter__(self) -> Iterator[int]:
        commons, stop = self._commons, self._commons.stop
        length = float(FIRST_RUN + 10 * commons.pass_work)
        if (self._general or self._brief) and not self._warm:
            length = max(length, FAIR_RUN / max(stop.share_of(FAIR_RUN) / FAIR_SHARE, 1))
        growth = RESUMED_GROWTH if self._brief or (self._resuming and self._kind.anneals) else GROWTH
        foreseen = stop.share_of(length + SETUP * commons.pass_work)  # the share of the solve that the next run takes
        while commons.stop.affords(2 * SETUP * commons.pass_work):
            began, informed = stop.progress, self._informed
            last = informed and length < self._longest and foreseen > 0.3 * (1 - began)
            cost = yield from self._run(length, last)
            if informed:
                widening = self._kind.widening if cost == math.inf else 1 / 1.3 if self._width < 2 else 1.0
                self._width = min(max(widening * self._width, 1.0), 1e6)
                self.results.append(min([cost, *self.results[-1:]]))
                if length < self._longest:
                    length, foreseen = growth * length, growth * (stop.progress - began)

    def _run(self, length: float, last: bool) -> Generator[int, None, float]:
        """One run, which is stretched to end with the solve if it is the `last`, and squeezed if it would not."""
        commons, stop = self._commons, self._commons.stop
        start, known = self._choose_start(), commons.cost
        belief, trust = self._choose_guide(start is not None)
        first = trust.head_start if start is None else self._rng.uniform(*REHEAT)
        if self._resuming:
            first *= HOTTER ** len(self.results)
        leg = Leg(self._kind, start, first, length, last, 0.997 - stop.share_of(5 * commons.pass_work))
        reserve = POLISH_TIME * (leg.end - stop.progress) if self._polisher else 0.0
        x = yield from self._walk(leg._replace(end=leg.end - reserve), belief, trust)
        if x is None:
            return math.inf
        if self._polisher:
            leg = leg._replace(kind=self._polisher, start=x, first=POLISH_FROM, length=POLISH_WORK * length)
            polished = yield from self._walk(leg, belief, IN_RELAXATION)
            x = x if polished is None else polished
        cost = commons.problem.cost(x)
        if start is None and cost == known == commons.cost:
            commons.confirmations += 1
        yield commons.recombine(x) + commons.pass_work
        return cost

    def _walk(self, leg: Leg, belief: Belief, trust: Trust) -> Generator[int, None, Bits | None]:
        commons, stop, informed = self._commons, self._commons.stop, self._informed
        part, walk = self._begin(leg, belief, trust)
        yield SETUP * commons.pass_work // 3
        if walk is None:
            return None
        began, end = stop.progress, leg.end
        reached = 1.0  # the share of its length at which the walk was last found stranded

        def progress(done: int) -> float:
            nonlocal reached
            timed = (stop.progress - began) / (end - began) if end > began else 0.0
            share = max(0.0 if leg.last and end > began else done / leg.length, timed / (0.9 if self._overtime else 1))
            if informed != self._informed or timed >= 1 or share >= 1 + OVERTIME:
                return 1.0
            if share >= 1 and walk.stranded:
                reached = share
                return COLDEST
            return leg.first + (1 - leg.first) * share

        x = yield from follow(commons, walk, part.whole, part.problem.offset, progress, stride(leg.length))
        self._overtime = reached > 1.03 if leg.kind is self._kind else self._overtime
        return x

    def _choose_start(self) -> Bits | None:
        """The first two warm runs mend a start that is cheaper than the incumbent."""
        commons = self._commons
        if not self._warm:
            return None
        origin = commons.origin
        mending = origin is not None and len(self.results) < 2 and commons.problem.cost(origin) < commons.cost
        return origin if mending else commons.incumbent

    def _choose_guide(self, warm: bool) -> tuple[Belief, Trust]:
        commons = self._commons
        belief, trust, learnt = commons.belief, IN_RELAXATION, commons.learnt_belief
        if learnt and self._rng.random() < self._kind.trust.chance * (HEDGE if self._general or warm else 1):
            belief, trust = learnt, self._kind.trust
        if commons.habits is not None and self._rng.random() < (HEDGE if self._general else HABITUAL):
            belief = belief.with_scores(belief.guide.scores + self._kind.habit * commons.habits)
        return belief, WARY if self._general else trust

    def _begin(self, leg: Leg, belief: Belief, trust: Trust) -> tuple[Part, Walk | None]:
        problem, rng = self._commons.problem, self._rng
        scores = belief.guide.scores * rng.lognormal(0, 0.2, problem.n) + 1e-6 * rng.normal(size=problem.n)
        x: Bits = (scores > 0).astype(np.int8) if leg.start is None else leg.start
        width = self._width * trust.width * (leg.length / 2e7) ** 0.06
        free = leg.kind.core(problem, belief, scores, x, width * rng.lognormal(0, SPREAD))
        free |= self._general and np.count_nonzero(free) > WIDE * problem.n
        part = restrict(problem, x, free)
        if not (part.possible and part.problem.n):
            return part, None
        field = trust.field * np.clip(belief.guide.scores[free], -SUREST, SUREST)
        return part, leg.kind.begin(part.problem, belief.guide.prices[part.rows], x[free], rng, SPREAD, field)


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
