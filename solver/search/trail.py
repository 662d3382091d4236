"""Partial assignments under propagation, with the reason for each value.

Literal `2j + v` says that x[j] = v. Each bound of a row is a *limit*: the weights of its true literals may not sum
past a capacity. A learnt *clause* forbids its literals to be all true.
"""

from typing import NamedTuple

import numpy as np

from solver.kernel import hot, kernel, signed
from solver.problem import Bits, Floats, Indices
from solver.search.arrays import Sparse

SIZE, HEAD, LEVEL, END, WORK = range(5)  # the places in `Trail.counts`
LENGTH, GLUE, NEXT, FIRST = 0, 1, 2, 4  # offsets in a clause; NEXT and NEXT + 1 chain its two watches
NONE = -1  # as a reason: a decision. Reasons from 0 up are limits, and reason r below NONE is the clause at -r.


class Limits(NamedTuple):
    terms: Sparse  # the literals of each limit, heaviest first
    uses: Sparse  # the limits of each literal
    capacity: Floats


class Trail(NamedTuple):
    true: Bits  # for each literal
    literals: Indices  # the true ones, in order; those before `counts[HEAD]` are propagated
    place: Indices  # of each variable in `literals`
    level: Indices
    reason: Indices
    slack: Floats  # of each limit, after the propagated literals
    clauses: Indices  # up to `counts[END]`
    watch: Indices  # for each literal the first clause that watches it, or 0
    counts: Indices


def new_trail(limits: Limits, n: int, clause_room: int) -> Trail:
    literals, place, level, reason = np.zeros((4, n), np.int32)
    clauses, watches = np.zeros(clause_room + 4 * n + 2 * FIRST, np.int32), np.zeros(2 * n, np.int32)
    counts = np.zeros(5, np.int32)
    counts[END] = 2  # so that no clause's reason is NONE, and none is at 0
    return Trail(
        np.zeros(2 * n, np.int8), literals, place, level, reason, limits.capacity.copy(), clauses, watches, counts
    )


@kernel
def limit_terms(rows: Sparse, lower: Floats, upper: Floats) -> tuple[Sparse, Floats]:
    """A limit for each finite bound, in the order of the rows."""
    start, capacity = np.zeros(2 * len(lower) + 1, np.int32), np.empty(2 * len(lower))
    index, value = np.empty(2 * len(rows.indices), np.int32), np.empty(2 * len(rows.indices))
    count = 0
    for i in range(len(lower)):
        for sign, bound in ((1.0, upper[i]), (-1.0, -lower[i])):
            if bound < np.inf:
                end = start[count]
                for k in range(rows.start[i], rows.start[i + 1]):
                    a = sign * rows.value[k]
                    index[end], value[end] = 2 * rows.indices[k] + (a > 0), abs(a)
                    bound -= min(a, 0.0)
                    end += 1
                capacity[count], start[count + 1] = bound, end
                count += 1
    return Sparse(start[: count + 1], index[: start[count]], value[: start[count]]), capacity[:count]


@hot
def assign(trail: Trail, literal: int, reason: int) -> None:
    j = literal >> 1
    trail.true[literal] = 1
    trail.literals[trail.counts[SIZE]] = literal
    trail.place[j], trail.level[j], trail.reason[j] = trail.counts[SIZE], trail.counts[LEVEL], reason
    trail.counts[SIZE] += 1


@hot
def unassign_last(limits: Limits, trail: Trail) -> int:
    trail.counts[SIZE] -= 1
    literal = trail.literals[trail.counts[SIZE]]
    trail.true[literal] = 0
    if trail.counts[SIZE] < trail.counts[HEAD]:
        trail.counts[HEAD] = trail.counts[SIZE]
        for k in range(limits.uses.start[literal], limits.uses.start[literal + 1]):
            trail.slack[limits.uses.indices[k]] += limits.uses.value[k]
    return int(literal)


@hot
def enforce(limits: Limits, trail: Trail, i: int) -> None:
    """Make false each free literal that limit i has no room for."""
    for k in range(limits.terms.start[i], limits.terms.start[i + 1]):
        if limits.terms.value[k] <= trail.slack[i]:
            break
        literal = limits.terms.indices[k]
        trail.counts[WORK] += 2
        if not (trail.true[literal] | trail.true[literal ^ 1]):
            assign(trail, signed(literal ^ 1), i)


@hot
def watch(trail: Trail, clause: int, side: int) -> None:
    literal = trail.clauses[clause + FIRST + side]
    trail.clauses[clause + NEXT + side] = trail.watch[literal]
    trail.watch[literal] = clause


@hot
def _visit_clauses(trail: Trail, literal: int) -> int:
    """Move or fire each watch on a literal that has become true, and return a conflict or NONE."""
    clauses, conflict = trail.clauses, NONE
    clause, trail.watch[literal] = signed(trail.watch[literal]), 0
    while clause:
        first = clause + FIRST
        side = signed(clauses[first] != literal)
        following, other = signed(clauses[clause + NEXT + side]), clauses[first + 1 - side]
        trail.counts[WORK] += 12
        if conflict == NONE and not trail.true[other ^ 1]:
            k, end = first + 2, first + clauses[clause + LENGTH]
            while k < end and trail.true[clauses[k]]:
                k += 1
            trail.counts[WORK] += k - first
            if k < end:
                clauses[first + side], clauses[k] = clauses[k], literal
            elif trail.true[other]:
                conflict = -clause
            else:
                assign(trail, signed(other ^ 1), -clause)
        watch(trail, clause, side)
        clause = following
    return conflict


@hot
def propagate(limits: Limits, trail: Trail, until: int) -> int:
    """Draw all consequences, or some if the work reaches `until`, and return the reason that fails or NONE."""
    uses, conflict = limits.uses, NONE
    while conflict == NONE and trail.counts[HEAD] < trail.counts[SIZE] and trail.counts[WORK] < until:
        literal = signed(trail.literals[trail.counts[HEAD]])
        trail.counts[HEAD] += 1
        trail.counts[WORK] += 20 + 5 * (uses.start[literal + 1] - uses.start[literal])
        for k in range(uses.start[literal], uses.start[literal + 1]):
            i = signed(uses.indices[k])
            trail.slack[i] -= uses.value[k]
            if trail.slack[i] < 0:
                conflict = i if conflict == NONE else conflict
            elif conflict == NONE:
                enforce(limits, trail, i)
        if conflict == NONE:
            conflict = _visit_clauses(trail, literal)
    return conflict


@hot
def causes(limits: Limits, trail: Trail, reason: int, implied: int, out: Indices) -> int:
    """List true literals that are enough for `reason` to force `implied`, or to fail if that is NONE."""
    count = 0
    if reason < NONE:
        for literal in trail.clauses[FIRST - reason : FIRST - reason + trail.clauses[LENGTH - reason]]:
            if literal != implied ^ 1:
                out[count] = literal
                count += 1
        trail.counts[WORK] += 3 * count
        return count
    before = trail.counts[SIZE] if implied == NONE else trail.place[implied >> 1]
    room = limits.capacity[reason]
    for k in range(limits.terms.start[reason], limits.terms.start[reason + 1]):
        literal = limits.terms.indices[k]
        trail.counts[WORK] += 3
        if trail.true[literal] and trail.place[literal >> 1] < before:
            out[count] = literal
            count += 1
            room -= limits.terms.value[k]
        elif literal == implied ^ 1:
            room -= limits.terms.value[k]
        if room < 0:
            break
    return count
