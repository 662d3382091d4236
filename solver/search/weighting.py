"""Local search with row weights, which suits covering and problems whose feasible points are hard to find.

The walk stays just cheaper than the best point so far and mends broken rows. Rows that stay broken gain weight, so
that it never rests in one place. Every variable's score is kept up to date, flip by flip.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from solver.kernel import hot
from solver.problem import Bits, Floats, Problem
from solver.search.arrays import Linear, Members, Record, Seed, below, keep, linear, members, record, seed_from, set_member

COST, RATE, CLOCK, WORK = range(4)  # the places in `State.sums`; RATE is the score that a unit of cost is worth


class State(NamedTuple):
    x: Bits
    activity: Floats
    weight: Floats  # for each unit of a row's violation
    bump: Floats  # what the weight gains each time
    score: Floats  # the fall in weighted violation if the variable were flipped
    flipped: Floats  # the step of each variable's last flip
    broken: Members
    costly: Members  # the variables at their dearer value
    sums: Floats


class Rules(NamedTuple):
    rows: int  # broken rows searched for each step
    scan: int  # the most variables looked at in one row, or among the costly
    rest: int  # the most steps for which a flipped variable stays put
    patient: bool  # whether weights grow only when no step helps
    grain: float  # by how much the next point must be cheaper


@dataclass(frozen=True)
class WeightingSettings:
    rows: float = 1
    scan: float = 100
    rest: float = 3
    patient: bool = False
    weight: float = 100  # of a row at first, in bumps
    priced: float = 0.5  # the share of first weights and of bumps that follows the prices


class Weighting:
    def __init__(
        self, problem: Problem, prices: Floats, x: Bits, rng: np.random.Generator, settings: WeightingSettings
    ) -> None:
        n, m = problem.n, problem.m
        self._model, self._seed = linear(problem), seed_from(rng)
        lengths = np.maximum(np.diff(problem.A.indptr), 1)
        unit = np.maximum(abs(problem.A).sum(axis=1) / lengths, 1e-300)
        worth = np.abs(prices) * unit
        share = 1 - settings.priced + settings.priced * worth / worth.mean() if worth.any() else np.ones(m)
        weight = settings.weight * share / unit
        self._state = State(
            x.copy(), problem.A @ x, weight, 1 / unit, np.zeros(n), np.full(n, -1e9), members(m), members(n), np.zeros(4)
        )
        integers = not (problem.c % 1).any()
        grain = 0.5 if integers else 1e-9 * float(np.abs(problem.c).max())
        rows, scan, rest = (max(1, round(count)) for count in (settings.rows, settings.scan, settings.rest))
        self._rules = Rules(rows, scan, rest, settings.patient, grain)
        self.best = record(n)
        _begin(self._model, self._state)

    def advance(self, progress: float, work: int) -> int:
        self._state.sums[WORK] = 0
        _walk(self._model, self._state, self._rules, work, self._seed, self.best)
        return max(int(self._state.sums[WORK]), work)


@hot
def _violation(model: Linear, i: int, activity: float) -> float:
    return float(max(activity - model.upper[i], model.lower[i] - activity, 0.0))


@hot
def _score_row(model: Linear, state: State, i: int, weight: float) -> None:
    """Add to the scores what row i gives them at this weight."""
    rows, activity = model.rows, state.activity[i]
    violation = _violation(model, i, activity)
    for k in range(rows.start[i], rows.start[i + 1]):
        j = np.uint32(rows.index[k])
        after = _violation(model, i, activity + (1 - 2 * state.x[j]) * rows.value[k])
        state.score[j] += weight * (violation - after)
    state.sums[WORK] += 4 + rows.start[i + 1] - rows.start[i]


@hot
def _begin(model: Linear, state: State) -> None:
    for i in range(len(state.activity)):
        _score_row(model, state, i, state.weight[i])
        set_member(state.broken, i, _violation(model, i, state.activity[i]) > 0)
    for j in range(len(state.x)):
        state.sums[COST] += state.x[j] * model.cost[j]
        set_member(state.costly, j, (2 * state.x[j] - 1) * model.cost[j] > 0)


@hot
def _flip(model: Linear, state: State, j: int) -> None:
    """Flip x[j], keeping the activities, scores, sets and cost true."""
    rows, columns = model.rows, model.columns
    sign, score, work = 1 - 2 * state.x[j], state.score[j], 20
    for entry in range(columns.start[j], columns.start[j + 1]):
        i = columns.index[entry]
        old = state.activity[i]
        new = state.activity[i] = old + sign * columns.value[entry]
        lower, upper, reach = model.lower[i], model.upper[i], model.largest[i]
        work += 4
        if max(old, new) + reach <= upper and min(old, new) - reach >= lower:
            continue  # no single flip could break this row, before or after
        was, now, weight = _violation(model, i, old), _violation(model, i, new), state.weight[i]
        for k in range(np.uint32(rows.start[i]), np.uint32(rows.start[i + 1])):
            other = np.uint32(rows.index[k])
            change = (1 - 2 * state.x[other]) * rows.value[k]
            before = max(old + change - upper, lower - old - change, 0.0)
            after = max(new + change - upper, lower - new - change, 0.0)
            state.score[other] += weight * (now - after - was + before)
        work += 8 + 3 * (rows.start[i + 1] - rows.start[i]) // 2
        set_member(state.broken, i, now > 0)
    state.x[j] ^= 1
    state.score[j] = -score
    state.flipped[j] = state.sums[CLOCK]
    state.sums[COST] += sign * model.cost[j]
    state.sums[WORK] += work
    set_member(state.costly, j, sign * model.cost[j] > 0)


@hot
def _cheapen(model: Linear, state: State, rules: Rules, seed: Seed) -> None:
    """Flip the costly variable that loses the least score for each unit of cost saved."""
    count = state.costly.size[0]
    chosen, most = -1, -np.inf
    for k in range(min(count, rules.scan)):
        j = state.costly.items[k if count <= rules.scan else below(seed, count)]
        ratio = state.score[j] / abs(model.cost[j]) if state.flipped[j] < state.sums[CLOCK] else -1e300
        if ratio > most or (ratio == most and state.flipped[j] < state.flipped[chosen]):
            chosen, most = j, ratio
    state.sums[WORK] += 3 * min(count, rules.scan)
    if most > -1e300:
        state.sums[RATE] += 0.1 * (max(-most, 0.0) - state.sums[RATE])
    _flip(model, state, chosen)


@hot
def _best_mend(model: Linear, state: State, rules: Rules, seed: Seed) -> tuple[int, float]:
    """The best flip that helps one of a few broken rows, and its worth; the oldest if all are at rest."""
    rows, chosen, most = model.rows, -1, -np.inf
    rested = state.sums[CLOCK] - 1 - below(seed, rules.rest)
    for _ in range(min(rules.rows, state.broken.size[0])):
        i = state.broken.items[below(seed, state.broken.size[0])]
        direction = 1 if state.activity[i] < model.lower[i] else -1
        length = rows.start[i + 1] - rows.start[i]
        for step in range(min(length, rules.scan)):
            k = rows.start[i] + (step if length <= rules.scan else below(seed, length))
            j = rows.index[k]
            sign = 1 - 2 * state.x[j]
            if direction * sign * rows.value[k] > 0:
                worth = state.score[j] - state.sums[RATE] * sign * model.cost[j] if state.flipped[j] < rested else -1e300
                if worth > most or (worth == most and state.flipped[j] < state.flipped[chosen]):
                    chosen, most = j, worth
        state.sums[WORK] += 10 + 3 * min(length, rules.scan)
    return chosen, most


@hot
def _walk(model: Linear, state: State, rules: Rules, work: int, seed: Seed, best: Record) -> None:
    while state.sums[WORK] < work:
        if state.broken.size[0] == 0 and state.sums[COST] < best.cost[0]:
            keep(best, state.x, state.sums[COST])
        if state.sums[COST] > best.cost[0] - rules.grain or state.broken.size[0] == 0:
            if state.costly.size[0] == 0:
                return
            _cheapen(model, state, rules, seed)
            continue
        state.sums[CLOCK] += 1
        j, worth = _best_mend(model, state, rules, seed)
        if worth <= 0 or not rules.patient:
            for i in state.broken.items[: state.broken.size[0]]:
                state.weight[i] += state.bump[i]
                _score_row(model, state, i, state.bump[i])
        if j >= 0:
            _flip(model, state, j)
