"""Walks on a dense core, where one move touches every row and so is judged with vector instructions.

Both walks lower an augmented Lagrangian, `cost + sum of weight * max(0, excess + margin) ** 2`. A row's margin is its
multiplier: it grows while the row is broken and shrinks otherwise. On dense rows this smooth penalty leaves far
lower barriers than a linear one.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from solver.guide import Guide
from solver.kernel import fast
from solver.problem import Bits, Floats, Indices, Problem, Singles
from solver.search.arrays import (
    NOISE,
    NOISE_MASK,
    Record,
    Seed,
    below,
    keep,
    loose_bounds,
    note_flip,
    record,
    seed_from,
)

LANES = 16  # rows are padded to a multiple of this, so that no loop has a scalar tail
BLOCK = 32  # partners that a swap judges at once
SHORT_RUN = 3000
VISITED = 1 << 15  # points that the tabu walk remembers
ZERO = np.float32(0)


class Table(NamedTuple):
    """Rows as `columns.T @ x <= upper`, scaled by powers of two so that small integers stay exact."""

    columns: Singles  # (variables + 1, rows); the last is zero and stands for no variable
    upper: Floats
    cost: Floats
    steer: Floats  # the costs in the energy: the true ones moved towards the reduced ones


class State(NamedTuple):
    x: Bits
    excess: Singles  # columns.T @ x - upper
    margin: Singles
    shifted: Singles  # scratch
    cost: Floats  # one element


class Tabu(NamedTuple):
    partners: Singles  # (rows, variables): the columns of the variables at 0, side by side
    names: Indices  # of the partners
    steer: Singles  # of the partners, and huge for those at rest
    penalty: Singles  # after the swap with each partner of a block
    worst: Singles  # excess, likewise
    until: Floats  # the step until which each variable rests
    keys: Floats  # a random integer for each variable, whose sum over x names a point
    visited: Floats
    clock: Floats  # one element


class Pull(NamedTuple):
    weight: float
    rise: float  # of a broken row's margin, at each update
    fall: float  # of a margin that is being leant on, as a share of `rise`


@dataclass(frozen=True)
class AnnealSettings:
    """Tuned on the mean gap of dense problems of several shapes. Heat is in units of the prices' norm."""

    hot: float = 0.55
    cold: float = 0.04
    weight: float = 0.55
    rise: float = 0.09  # in a run of SHORT_RUN sweeps; longer ones do better with less
    first_fall: float = 0.15
    last_broken: float = 4.0  # about how many rows are broken at a time, at the end
    ending: float = 0.13
    trust: float = 0.5  # the share of each price that the margins carry; the costs carry the rest


@dataclass(frozen=True)
class TabuSettings:
    """Tuned on the mean gap of multidimensional knapsacks."""

    weight: float = 0.6
    rise: float = 0.01
    fall: float = 0.6
    trust: float = 0.25
    rest: float = 2.0  # the most steps for which a moved variable stays put


class DenseWalk:
    def __init__(self, problem: Problem, prices: Floats, x: Bits, weight: float, trust: float, lanes: int) -> None:
        lower, upper, _ = loose_bounds(problem)
        A = problem.A.toarray()
        above, under = np.isfinite(upper), np.isfinite(lower)
        A = np.vstack([A[above], -A[under]])
        spread = np.maximum(A.std(axis=1), 0.25 * np.abs(A).mean(axis=1))
        scale = 2.0 ** -np.round(np.log2(np.where(spread > 1e-100, spread, 1.0)))
        m = len(A)
        padding = (0, -m % lanes)
        columns = np.zeros((problem.n + 1, m + padding[1]), np.float32)
        columns[:-1, :m] = (A * scale[:, None]).T
        bounds = np.pad(np.concatenate([upper[above], -lower[under]]) * scale, padding, constant_values=1e9)
        price = np.pad(np.maximum(np.concatenate([prices[above], -prices[under]]), 0) / scale, padding)
        cost = np.append(problem.c, 0.0)
        # Energies are in units of a typical price. Without prices, a unit of cost is set against a unit of excess.
        priced = price > 1e-3 * price.max(initial=0)
        unit = float(price[priced].mean()) if priced.any() else float(np.abs(cost).mean()) / np.sqrt(m + 1) or 1.0
        self.price_norm = float(np.linalg.norm(price)) / unit or np.sqrt(m / 4 + 1)
        self.table = Table(columns, bounds, cost, (cost + (1 - trust) * (columns @ price.astype(np.float32))) / unit)
        margin = (trust * price / unit / (2 * weight)).astype(np.float32)
        self.state = State(np.append(x, np.int8(0)), np.zeros_like(margin), margin, np.zeros_like(margin), np.zeros(1))
        self.best = record(problem.n)
        _measure(self.table, self.state, self.best)

    @property
    def stranded(self) -> bool:
        return bool(self.best.cost[0] == np.inf)


