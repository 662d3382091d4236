"""Annealing on a sparse augmented Lagrangian.

No row is kept hard, so the walk passes through infeasible points where one that ejects would be walled in. On large
packing and covering problems it settles into far better regions for the same work.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from solver.guide import Guide
from solver.kernel import hot
from solver.problem import Bits, Floats, Problem
from solver.search.arrays import (
    NOISE,
    NOISE_MASK,
    Linear,
    Record,
    Seed,
    below,
    keep,
    linear,
    note_flip,
    record,
    seed_from,
)
from solver.search.scores import COST, WORK, Scored, flip, is_broken, measure, row_units, score_row, scored

ENDING_SWEEPS = 40
EASE_EVERY = 16  # sweeps; easing changes nearly every row, so it costs a pass over the matrix


class Rules(NamedTuple):
    steer: Floats  # the costs in the energy
    unit: Floats  # of each row
    least: Floats  # weight of each row
    heat: float
    rise: float  # of a broken row's margin at each sweep, in units of the row
    stiffen: float  # of its weight
    fall: float  # how fast the other rows ease, as a share of those


@dataclass(frozen=True)
class SoftSettings:
    """Heat and weight are in units of a typical price."""

    hot: float = 0.75
    cold: float = 0.14
    weight: float = 1.7
    rise: float = 0.016
    stiffen: float = 0.01
    first_fall: float = 0.1
    last_fall: float = 0.005
    trust: float = 0.5  # the share of each price that the margins carry at first; the costs carry the rest


class Soft:
    def __init__(
        self, problem: Problem, guide: Guide, x: Bits, rng: np.random.Generator, settings: SoftSettings
    ) -> None:
        self._model, self._settings, self._seed = linear(problem), settings, seed_from(rng)
        unit, prices, self._field = row_units(problem), guide.prices, guide.scores - guide.scores.mean()
        worth = np.abs(prices) * unit
        priced = worth > 1e-3 * worth.max(initial=0)
        typical = float(worth[priced].mean()) if priced.any() else float(np.abs(problem.c).mean()) or 1.0
        steer = (problem.c + (1 - settings.trust) * (problem.A.T @ prices)) / typical
        weight = settings.weight / unit**2
        margin = settings.trust * prices / typical / (2 * weight)
        self._rules = Rules(steer, unit, weight, 0.0, settings.rise, settings.stiffen, 0.0)
        self._point = scored(problem, self._model, x, margin, weight.copy(), squared=True)
        self._visits = 0
        self.best = record(problem.n)

    @property
    def stranded(self) -> bool:
        return bool(self._point.broken.size[0] and self._point.sums[COST] < self.best.cost[0])

    def advance(self, progress: float, work: int) -> int:
        settings = self._settings
        heat = settings.hot * (settings.cold / settings.hot) ** progress
        fall = settings.first_fall * (settings.last_fall / settings.first_fall) ** progress
        ending = ending_of(progress, self._visits / len(self._point.x))
        rise, stiffen = settings.rise / ending, settings.stiffen / ending
        steer = self._rules.steer - heat * (1 - progress) * self._field
        rules = self._rules._replace(steer=steer, heat=heat * ending, rise=rise, stiffen=stiffen, fall=fall * ending**2)
        self._point.sums[WORK] = 0
        self._visits = _anneal(self._model, self._point, rules, self._visits, work, self._seed, self.best)
        return int(self._point.sums[WORK])


def ending_of(progress: float, sweeps: float) -> float:
    """A factor that falls from 1 to nearly 0 at the end of a run, to cool it and tighten it until no row is broken.

    That takes some sweeps however few there are in all, so it is a twentieth of a long run and half of a short one.
    """
    return min(1.0, (1 - progress) / min(max(ENDING_SWEEPS * progress / (sweeps + 1), 0.05), 0.5) + 0.02)


@hot
def _tighten(model: Linear, point: Scored, rules: Rules) -> None:
    for i in point.broken.items[: point.broken.size[0]]:
        score_row(model, point, i, -point.weight[i])
        point.margin[i] += rules.rise * rules.unit[i] * (1 if point.activity[i] > model.upper[i] else -1)
        point.weight[i] = min(point.weight[i] * (1 + rules.stiffen), 1e6 * rules.least[i])
        score_row(model, point, i, point.weight[i])


@hot
def _ease(model: Linear, point: Scored, rules: Rules) -> None:
    fall = EASE_EVERY * rules.fall
    for i in range(len(point.activity)):
        if point.broken.place[i] < 0:
            point.weight[i] = max(point.weight[i] * (1 - rules.stiffen * fall), rules.least[i])
            if is_broken(model, i, point.activity[i] + point.margin[i]):
                point.margin[i] -= np.sign(point.margin[i]) * min(
                    rules.rise * fall * rules.unit[i], abs(point.margin[i])
                )
    measure(model, point)


@hot
def _anneal(model: Linear, point: Scored, rules: Rules, visits: int, work: int, seed: Seed, best: Record) -> int:
    """Go on sweeping the variables until the work is done, and return the count of visits to them."""
    n = len(point.x)
    while point.sums[WORK] <= work:
        noise, first = below(seed, len(NOISE)), visits % n
        for j in range(first, n):
            if (1 - 2 * point.x[j]) * rules.steer[j] - point.score[j] < rules.heat * NOISE[(noise + j) & NOISE_MASK]:
                if point.sums[WORK] > work:
                    return visits + j - first
                flip(model, point, j)
                note_flip(best, j)
                if point.broken.size[0] == 0 and point.sums[COST] < best.cost[0]:
                    keep(best, point.x, point.sums[COST])
        point.sums[WORK] += n + 20
        visits += n - first
        _tighten(model, point, rules)
        if visits % (EASE_EVERY * n) == 0:
            _ease(model, point, rules)
    return visits
