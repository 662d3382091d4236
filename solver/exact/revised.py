"""A revised dual simplex for sparse problems, with a basis for each open node of the tree.

Most rows of a 0-1 problem are slack. So only the square block of the tight rows and the basic variables is inverted,
and its inverse is kept whole: a pivot is then a few vector operations, and nothing is ever factorised. As with the
tableaux, nothing here is trusted.

The members are the n variables and then the m activities. Duals and the inverse are for rows scaled to unit norm.
"""

from typing import NamedTuple

import numpy as np

from solver.exact.domain import Domain
from solver.exact.simplex import (
    CANDIDATE,
    CUT_OFF,
    MOST_SLOTS,
    PAUSED,
    SOLVED,
    STALLED,
    pass_breakpoints,
    perturbation,
)
from solver.kernel import fast, hot, inner, signed
from solver.presolve.integers import FREE, Records
from solver.problem import Floats, Indices

WIDEST = 1600  # block; a pivot on a full one takes about a millisecond
CELL_BUDGET = 2**24  # for all the slots, unless three take more
FEASIBLE = 1e-8
PIVOT = 1e-7  # the least
NOISE = 1e-11
DRIFT = 1e-6  # the error of the inverse at which a solve begins anew

# `way` is 1 for a member that rests at its lower bound, -1 at its upper, and 0 if it is basic. `place` is its position
# in the block, if it has one. `weight` is the squared norm of a basic member's row of the whole inverse.
MEMBER = np.dtype([("value", "f8"), ("dual", "f8"), ("weight", "f8"), ("place", "i4"), ("way", "i4")])
FACT = np.dtype([("lower", "f8"), ("upper", "f8"), ("cost", "f8"), ("scale", "f8")])
STATE = np.dtype([("size", "i8"), ("pivots", "i8"), ("entries", "i8"), ("objective", "f8")])  # of the free columns


class Scratch(NamedTuple):
    facts: Records  # of each member, at the present node
    slopes: Floats  # of the leaving member, against each resting one
    multipliers: Floats  # of the unscaled rows, that add up to the variables' slopes
    by_row: Floats  # (m, 2), zero between pivots
    by_place: Floats  # (3, block)
    candidates: Records
    margins: Floats  # the noise in a reduced cost, and what the perturbation may add to the objective


class Bases(NamedTuple):
    """The first four have a line for each slot."""

    inverses: Floats  # [slot, t, p] is how basic variable p moves with tight row t
    places: Indices  # (slots, 2, block): the basic variables and the tight rows, as members
    members: Records
    states: Records
    scratch: Scratch


class Basis(NamedTuple):
    inverse: Floats
    basic: Indices
    tight: Indices
    members: Records
    state: Records  # its first


