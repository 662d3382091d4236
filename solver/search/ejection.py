"""Annealing that never breaks an at-most-one row, with ejection chains to mend the other rows.

Setting a variable ejects whatever shares a clique with it, so one move is a swap inside a one-of-many row or an
exchange in a packing. The other rows are soft: they carry a price, and a weight that grows while they are broken.
A move that is refused because of them is extended, each step mending the row that suffers most, for as long as it
could still end in a gain.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from solver.guide import Guide
from solver.kernel import hot, signed
from solver.problem import Bits, Floats, Indices, Problem
from solver.search.arrays import (
    NOISE,
    Linear,
    Record,
    Seed,
    Sparse,
    below,
    keep,
    linear,
    note_flip,
    record,
    seed_from,
    sparse,
)
from solver.search.scores import is_broken
from solver.search.soft import ending_of
from solver.search.structure import clique_rows

SCAN = 64  # the most entries of a row that one step of a chain looks at
LEAST_RISE = 6  # of the logarithm of a weight, if its row stays broken for a whole run
STEP_WORK = 4000  # after which a step of a chain tries no more moves
BROKEN, EMPTY, FLIPS, TOUCHED, WORK, UPHILL, NEXT = range(7)  # the places in `State.counts`
COST, LINEAR, PENALTY = range(3)  # the places in `State.sums`; the last two are changes since the move began


class Model(NamedTuple):
    soft: Linear
    members: Sparse  # of each clique
    cliques: Sparse  # of each variable
    needed: Bits  # whether a clique must hold exactly one
    group: Indices  # for each variable, one such clique that it is in, or -1
    price: Floats  # of each soft row: the part of it that the penalty carries


class State(NamedTuple):
    x: Bits
    owner: Indices  # of each clique, or -1
    activity: Floats  # of each soft row
    weight: Floats  # of each soft row
    bonus: Floats  # for filling each needed clique
    reduced: Floats  # cost, plus prices, less bonuses
    counts: Indices
    sums: Floats


class Journal(NamedTuple):
    """The move under way."""

    flips: Indices
    moved: Bits
    rows: Indices  # the soft rows touched
    before: Floats  # each one's activity when the move began, or nan if untouched


class Rules(NamedTuple):
    heat: float
    rise: float  # of a broken row's weight, at each sweep
    fall: float
    depth: int
    hope: float  # how far behind a chain may be and still go on


@dataclass(frozen=True)
class EjectionSettings:
    """The heat is steered so that each sweep makes a set number of uphill moves for each variable at 1."""

    hot: float = 0.15
    cold: float = 0.005
    weight: float = 3.6  # at first, as a share of the price
    rise: float = 0.03
    first_fall: float = 0.4
    last_fall: float = 0.035
    trust: float = 0.15
    depth: float = 9
    hope: float = 1.0


class Ejection:
    def __init__(
        self, problem: Problem, guide: Guide, x: Bits, rng: np.random.Generator, settings: EjectionSettings
    ) -> None:
        self._settings, self._seed = settings, seed_from(rng)
        hard, needed = clique_rows(problem)
        n, rest, prices = problem.n, ~hard, guide.prices
        members = problem.A[hard]
        members.data = np.ones(members.nnz)
        self._cliques = members.T.tocsr()
        soft = problem.with_rows(rest)
        group = np.full(n, -1, np.int32)
        owning = np.repeat(np.arange(members.shape[0]), np.diff(members.indptr))
        group[members.indices[needed[hard][owning]]] = owning[needed[hard][owning]]
        price = settings.trust * prices[rest]
        self._model = Model(
            linear(soft), sparse(members), sparse(self._cliques), needed[hard].astype(np.int8), group, price
        )
        self._base = problem.c + problem.A.T @ np.where(rest | needed, prices, 0)
        self._heat = float(np.abs(self._base).mean()) / 4 or float(np.abs(problem.c).mean()) / 10 or 1.0
        typical = np.abs(prices[rest]) * self._model.soft.largest
        floor = max(0.3 * float(typical.mean()) if soft.m else 0, self._heat)
        self._state = State(
            np.zeros(n, np.int8),
            np.full(members.shape[0], -1, np.int32),
            np.zeros(soft.m),
            settings.weight * (typical + floor) / self._model.soft.largest,
            np.where(needed[hard], 3 * self._heat + (100 * floor if members.nnz <= n else 0), 0.0),
            np.zeros(n),
            np.zeros(7, np.int32),
            np.zeros(3),
        )
        self._journal = Journal(
            np.zeros(2 * n + 2, np.int32),
            np.zeros(n, np.int8),
            np.zeros(soft.m, np.int32),
            np.full(soft.m, np.nan),
        )
        self._sweeps = self._sweeps_priced = 0.0
        self.best = record(n)
        _begin(self._model, self._state, self._journal, x, self.best)
        self._price()

    @property
    def stranded(self) -> bool:
        state = self._state
        return bool(state.counts[BROKEN] + state.counts[EMPTY] and state.sums[COST] < self.best.cost[0])

    def advance(self, progress: float, work: int) -> int:
        settings, state = self._settings, self._state
        fall = settings.first_fall * (settings.last_fall / settings.first_fall) ** progress
        ending = ending_of(progress, self._sweeps)
        pace = max(settings.rise, min(LEAST_RISE * progress / (self._sweeps + 1), 0.3))
        heat, rise = self._heat * ending, pace / ending
        rules = Rules(heat, rise, pace * fall * ending, round(settings.depth), settings.hope * heat)
        state.counts[WORK] = state.counts[UPHILL] = 0
        sweeps = _anneal(self._model, state, self._journal, rules, work, self._seed, self.best) / len(state.x)
        self._sweeps += sweeps
        self._sweeps_priced += sweeps
        if self._sweeps_priced >= 16 and self._model.needed.any():
            state.bonus[:] *= (1 - rules.fall) ** min(self._sweeps_priced, 64)
            self._price()
            self._sweeps_priced = 0
        if ending == 1:
            rate = settings.hot * (settings.cold / settings.hot) ** progress
            wanted = rate * sweeps * max(np.count_nonzero(state.x), 1)
            change = ((wanted + 5) / (int(state.counts[UPHILL]) + 5)) ** 0.25
            self._heat = min(self._heat * min(max(change, 0.6), 1.5), 1e60)
        return int(state.counts[WORK])

    def _price(self) -> None:
        self._state.reduced[:] = self._base - self._cliques @ self._state.bonus


@hot
def _penalty(model: Model, state: State, i: int, activity: float) -> float:
    broken = max(activity - model.soft.upper[i], model.soft.lower[i] - activity, 0.0)
    return float((state.weight[i] + abs(model.price[i])) * broken - model.price[i] * activity)


@hot
def _energy(state: State) -> float:
    return float(state.sums[LINEAR] + state.sums[PENALTY])


@hot
def _toggle(model: Model, state: State, journal: Journal, j: int) -> None:
    """Flip x[j], keeping `owner`, `activity`, the counts and the sums true."""
    sign = 1 - 2 * state.x[j]
    state.x[j] ^= 1
    journal.moved[j] ^= 1
    state.sums[COST] += sign * model.soft.cost[j]
    state.sums[LINEAR] += sign * state.reduced[j]
    for k in range(model.cliques.start[j], model.cliques.start[j + 1]):
        state.owner[model.cliques.indices[k]] = j if sign > 0 else -1
        state.counts[EMPTY] -= sign * model.needed[model.cliques.indices[k]]
    columns = model.soft.columns
    for k in range(columns.start[j], columns.start[j + 1]):
        i = columns.indices[k]
        old = state.activity[i]
        if np.isnan(journal.before[i]):
            journal.before[i] = old
            journal.rows[state.counts[TOUCHED]] = i
            state.counts[TOUCHED] += 1
        new = state.activity[i] = old + sign * columns.value[k]
        state.sums[PENALTY] += _penalty(model, state, i, new) - _penalty(model, state, i, old)
        state.counts[BROKEN] += int(is_broken(model.soft, i, new)) - int(is_broken(model.soft, i, old))
    state.counts[WORK] += (
        20 + 3 * (model.cliques.start[j + 1] - model.cliques.start[j]) + 12 * (columns.start[j + 1] - columns.start[j])
    )


@hot
def _move(model: Model, state: State, journal: Journal, j: int) -> None:
    """Flip x[j] and eject what it clashes with, noting each flip."""
    if not state.x[j]:
        for k in range(model.cliques.start[j], model.cliques.start[j + 1]):
            owner = state.owner[model.cliques.indices[k]]
            if owner >= 0:
                _note(model, state, journal, owner)
    _note(model, state, journal, j)


@hot
def _note(model: Model, state: State, journal: Journal, j: int) -> None:
    _toggle(model, state, journal, j)
    journal.flips[state.counts[FLIPS]] = j
    state.counts[FLIPS] += 1


@hot
def _undo(model: Model, state: State, journal: Journal, flips: int) -> None:
    while state.counts[FLIPS] > flips:
        state.counts[FLIPS] -= 1
        _toggle(model, state, journal, journal.flips[state.counts[FLIPS]])


@hot
def _commit(model: Model, state: State, journal: Journal, best: Record) -> None:
    """End the move, keeping the flips that were not undone."""
    for j in journal.flips[: state.counts[FLIPS]]:
        journal.moved[j] = 0
        note_flip(best, j)
    for i in journal.rows[: state.counts[TOUCHED]]:
        journal.before[i] = np.nan
    state.counts[FLIPS] = state.counts[TOUCHED] = 0
    state.sums[LINEAR] = state.sums[PENALTY] = 0.0
    if state.counts[BROKEN] == 0 and state.counts[EMPTY] == 0 and state.sums[COST] < best.cost[0]:
        keep(best, state.x, state.sums[COST])


@hot
def _begin(model: Model, state: State, journal: Journal, x: Bits, best: Record) -> None:
    for i in range(len(state.activity)):
        state.counts[BROKEN] += int(is_broken(model.soft, i, 0.0))
    for needed in model.needed:
        state.counts[EMPTY] += needed
    for j in range(len(x)):
        if x[j]:
            _move(model, state, journal, j)
    _commit(model, state, journal, best)


@hot
def _linear_change(model: Model, state: State, j: int) -> float:
    """Of a move that flips j, counting only the ejection from its one-of-many row."""
    if state.x[j]:
        return float(-state.reduced[j])
    owner = state.owner[model.group[j]] if model.group[j] >= 0 else -1
    return float(state.reduced[j] - (state.reduced[owner] if owner >= 0 else 0.0))


@hot
def _sorest_row(model: Model, state: State, journal: Journal) -> int:
    sorest, most = -1, 0.0
    for i in journal.rows[: state.counts[TOUCHED]]:
        rise = _penalty(model, state, i, state.activity[i]) - _penalty(model, state, i, journal.before[i])
        if rise > most:
            sorest, most = i, rise
    state.counts[WORK] += 8 * state.counts[TOUCHED]
    return sorest


@hot
def _extend(model: Model, state: State, journal: Journal, rules: Rules, limit: float, seed: Seed) -> bool:
    """Add a step that mends the sorest row: one that brings the move under `limit`, or else the most promising."""
    i = _sorest_row(model, state, journal)
    if i < 0 or state.counts[FLIPS] > len(state.x):
        return False
    rows, activity, flips = model.soft.rows, state.activity[i], state.counts[FLIPS]
    now, before = _penalty(model, state, i, activity), _penalty(model, state, i, journal.before[i])
    length = rows.start[i + 1] - rows.start[i]
    place = below(seed, length)
    lowest, chosen, last_work = np.inf, -1, state.counts[WORK] + STEP_WORK
    state.counts[WORK] += 8 * min(length, SCAN)
    for _ in range(min(length, SCAN)):
        place = place + 1 if place + 1 < length else 0
        j = rows.indices[rows.start[i] + place]
        after = _penalty(model, state, i, activity + (1 - 2 * state.x[j]) * rows.value[rows.start[i] + place])
        if after >= now or journal.moved[j]:
            continue
        # A variable leaves a one-of-many row only by another taking its place.
        leaving = state.x[j] and model.group[j] >= 0
        first = model.members.start[model.group[j]] if leaving else 0
        for k in range(first, min(model.members.start[model.group[j] + 1], first + SCAN) if leaving else 1):
            step = model.members.indices[k] if leaving else j
            if leaving and step == j:
                continue
            hoped = state.sums[LINEAR] + _linear_change(model, state, step) + after - before
            if hoped < limit + rules.hope and state.counts[WORK] < last_work:
                _move(model, state, journal, step)
                energy = _energy(state)
                if energy < limit:
                    return True
                _undo(model, state, journal, flips)
                promise = hoped + 0.1 * energy + rules.heat * NOISE[below(seed, len(NOISE))]
                if promise < lowest:
                    lowest, chosen = promise, step
    if chosen >= 0:
        _move(model, state, journal, chosen)
    return chosen >= 0


@hot
def _reweigh(model: Model, state: State, rules: Rules) -> None:
    for i in range(len(state.weight)):
        if is_broken(model.soft, i, state.activity[i]):
            state.weight[i] = min(state.weight[i] * (1 + rules.rise), 1e100)
        elif state.weight[i] * model.soft.largest[i] > rules.heat:
            state.weight[i] *= 1 - rules.fall
    state.counts[WORK] += 2 * len(state.weight)
    for clique in range(len(state.owner) if state.counts[EMPTY] else 0):
        if model.needed[clique] and state.owner[clique] < 0:
            more = min(rules.rise * (state.bonus[clique] + rules.heat), 1e100)
            state.bonus[clique] += more
            for j in model.members.indices[model.members.start[clique] : model.members.start[clique + 1]]:
                state.reduced[j] -= more


@hot
def _anneal(model: Model, state: State, journal: Journal, rules: Rules, work: int, seed: Seed, best: Record) -> int:
    """Go on sweeping the variables until the work is done, and return the number of visits to them."""
    visits = 0
    while state.counts[WORK] <= work:
        j = signed(state.counts[NEXT])
        visits += 1
        state.counts[WORK] += 4
        state.counts[NEXT] = j + 1 if j + 1 < len(state.x) else 0
        if j == 0:
            _reweigh(model, state, rules)
        if state.x[j] and model.group[j] >= 0:
            continue
        limit = rules.heat * NOISE[below(seed, len(NOISE))]
        _move(model, state, journal, j)
        for _ in range(rules.depth):
            if _energy(state) < limit or not _extend(model, state, journal, rules, limit, seed):
                break
        if _energy(state) >= limit:
            _undo(model, state, journal, 0)
        elif _energy(state) > 1e-6 * rules.heat:
            state.counts[UPHILL] += 1
        _commit(model, state, journal, best)
    return visits
