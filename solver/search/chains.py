"""Annealing by long chains of exchanges, which polishes a packing.

Two variables are rivals if they share an at-most-one row. A chain sets a variable, ejects its rivals, sets the best
variable that this frees, and so on, for as long as it could still end in a gain. It moves a good packing to a better
one nearby in a small part of the work that a walk with penalties needs to cool. Any other rows are soft, and are looked
at only when a chain would be kept.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from solver.guide import Guide
from solver.kernel import hot, inner, kernel, signed
from solver.problem import Bits, Floats, Longs, Problem
from solver.search.arrays import (
    NOISE,
    NOISE_MASK,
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
from solver.search.structure import clique_rows

Places = NDArray[np.uint32]

MOST_PAIRS = 2e7  # of rivals, which are listed
UNIT = 2**20  # the worth of a typical variable at 1; worths are integers, so that undoing a chain leaves no drift
DEAREST = 1000  # times that, so that no sum of worths comes near BARRED
BARRED = 2**52  # taken off the gain of a variable that a chain may not set
RISE, FALL = 1.3, 0.97  # of a soft row's weight at each sweep, while it is broken and otherwise
FLIPS, FREED, BROKEN, WORK, NEXT = range(5)  # the places in `State.counts`


class Model(NamedTuple):
    start: Places  # of each variable's rivals
    rivals: Places
    worth: Longs
    soft: Linear


class State(NamedTuple):
    x: Bits
    gain: Longs  # of setting each variable: its worth less that of its rivals at 1
    activity: Floats  # of each soft row
    weight: Floats
    cost: Floats  # one element
    flips: Places  # of the chain under way
    freed: Places  # the variables that it might set next
    counts: Longs


class Rules(NamedTuple):
    heat: float
    reach: float
    hope: float
    depth: int
    blur: float


@dataclass(frozen=True)
class ChainSettings:
    """In units of the worth of a typical variable at 1."""

    hot: float = 0.34
    reach: float = 0.6  # how far behind a first step typically is
    hope: float = 1.5  # how far behind a chain may be and still go on
    depth: float = 30
    blur: float = 0.1  # of the gains, in choosing the next step


class Chains:
    def __init__(
        self, problem: Problem, guide: Guide, x: Bits, rng: np.random.Generator, settings: ChainSettings
    ) -> None:
        self._settings, self._seed = settings, seed_from(rng)
        hard, needed = clique_rows(problem)
        pairs = np.square(np.diff(problem.A.indptr), dtype=np.float64)
        if pairs[hard].sum() > MOST_PAIRS:  # holding variables has made cliques of long rows
            hard &= pairs <= MOST_PAIRS / np.count_nonzero(hard)
        n, rest, cliques = problem.n, ~hard | needed, problem.A if hard.all() else problem.A[hard]
        start, rivals = _list_rivals(sparse(cliques), sparse(cliques.tocsc()))
        typical = float(np.abs(problem.c[x != 0] if x.any() else problem.c).mean()) or 1.0
        worth = (np.clip(-problem.c, -DEAREST * typical, DEAREST * typical) / typical * UNIT).astype(np.int64)
        soft = problem.with_rows(rest)
        self._model = Model(start, rivals, worth, linear(soft))
        self._state = State(
            np.zeros(n, np.int8),
            worth.copy(),
            np.zeros(soft.m),
            0.03 * UNIT / self._model.soft.largest,
            np.zeros(1),
            np.zeros(n + 1, np.uint32),
            np.zeros(n + 1, np.uint32),
            np.zeros(5, np.int64),
        )
        self.best = record(n)
        _begin(self._model, self._state, x, self.best)

    @property
    def stranded(self) -> bool:
        return bool(self._state.counts[BROKEN] and self._state.cost[0] < self.best.cost[0])

    def advance(self, progress: float, work: int) -> int:
        settings, counts = self._settings, self._state.counts
        heat = settings.hot * (1 - progress) * UNIT
        counts[WORK] = 0
        rules = Rules(heat, settings.reach * UNIT, settings.hope * UNIT, round(settings.depth), settings.blur * UNIT)
        _anneal(self._model, self._state, rules, work, self._seed, self.best)
        return int(counts[WORK])


@kernel
def _list_rivals(members: Sparse, cliques: Sparse) -> tuple[Places, Places]:
    n, most = len(cliques.start) - 1, 1
    for i in range(len(members.start) - 1):
        most += signed(members.start[i + 1] - members.start[i]) ** 2
    start, rivals, seen = np.zeros(n + 1, np.uint32), np.empty(most, np.uint32), np.full(n, -1, np.int32)
    count = 0
    for j in range(n):
        seen[j] = j
        for i in cliques.indices[cliques.start[j] : cliques.start[j + 1]]:
            for k in range(np.uint32(members.start[i]), np.uint32(members.start[i + 1])):
                other = rivals[count] = np.uint32(members.indices[k])
                count += seen[other] != j
                seen[other] = j
        start[j + 1] = count
    return start, rivals[:count]


@inner
def _add_to_rivals(model: Model, state: State, j: int, amount: int) -> None:
    for k in range(model.start[j], model.start[j + 1]):
        state.gain[model.rivals[k]] += amount
    state.counts[WORK] += model.start[j + 1] - model.start[j] + 5


@inner
def _exchange(model: Model, state: State, j: int, least: int) -> None:
    """Set x[j] and bar its rivals, eject those at 1, and note their own rivals whose gain is then over `least`."""
    x, gain, flips, freed = state.x, state.gain, state.flips, state.freed
    count, found, loss = state.counts[FLIPS], state.counts[FREED], model.worth[j] + BARRED
    x[j], flips[count] = 1, j
    gain[j] -= BARRED
    first = count = count + 1
    for k in range(model.start[j], model.start[j + 1]):
        rival = flips[count] = model.rivals[k]  # overwritten unless it is at 1, which spares a branch
        gain[rival] -= loss
        count += x[rival]
    work = 10 + 2 * signed(model.start[j + 1] - model.start[j])
    for place in range(first, count):
        ejected = flips[place]
        x[ejected], worth = 0, model.worth[ejected]
        gain[ejected] += BARRED
        for k in range(model.start[ejected], model.start[ejected + 1]):
            other = freed[found] = model.rivals[k]
            gain[other] += worth
            found += (gain[other] > least) & (found < len(x))
        work += 10 + 2 * signed(model.start[ejected + 1] - model.start[ejected])
    state.counts[FLIPS], state.counts[FREED] = count, found
    state.counts[WORK] += work


@inner
def _shift_soft_rows(model: Model, state: State, direction: int) -> float:
    """Add the chain to the activities, or take it out again. Gives the rise of the penalty."""
    soft, rise = model.soft, 0.0
    for j in state.flips[: state.counts[FLIPS] if len(state.activity) else 0]:
        for k in range(soft.columns.start[j], soft.columns.start[j + 1]):
            i = signed(soft.columns.indices[k])
            old = state.activity[i]
            new = state.activity[i] = old + direction * (2 * state.x[j] - 1) * soft.columns.value[k]
            before = max(old - soft.upper[i], soft.lower[i] - old, 0.0)
            after = max(new - soft.upper[i], soft.lower[i] - new, 0.0)
            rise += state.weight[i] * (after - before)
            state.counts[BROKEN] += int(after > 0) - int(before > 0)
        state.counts[WORK] += 2 + 4 * (soft.columns.start[j + 1] - soft.columns.start[j])
    return rise


@inner
def _commit(model: Model, state: State, best: Record) -> None:
    for j in state.flips[: state.counts[FLIPS]]:
        if state.x[j]:
            _add_to_rivals(model, state, signed(j), BARRED)
        state.cost[0] += (2 * state.x[j] - 1) * model.soft.cost[j]
        note_flip(best, signed(j))
    state.counts[FLIPS] = state.counts[FREED] = 0
    if state.counts[BROKEN] == 0 and state.cost[0] < best.cost[0]:
        keep(best, state.x, state.cost[0])


@inner
def _undo(model: Model, state: State) -> None:
    for j in state.flips[: state.counts[FLIPS]]:
        state.gain[j] += BARRED if state.x[j] else -BARRED
        _add_to_rivals(model, state, signed(j), model.worth[j] + BARRED if state.x[j] else -model.worth[j])
        state.x[j] ^= 1
    state.counts[FLIPS] = state.counts[FREED] = 0


@hot
def _begin(model: Model, state: State, x: Bits, best: Record) -> None:
    for i in range(len(state.activity)):
        state.counts[BROKEN] += int(is_broken(model.soft, i, 0.0))
    for j in range(len(x)):
        if x[j] and state.gain[j] > min(model.worth[j] - 1, 0):
            _exchange(model, state, j, BARRED)
            _shift_soft_rows(model, state, 1)
            _commit(model, state, best)


@inner
def _try_chain(model: Model, state: State, rules: Rules, j: int, seed: Seed) -> bool:
    """Extend a chain from j until it has gained enough for the heat, and say whether it did."""
    gained, limit = 0, -rules.heat * NOISE[below(seed, len(NOISE))]
    for _ in range(rules.depth):
        gained += state.gain[j]
        _exchange(model, state, j, -signed(rules.hope))
        if gained > limit or state.counts[BROKEN]:
            if gained - _shift_soft_rows(model, state, 1) > limit:
                return True
            _shift_soft_rows(model, state, -1)
        most, j, noise = -BARRED / 2, -1, below(seed, len(NOISE))
        for other in state.freed[: state.counts[FREED]]:
            blurred = state.gain[other] + rules.blur * NOISE[(noise + other) & NOISE_MASK]
            if blurred > most:
                most, j = blurred, signed(other)
        state.counts[WORK] += 2 * state.counts[FREED]
        if j < 0 or gained + most < limit - rules.hope:
            break
    return False


@hot
def _anneal(model: Model, state: State, rules: Rules, work: int, seed: Seed, best: Record) -> None:
    while state.counts[WORK] <= work:
        noise, first = below(seed, len(NOISE)), state.counts[NEXT]
        for j in range(first, len(state.x)):
            if state.gain[j] > -rules.reach * NOISE[(noise + j) & NOISE_MASK]:
                if state.counts[WORK] > work:
                    state.counts[NEXT] = j
                    return
                if _try_chain(model, state, rules, j, seed):
                    _commit(model, state, best)
                else:
                    _undo(model, state)
        state.counts[NEXT] = 0
        state.counts[WORK] += len(state.x) + 4 * len(state.weight) + 20
        for i in range(len(state.weight)):
            change = RISE if is_broken(model.soft, i, state.activity[i]) else FALL
            unit = UNIT / model.soft.largest[i]
            state.weight[i] = min(max(state.weight[i] * change, 0.01 * unit), 1e6 * unit)