def new_bases(domain: Domain, most_slots: int = MOST_SLOTS) -> Bases:
    """Room for the bases, with every row basic in slot 0."""
    m, n = (len(domain.queue), len(domain.trail)) if most_slots else (0, 0)
    block = (min(m, n, WIDEST) + 8) & -8 | 8  # an odd number of cache lines, so that a column spreads over the cache
    slots = min(most_slots, max(CELL_BUDGET // (block**2 + 4 * (n + m)), 3))
    scratch = Scratch(
        np.empty(n + m, FACT),
        np.zeros(n + m),
        np.zeros(m),
        np.zeros((m, 2)),
        np.zeros((3, block)),
        np.empty(n + block, CANDIDATE),
        np.zeros(2),
    )
    bases = Bases(
        np.empty((slots, block, block)),
        np.empty((slots, 2, block), np.int32),
        np.empty((slots, n + m), MEMBER),
        np.zeros(slots, STATE),
        scratch,
    )
    if slots:
        _fill_root(bases, domain)
    return bases


def carry_over(old: Bases, new: Bases, kept_rows: Indices, added: Floats) -> None:
    """Copy slot 0 to a problem that has the `kept_rows`, the tight among them, and then rows of the `added` values."""
    n, size = len(old.scratch.facts) - len(old.scratch.multipliers), old.states[0]["size"]
    new.states[0], new.inverses[0, :size, :size] = old.states[0], old.inverses[0, :size, :size]
    new.places[0, :, :size] = old.places[0, 0, :size], n + kept_rows.searchsorted(old.places[0, 1, :size] - n)
    new.members[0, : n + len(kept_rows)] = old.members[0, np.r_[:n, n + kept_rows]]
    new.members["value"][0, n + len(kept_rows) :] = added


@inner
def basis_in(bases: Bases, slot: int) -> Basis:
    places = bases.places[slot]
    return Basis(bases.inverses[slot], places[0], places[1], bases.members[slot], bases.states[slot:])


@fast
def _add(target: Floats, factor: float, source: Floats, size: int) -> None:
    for p in range(size):
        target[p] += factor * source[p]


@fast
def _dot(one: Floats, other: Floats, size: int) -> float:
    total = 0.0
    for p in range(size):
        total += one[p] * other[p]
    return total


@fast
def _priced(domain: Domain, j: int, multipliers: Floats) -> float:
    total, columns = 0.0, domain.columns
    k, end = columns.lines[j].start, columns.lines[j].end
    while k < end:
        total += multipliers[columns.indices[k]] * columns.value[k]
        k = np.uint32(k + 1)
    return total


@hot
def _fill_root(bases: Bases, domain: Domain) -> None:
    facts, n, mean = bases.scratch.facts, len(domain.trail), 0.0
    for j in range(n):
        mean += abs(domain.columns.lines[j].cost) / n
    for j in range(n):
        nudge = perturbation(j, n) * max(1.0, 1e-7 * n * mean)  # large costs would round a fixed one away
        facts[j].cost, facts[j].scale = domain.columns.lines[j].cost + nudge, 1.0
        bases.scratch.margins[0] = 1e-3 * nudge
        bases.scratch.margins[1] += 2 * nudge
    for i in range(len(domain.queue)):
        row, fact, squares = domain.rows.lines[i], facts[n + i], 0.0
        for k in range(row.start, row.end):
            squares += float(domain.rows.value[k]) ** 2
        fact.lower, fact.upper, fact.scale = row.lower, row.upper, 1 / np.sqrt(max(squares, 1.0))
    _empty(basis_in(bases, 0), n)


@inner
def _empty(basis: Basis, n: int) -> None:
    basis.state[0].size, basis.state[0].objective = 0, 0.0
    for v in range(len(basis.members)):
        member = basis.members[v]
        member.value, member.dual, member.weight, member.place, member.way = 0.0, 0.0, 1.0, -1, v < n


@inner
def _move(basis: Basis, facts: Records, domain: Domain, j: int, change: float) -> None:
    """Move a variable, keeping the activities and the objective true."""
    columns, activities = domain.columns, basis.members[len(domain.trail) :]
    basis.members[j].value += change
    basis.state[0].objective += change * facts[j].cost
    for k in range(columns.lines[j].start, columns.lines[j].end):
        activities[columns.indices[k]].value += change * columns.value[k]
    domain.tally[0].work += 4 + columns.lines[j].end - columns.lines[j].start


@inner
def _rest(basis: Basis, facts: Records, domain: Domain, v: int, way: int) -> None:
    """Put a member on a bound. The basic variables follow only in `_settle`."""
    basis.members[v].way = way
    change = (facts[v].lower if way > 0 else facts[v].upper) - basis.members[v].value
    if v < len(domain.trail) and change != 0:
        _move(basis, facts, domain, v, change)


@inner
def _settle(basis: Basis, scratch: Scratch, domain: Domain) -> None:
    """Move the basic variables until the tight rows are on their bounds. That also undoes any drift."""
    size, changes = basis.state[0].size, scratch.by_place[1]
    changes[:size] = 0.0
    for t in range(size):
        member, fact = basis.members[basis.tight[t]], scratch.facts[basis.tight[t]]
        miss = ((fact.lower if member.way > 0 else fact.upper) - member.value) * fact.scale
        if abs(miss) > NOISE:
            _add(changes, miss, basis.inverse[t], size)
            domain.tally[0].work += size // 4
    for p in range(size):
        if abs(changes[p]) > NOISE / 100:
            _move(basis, scratch.facts, domain, signed(basis.basic[p]), changes[p])


@inner
def inherit_basis(bases: Bases, domain: Domain, parent: int, slot: int) -> None:
    """Make this node's basis in `slot` from that of any other node, which may be in the same slot."""
    old, basis = basis_in(bases, parent), basis_in(bases, slot)
    if parent != slot:
        size = basis.state[0].size = old.state[0].size
        basis.state[0].objective = old.state[0].objective
        for t in range(size):
            basis.basic[t], basis.tight[t] = old.basic[t], old.tight[t]
            source, target = old.inverse[t], basis.inverse[t]
            for p in range(size):
                target[p] = source[p]
        for v in range(len(old.members)):
            basis.members[v] = old.members[v]
        domain.tally[0].work += size * size // 4 + len(old.members)
    basis.state[0].pivots = 0
    _fit(basis, bases.scratch, domain)


@inner
def _fit(basis: Basis, scratch: Scratch, domain: Domain) -> None:
    """Take the domain's bounds, and rest each variable outside the block where its reduced cost wants it."""
    facts, n, entries = scratch.facts, len(domain.trail), 0
    for i in range(len(scratch.multipliers)):
        scratch.multipliers[i] = -basis.members[n + i].dual * facts[n + i].scale
    for j in range(n):
        member, variable, way = basis.members[j], domain.columns.lines[j], signed(basis.members[j].way)
        facts[j].lower, facts[j].upper = variable.value == 1, variable.value != 0
        if way != 0:
            if variable.value == FREE:
                member.dual = facts[j].cost + _priced(domain, j, scratch.multipliers)
                way = -way if way * member.dual < -10 * scratch.margins[0] else way
                entries += signed(variable.end - variable.start)
            _rest(basis, facts, domain, j, way)
    basis.state[0].entries = entries
    domain.tally[0].work += entries + 3 * n + len(scratch.multipliers)
    _settle(basis, scratch, domain)


@inner
def _choose_leaving(basis: Basis, facts: Records, n: int) -> tuple[int, float]:
    """The member furthest outside its bounds for its weight (-1 if none is), and how far it must rise."""
    chosen, rise, best = -1, 0.0, 0.0
    for turn in range(n - basis.state[0].size, len(facts)):
        v = turn if turn >= n else signed(basis.basic[n - 1 - turn])
        member, fact = basis.members[v], facts[v]
        need = (min(max(member.value, fact.lower), fact.upper) - member.value) * fact.scale
        if need * need > best * member.weight + FEASIBLE**2 and member.way == 0:
            chosen, rise, best = v, need, need * need / member.weight
    return chosen, rise


@inner
def express(basis: Basis, scratch: Scratch, domain: Domain, v: int) -> None:
    """Find how a basic member moves with each tight row: `by_place[0]`, and the `multipliers`."""
    size, n, rows, work = basis.state[0].size, len(domain.trail), domain.rows, 0
    against, terms = scratch.by_place[0], scratch.by_place[1]
    scratch.multipliers[:] = 0.0
    if v < n:
        for t in range(size):
            against[t] = basis.inverse[t, basis.members[v].place]
    else:
        count, listed = 0, scratch.candidates
        scratch.multipliers[v - n], terms[:size] = scratch.facts[v].scale, 0.0
        for k in range(rows.lines[v - n].start, rows.lines[v - n].end):
            p = basis.members[rows.indices[k]].place
            if p >= 0:
                terms[p], listed[count].position = rows.value[k] * scratch.facts[v].scale, p
                count += 1
        for t in range(size):
            against[t] = _dot(terms, basis.inverse[t], size) if 8 * count > size else 0.0
            for k in range(0 if 8 * count > size else count):
                against[t] += terms[listed[k].position] * basis.inverse[t, listed[k].position]
        work = size * min(count, size // 6) + signed(rows.lines[v - n].end - rows.lines[v - n].start)
    for t in range(size):
        against[t] *= abs(against[t]) > NOISE
        scratch.multipliers[basis.tight[t] - n] = -against[t] * scratch.facts[basis.tight[t]].scale
    domain.tally[0].work += work + 6 * size


@inner
def _find_slopes(basis: Basis, scratch: Scratch, domain: Domain, leaving: int) -> None:
    """By rows or by the free columns, whichever have the fewer entries."""
    n, rows, slopes, free = len(domain.trail), domain.rows, scratch.slopes, domain.trail[domain.tally[0].fixed :]
    size, entries = basis.state[0].size, 0
    for t in range(size):
        slopes[basis.tight[t]] = scratch.by_place[0, t]
        row = rows.lines[basis.tight[t] - n]
        entries += signed(row.end - row.start) * (scratch.by_place[0, t] != 0)
    if entries > basis.state[0].entries + 2 * len(free):
        for j in free:
            slopes[j] = _priced(domain, signed(j), scratch.multipliers)
    else:
        for j in free:
            slopes[j] = 0.0
        for t in range(size + (leaving >= n)):
            i = (basis.tight[t] if t < size else leaving) - n
            multiplier = scratch.multipliers[i]
            for k in range(rows.lines[i].start, rows.lines[i].end if multiplier != 0 else rows.lines[i].start):
                slopes[rows.indices[k]] += multiplier * rows.value[k]
    domain.tally[0].work += min(entries, basis.state[0].entries + 2 * len(free))


@inner
def _list_candidates(basis: Basis, scratch: Scratch, domain: Domain, rise: float) -> int:
    """The resting members that would help the leaving one, but for those past one that could do it all."""
    free, count, furthest, sign = domain.trail[domain.tally[0].fixed :], 0, np.inf, np.sign(rise)
    for turn in range(-basis.state[0].size, len(free)):
        v = signed(free[turn]) if turn >= 0 else signed(basis.tight[~turn])
        member = basis.members[v]
        slope, dual = sign * member.way * scratch.slopes[v], max(member.way * member.dual, 0.0) + scratch.margins[0]
        if (slope > PIVOT) & (dual < furthest * slope):
            fact, candidate = scratch.facts[v], scratch.candidates[count]
            candidate.position, candidate.ratio = v, dual / slope
            candidate.slope = slope * (fact.upper - fact.lower) * fact.scale
            count += candidate.slope > 0
            furthest = candidate.ratio if candidate.slope >= abs(rise) else furthest
    return count


@inner
def _shift_duals(basis: Basis, scratch: Scratch, domain: Domain, step: float) -> None:
    for j in domain.trail[domain.tally[0].fixed :]:
        basis.members[j].dual -= step * scratch.slopes[j]
    for v in basis.tight[: basis.state[0].size]:
        basis.members[v].dual -= step * scratch.slopes[v]


@fast
def _eliminate(line: Floats, share: float, overlaps: Floats, factor: float, column: Floats, size: int) -> None:
    for p in range(size):
        overlaps[p] += share * line[p]
        line[p] -= factor * column[p]


@inner
def _update_inverse(basis: Basis, scratch: Scratch, domain: Domain, entering: int) -> None:
    """Leave in `by_place` how the basic variables move with the entering member, and their rows' overlaps with the
    leaving member's."""
    size, n, columns, lines = basis.state[0].size, len(domain.trail), domain.columns, 0
    against, column, overlaps = scratch.by_place[0], scratch.by_place[1], scratch.by_place[2]
    column[:size] = overlaps[:size] = 0.0
    if entering >= n:
        _add(column, 1.0, basis.inverse[basis.members[entering].place], size)
    else:
        for k in range(columns.lines[entering].start, columns.lines[entering].end):
            v = n + signed(columns.indices[k])
            scratch.by_row[v - n, 0] = columns.value[k]
            if basis.members[v].place >= 0:
                _add(column, -columns.value[k] * scratch.facts[v].scale, basis.inverse[basis.members[v].place], size)
                lines += 1
    for p in range(size):
        column[p] *= abs(column[p]) > NOISE / 100
    for t in range(size):
        if against[t] != 0:
            _eliminate(basis.inverse[t], against[t], overlaps, against[t] / scratch.slopes[entering], column, size)
            lines += 1
    domain.tally[0].work += lines * (size // 4 + 8)


@inner
def _update_weights(basis: Basis, scratch: Scratch, domain: Domain, leaving: int, entering: int) -> bool:
    """Returns whether the inverse is still sound: no tight row may move with the entering member."""
    size, n, columns, by_row = basis.state[0].size, len(domain.trail), domain.columns, scratch.by_row
    pivot, weight = scratch.slopes[entering], (leaving >= n) + _dot(scratch.by_place[0], scratch.by_place[0], size)
    largest, error = 1.0, 0.0
    for p in range(size):
        move, overlap = scratch.by_place[1, p], scratch.by_place[2, p]
        if move != 0 or abs(overlap) > NOISE:
            member, variable = basis.members[basis.basic[p]], columns.lines[basis.basic[p]]
            member.weight = max(member.weight + move / pivot * (move / pivot * weight - 2 * overlap), 1e-3)
            largest = max(largest, abs(move))
            for k in range(variable.start, variable.end):
                by_row[columns.indices[k], 0] += move * columns.value[k]
                by_row[columns.indices[k], 1] += overlap * columns.value[k]
            domain.tally[0].work += 2 * (variable.end - variable.start)
    for i in range(len(by_row)):
        if by_row[i, 0] != 0:
            member, scale = basis.members[n + i], scratch.facts[n + i].scale
            move = by_row[i, 0] * scale / pivot
            member.weight = max(member.weight + move * (move * weight - 2 * by_row[i, 1] * scale), 1.0)
            error = max(error, abs(by_row[i, 0]) * scale * (member.way != 0 and n + i != entering))
        by_row[i, 0] = by_row[i, 1] = 0.0
    basis.members[entering].weight = weight / pivot**2
    return bool(error < DRIFT * largest)


@inner
def _exchange(basis: Basis, scratch: Scratch, n: int, leaving: int, entering: int) -> None:
    """Give the two members their new places. The block grows or shrinks if one is a variable and one an activity."""
    inverse, size, pivot, members = basis.inverse, basis.state[0].size, scratch.slopes[entering], basis.members
    p = signed(members[leaving].place) if leaving < n else size
    t = signed(members[entering].place) if entering >= n else size
    if leaving < n <= entering:
        last = basis.state[0].size = size - 1
        basis.basic[p], basis.tight[t] = basis.basic[last], basis.tight[last]
        members[basis.basic[p]].place, members[basis.tight[t]].place = p, t
        for k in range(size):
            inverse[t, k] = inverse[last, k]
        for k in range(size):
            inverse[k, p] = inverse[k, last]
    members[leaving].place = members[entering].place = -1
    if entering < n:
        basis.basic[p], members[entering].place = entering, p
        for k in range(size):
            inverse[k, p] = -scratch.by_place[0, k] / pivot
    if leaving >= n:
        basis.tight[t], members[leaving].place = leaving, t
        for k in range(size):
            inverse[t, k] = scratch.by_place[1, k] / pivot
    if entering < n <= leaving:
        inverse[size, size], basis.state[0].size = 1 / pivot, size + 1


@inner
def _pivot(basis: Basis, scratch: Scratch, domain: Domain, leaving: int, way: int, passed: int) -> None:
    """Swap the leaving member, which comes to rest facing `way`, with the candidate after those that are `passed`."""
    entering, members = scratch.candidates[passed].position, basis.members
    step = way * max(way * members[entering].dual / scratch.slopes[entering], 0.0)
    _shift_duals(basis, scratch, domain, step)
    _update_inverse(basis, scratch, domain, entering)
    if not _update_weights(basis, scratch, domain, leaving, entering):
        basis.state[0].pivots += 4 * len(basis.members)  # so that a solve which goes the same way again soon stalls
        _empty(basis, len(domain.trail))
        _fit(basis, scratch, domain)
        return
    _exchange(basis, scratch, len(domain.trail), leaving, entering)
    members[entering].way, members[entering].dual, members[leaving].dual = 0, 0.0, step
    _rest(basis, scratch.facts, domain, leaving, way)
    for k in range(passed):
        v = scratch.candidates[k].position
        _rest(basis, scratch.facts, domain, v, -signed(members[v].way))
    _settle(basis, scratch, domain)


@inner
def solve_basis(bases: Bases, domain: Domain, slot: int, until: int, most: int, x: Floats, prices: Floats) -> int:
    """As `solve_tableau`."""
    basis, scratch, tally, n = basis_in(bases, slot), bases.scratch, domain.tally[0], len(domain.trail)
    ceiling = tally.limit + scratch.margins[1] + 1e-13 * abs(tally.limit)
    outcome, step = STALLED, 0.0
    while basis.state[0].pivots < min(most, 10 * len(basis.members)) and basis.state[0].size < len(basis.basic):
        leaving, rise = _choose_leaving(basis, scratch.facts, n)
        if leaving < 0:
            outcome = SOLVED
            break
        if tally.work >= until:
            return PAUSED
        express(basis, scratch, domain, leaving)
        _find_slopes(basis, scratch, domain, leaving)
        count = _list_candidates(basis, scratch, domain, rise)
        passed, length = pass_breakpoints(scratch.candidates, count, abs(rise), ceiling - basis.state[0].objective)
        if passed < 0:
            outcome, step = CUT_OFF, length * np.sign(rise)
            break
        _pivot(basis, scratch, domain, leaving, 1 if rise > 0 else -1, passed)
        basis.state[0].pivots += 1
        tally.work += 4 * (n - tally.fixed) + 4 * len(prices) + 12 * basis.state[0].size + count * passed + 100
    for i in range(len(prices)):
        prices[i] = -basis.members[n + i].dual * scratch.facts[n + i].scale - step * scratch.multipliers[i]
    for j in domain.trail[tally.fixed :]:
        x[j] = basis.members[j].value
    tally.work += 2 * (n - tally.fixed + len(prices)) + 100
    return outcome