class Anneal(DenseWalk):
    """Simulated annealing by single flips."""

    def __init__(
        self, problem: Problem, guide: Guide, x: Bits, rng: np.random.Generator, settings: AnnealSettings
    ) -> None:
        super().__init__(problem, guide.prices, x, settings.weight, settings.trust, LANES)
        self._settings, self._seed = settings, seed_from(rng)
        self._sweeps, self._steer, self._field = 0, self.table.steer.copy(), np.append(guide.scores, 0.0)
        self._sweep_work = problem.n * (len(self.table.upper) + 64) // 20

    def advance(self, progress: float, work: int) -> int:
        settings, sweeps = self._settings, max(1, work // self._sweep_work)
        self._sweeps += sweeps
        heat = self.price_norm * settings.hot * (settings.cold / settings.hot) ** progress
        self.table.steer[:] = self._steer - heat * (1 - progress) * self._field
        # Rows are broken for a share `fall` of the time that they are leant on, and must end by all holding at once.
        last_fall = min(settings.last_broken / self.price_norm**2, settings.first_fall)
        fall = settings.first_fall * (last_fall / settings.first_fall) ** progress
        rise = min(settings.rise * (SHORT_RUN * max(progress, 0.05) / self._sweeps) ** 0.75, 0.12)
        # Near the end, a run that has seen no feasible point gives up ever more of its objective to find one.
        urgency = 1.0 if self.best.cost[0] < np.inf else min(1.0, (1 - progress) / settings.ending + 0.05)
        pull = Pull(settings.weight / urgency**0.5, rise / urgency**0.5, fall * urgency**2)
        _anneal(self.table, self.state, pull, heat, sweeps, self._seed, self.best)
        return sweeps * self._sweep_work


class SwapTabu(DenseWalk):
    """Tabu search over every flip and every swap of a 1 with a 0. It never comes back to a point."""

    def __init__(
        self, problem: Problem, guide: Guide, x: Bits, rng: np.random.Generator, settings: TabuSettings
    ) -> None:
        super().__init__(problem, guide.prices, x, settings.weight, settings.trust, 1)
        n, m = self.table.columns.shape
        self._settings, self._seed = settings, seed_from(rng)
        self._tabu = Tabu(
            np.zeros((m, n + BLOCK), np.float32),
            np.zeros(n + BLOCK, np.int32),
            np.zeros(n + BLOCK, np.float32),
            np.zeros(BLOCK, np.float32),
            np.zeros(BLOCK, np.float32),
            np.zeros(n),
            np.append(rng.integers(2**40, size=n - 1), 0).astype(np.float64),
            np.full(VISITED, -1.0),
            np.zeros(1),
        )
        self._step_work: int = (n // 2 + 1) * (n // 2 + BLOCK // 2) * (m + 12) // 8

    def advance(self, progress: float, work: int) -> int:
        settings, steps = self._settings, max(1, work // self._step_work)
        pull = Pull(settings.weight, settings.rise, settings.fall)
        _swap(self.table, self.state, self._tabu, pull, round(settings.rest) + 1, steps, self._seed, self.best)
        return steps * self._step_work


@fast
def _measure(table: Table, state: State, best: Record) -> None:
    for i in range(len(state.excess)):
        state.excess[i] = -table.upper[i]
    for j in range(len(state.x)):
        if state.x[j]:
            state.x[j] = 0
            _flip(table, state, j, best)
    _record_if_feasible(state, best)


@fast
def _flip(table: Table, state: State, j: int, best: Record) -> None:
    """Flip x[j], keeping `excess` and `cost` true."""
    sign = np.float32(1 - 2 * state.x[j])
    state.x[j] ^= 1
    note_flip(best, j)
    state.cost[0] += sign * table.cost[j]
    for i in range(len(state.excess)):
        state.excess[i] += sign * table.columns[j, i]


@fast
def _record_if_feasible(state: State, best: Record) -> None:
    if state.cost[0] < best.cost[0]:
        broken = ZERO
        for i in range(len(state.excess)):
            broken += max(state.excess[i], ZERO)
        if broken == 0:
            keep(best, state.x, state.cost[0])


@fast
def _update_margins(state: State, pull: Pull) -> None:
    rise, fall = np.float32(pull.rise), np.float32(pull.rise * pull.fall)
    for i in range(len(state.excess)):
        leaning = state.excess[i] + state.margin[i] > 0
        state.margin[i] += (rise if state.excess[i] > 0 else ZERO) - (fall if leaning else ZERO)


@fast
def _shift(state: State) -> float:
    """Set `shifted` to `excess + margin`, and return the penalty."""
    penalty = ZERO
    for i in range(len(state.excess)):
        state.shifted[i] = state.excess[i] + state.margin[i]
        over = max(state.shifted[i], ZERO)
        penalty += over * over
    return float(penalty)


@fast
def _anneal(table: Table, state: State, pull: Pull, heat: float, sweeps: int, seed: Seed, best: Record) -> None:
    for _ in range(sweeps):
        noise = below(seed, len(NOISE))
        penalty = _shift(state)
        for j in range(len(state.x) - 1):
            sign = np.float32(1 - 2 * state.x[j])
            after = ZERO
            for i in range(len(state.shifted)):
                over = max(state.shifted[i] + sign * table.columns[j, i], ZERO)
                after += over * over
            if pull.weight * (after - penalty) + sign * table.steer[j] < heat * NOISE[(noise + j) & NOISE_MASK]:
                _flip(table, state, j, best)
                _record_if_feasible(state, best)
                penalty = _shift(state)
        _update_margins(state, pull)


@fast
def _list_partners(table: Table, state: State, tabu: Tabu) -> int:
    count = 0
    for j in range(len(state.x)):
        if not state.x[j]:
            tabu.names[count] = j
            tabu.steer[count] = table.steer[j] + (1e9 if tabu.until[j] > tabu.clock[0] else 0.0)
            for i in range(len(state.excess)):
                tabu.partners[i, count] = table.columns[j, i]
            count += 1
    return count


@fast
def _judge_block(table: Table, state: State, tabu: Tabu, leaving: int, first: int) -> None:
    """Find the penalty and the worst excess after `leaving` is swapped with each of a block of partners."""
    penalty, worst = tabu.penalty, tabu.worst
    for k in range(BLOCK):
        penalty[k] = worst[k] = ZERO
    for i in range(len(state.excess)):
        base, margin = state.excess[i] - table.columns[leaving, i], state.margin[i]
        entering = tabu.partners[i, first:]
        for k in range(BLOCK):
            excess = base + entering[k]
            worst[k] = max(worst[k], excess)
            over = max(excess + margin, ZERO)
            penalty[k] += over * over


@fast
def _swap(table: Table, state: State, tabu: Tabu, pull: Pull, rest: int, steps: int, seed: Seed, best: Record) -> None:
    none = len(state.x) - 1
    point = 0.0
    for j in range(none):
        point += state.x[j] * tabu.keys[j]
    for _ in range(steps):
        tabu.visited[int(point) & (VISITED - 1)] = point
        partners = _list_partners(table, state, tabu)
        lowest, out, into = np.inf, none, none
        for leaving in range(none + 1):
            if leaving < none and not state.x[leaving]:
                continue
            gain = table.steer[leaving] - (1e9 if tabu.until[leaving] > tabu.clock[0] else 0.0)
            for first in range(0, partners, BLOCK):
                _judge_block(table, state, tabu, leaving, first)
                for k in range(min(BLOCK, partners - first)):
                    energy = pull.weight * tabu.penalty[k] + tabu.steer[first + k] - gain
                    if energy >= lowest and tabu.worst[k] > 0:
                        continue
                    entering = tabu.names[first + k]
                    cost = state.cost[0] + table.cost[entering] - table.cost[leaving]
                    if tabu.worst[k] <= 0 and cost < best.cost[0]:
                        energy = -np.inf  # a new record is taken, tabu or not
                    reached = point + tabu.keys[entering] - tabu.keys[leaving]
                    if energy < lowest and tabu.visited[int(reached) & (VISITED - 1)] != reached:
                        lowest, out, into = energy, leaving, entering
        tabu.clock[0] += 1
        point += tabu.keys[into] - tabu.keys[out]
        for j in (out, into):
            if j != none:
                _flip(table, state, j, best)
                tabu.until[j] = tabu.clock[0] + below(seed, rest)
        _record_if_feasible(state, best)
        _update_margins(state, pull)
