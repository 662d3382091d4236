"""Local search with row weights, which suits covering and problems whose feasible points are hard to find.

The walk stays just cheaper than the best point so far and mends broken rows. Rows that stay broken gain weight, so
that it never rests in one place.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from solver.guide import Guide
from solver.kernel import hot
from solver.problem import Bits, Floats, Problem
from solver.search.arrays import (
    Linear,
    Members,
    Record,
    Seed,
    below,
    cost_grain,
    keep,
    linear,
    members,
    note_flip,
    record,
    seed_from,
    set_member,
)
from solver.search.scores import COST, WORK, Scored, flip, measure, row_units, score_row, scored

HEAVY = 1e6  # the mean weight at which all are scaled back
URGENT_PACE = 0.2
MOST_BUMPS = 64  # at one step, so that a start with many broken rows is mended in linear time
RESTING = -1e300  # the worth of a variable that has only just been flipped
RATE, CLOCK = range(2)  # the places in `History.sums`; RATE is the score that a unit of cost is worth


class History(NamedTuple):
    bump: Floats  # what a broken row's weight gains, at a pace of 1
    flipped: Floats  # the step of each variable's last flip
    costly: Members  # the variables at their dearer value
    sums: Floats


class Rules(NamedTuple):
    rows: int
    scan: int
    rest: int
    patient: bool
    pace: float
    grain: float  # by how much the next point must be cheaper


@dataclass(frozen=True)
class WeightingSettings:
    pace: float = 0.003  # what a broken row gains at a step, as a share of the mean weight
    rows: float = 2.5  # broken rows searched for each step
    scan: float = 200  # the most variables looked at in one row, or among the costly
    rest: float = 3  # the most steps for which a flipped variable stays put
    patient: bool = False  # whether weights grow only when no step helps
    priced: float = 0.2  # the share of the first weights that follows the prices


class Weighting:
    def __init__(
        self, problem: Problem, guide: Guide, x: Bits, rng: np.random.Generator, settings: WeightingSettings
    ) -> None:
        self._model, self._settings, self._seed = linear(problem), settings, seed_from(rng)
        unit = row_units(problem)
        worth = np.abs(guide.prices) * unit
        share = 1 - settings.priced + settings.priced * worth / worth.mean() if worth.any() else 1.0
        self._point = scored(problem, self._model, x, np.zeros(problem.m), share / unit, squared=False)
        rate = 1 / max(worth.mean() if worth.any() else 2 * np.abs(problem.c).mean(), 1e-100)
        self._history = History(1 / unit, np.full(problem.n, -1e9), members(problem.n), np.array([rate, 0.0]))
        _list_costly(self._model, self._point, self._history)
        rows, scan, rest = (max(1, round(count)) for count in (settings.rows, settings.scan, settings.rest))
        self._rules = Rules(rows, scan, rest, settings.patient, 0.0, cost_grain(problem))
        self.best = record(problem.n)

    @property
    def stranded(self) -> bool:
        return bool(self.best.cost[0] == np.inf)

    def advance(self, progress: float, work: int) -> int:
        point, history = self._point, self._history
        point.sums[WORK] = 0
        mean = float((point.weight / history.bump).mean()) if len(history.bump) else 1.0
        if mean > HEAVY:
            point.weight[:] /= mean
            history.sums[RATE] /= mean
            mean = 1.0
            measure(self._model, point)
        urgency = progress * self.stranded  # the costs count for ever less until there is a feasible point
        history.sums[RATE] *= 1 - 0.3 * urgency
        rules = self._rules._replace(pace=mean * (self._settings.pace + URGENT_PACE * urgency))
        _walk(self._model, point, history, rules, work, self._seed, self.best)
        return max(int(point.sums[WORK]), work)


@hot
def _list_costly(model: Linear, point: Scored, history: History) -> None:
    for j in range(len(point.x)):
        set_member(history.costly, j, (2 * point.x[j] - 1) * model.cost[j] > 0)


@hot
def _step(model: Linear, point: Scored, history: History, j: int, best: Record) -> None:
    flip(model, point, j)
    note_flip(best, j)
    history.flipped[j] = history.sums[CLOCK]
    set_member(history.costly, j, (2 * point.x[j] - 1) * model.cost[j] > 0)


@hot
def _best_saving(model: Linear, point: Scored, history: History, rules: Rules, seed: Seed) -> int:
    """The costly variable that loses the least score for each unit of cost saved."""
    count, flipped = history.costly.size[0], history.flipped
    chosen, most = history.costly.items[0], -np.inf
    for k in range(min(count, rules.scan)):
        j = history.costly.items[k if count <= rules.scan else below(seed, count)]
        ratio = point.score[j] / abs(model.cost[j]) if flipped[j] < history.sums[CLOCK] else RESTING
        if ratio > most or (ratio == most and flipped[j] < flipped[chosen]):
            chosen, most = j, ratio
    point.sums[WORK] += 3 * min(count, rules.scan)
    if most > RESTING:
        history.sums[RATE] += 0.1 * (max(-most, 0.0) - history.sums[RATE])
    return int(chosen)


@hot
def _best_mend(model: Linear, point: Scored, history: History, rules: Rules, seed: Seed) -> tuple[int, float]:
    """The best flip that helps one of a few broken rows, and its worth; the oldest if all are at rest."""
    rows, flipped, chosen, most = model.rows, history.flipped, -1, -np.inf
    rested = history.sums[CLOCK] - 1 - below(seed, rules.rest)
    for _ in range(min(rules.rows, point.broken.size[0])):
        i = point.broken.items[below(seed, point.broken.size[0])]
        direction = 1 if point.activity[i] < model.lower[i] else -1
        length = rows.start[i + 1] - rows.start[i]
        for step in range(min(length, rules.scan)):
            k = rows.start[i] + (step if length <= rules.scan else below(seed, length))
            j = rows.indices[k]
            sign = 1 - 2 * point.x[j]
            if direction * sign * rows.value[k] > 0:
                worth = point.score[j] - history.sums[RATE] * sign * model.cost[j] if flipped[j] < rested else RESTING
                if worth > most or (worth == most and flipped[j] < flipped[chosen]):
                    chosen, most = j, worth
        point.sums[WORK] += 10 + 3 * min(length, rules.scan)
    return chosen, most


@hot
def _walk(model: Linear, point: Scored, history: History, rules: Rules, work: int, seed: Seed, best: Record) -> None:
    while point.sums[WORK] <= work:
        feasible = point.broken.size[0] == 0
        if feasible and point.sums[COST] < best.cost[0]:
            keep(best, point.x, point.sums[COST])
        if feasible or point.sums[COST] > best.cost[0] - rules.grain:
            if history.costly.size[0] == 0:
                return
            _step(model, point, history, _best_saving(model, point, history, rules, seed), best)
            continue
        history.sums[CLOCK] += 1
        j, worth = _best_mend(model, point, history, rules, seed)
        if worth <= 0 or not rules.patient:
            first = below(seed, max(point.broken.size[0] - MOST_BUMPS, 0) + 1)
            for i in point.broken.items[first : min(first + MOST_BUMPS, point.broken.size[0])]:
                point.weight[i] += rules.pace * history.bump[i]
                score_row(model, point, i, rules.pace * history.bump[i])
        if j >= 0:
            _step(model, point, history, j, best)
