"""Fix-and-propagate dives in the guide's order, which learn a clause from each dead end.

This finds feasible points where rows are so tight that no walk does. Once there is an incumbent, the objective is
one more limit and the dives lean towards the incumbent's values.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from solver.kernel import hot, signed
from solver.problem import Bits, Floats, Indices, Problem
from solver.search.arrays import Sparse, cost_grain, loose_bounds, sparse
from solver.search.commons import Commons
from solver.search.trail import (
    END,
    FIRST,
    GLUE,
    HEAD,
    LENGTH,
    LEVEL,
    NONE,
    SIZE,
    WORK,
    Limits,
    Trail,
    assign,
    causes,
    enforce,
    limit_terms,
    new_trail,
    propagate,
    unassign_last,
    watch,
)

PAUSED, RESTART, FOUND, EXHAUSTED = range(4)
STRIDE = 500_000
CONFLICTS = 60  # between restarts
CLAUSE_ROOM = 400_000
DECAY = 0.95


class Order(NamedTuple):
    """Which variable to fix next and to what, with scratch for learning."""

    activity: Floats  # a tournament tree: the second half holds each variable's, and 0 for most that are fixed
    heat: Floats  # of each variable; the last is what a conflict adds
    phase: Bits
    seen: Bits
    causes: Indices
    learnt: Indices
    conflicts: Indices  # one element: those left before a restart


def dives(commons: Commons, rng: np.random.Generator) -> Iterator[int]:
    problem, n = commons.problem, commons.problem.n
    limits, grain = _limits(problem), cost_grain(problem)
    least = float(np.minimum(problem.c, 0).sum())
    trail, order = new_trail(limits, n, CLAUSE_ROOM), _new_order(n)
    yield 30 * problem.A.nnz
    restarts, fresh_at = 0, 0
    while True:
        if restarts == fresh_at:
            scores = commons.belief.guide.scores
            sureness = np.abs(scores) * rng.lognormal(0, 0.2, n) + 1e-6 * rng.random(n)
            order.heat[:], order.phase[:] = np.append(sureness / sureness.max(), 1.0), scores > 0
            fresh_at = 2 * restarts + 2
        if commons.incumbent is not None:
            order.phase[:] = commons.incumbent
        capacity = min(commons.cost - grain - least, limits.capacity[-1])
        outcome = _restart(limits, trail, order, capacity)
        order.conflicts[0] = CONFLICTS
        while outcome == PAUSED:
            outcome = _dive(limits, trail, order)
            work, trail.counts[WORK] = int(trail.counts[WORK]), 0
            yield work + 20_000
        if outcome == EXHAUSTED or (outcome == FOUND and not commons.offer(trail.true[1::2].copy())):
            return
        _backjump(limits, trail, order, 0)
        restarts += 1


def _new_order(n: int) -> Order:
    phase, seen = np.zeros((2, n), np.int8)
    listed, learnt = np.zeros((2, n + 1), np.int32)
    return Order(
        np.zeros(2 << (n - 1).bit_length()), np.ones(n + 1), phase, seen, listed, learnt, np.zeros(1, np.int32)
    )


def _limits(problem: Problem) -> Limits:
    """The rows' limits, and last the objective's."""
    lower, upper, _ = loose_bounds(problem)
    A, costed = problem.A, np.flatnonzero(problem.c).astype(np.int32)
    start = np.append(A.indptr, A.nnz + len(costed)).astype(np.int32)
    rows = Sparse(start, np.append(A.indices, costed).astype(np.int32), np.append(A.data, problem.c[costed]))
    terms, capacity = limit_terms(rows, np.append(lower, -np.inf), np.append(upper, np.maximum(problem.c, 0).sum() + 1))
    uses = csr_array((terms.value, terms.indices, terms.start), shape=(len(capacity), 2 * problem.n)).tocsc()
    owner = np.repeat(np.arange(len(capacity)), np.diff(terms.start))
    if (np.diff(terms.value) > 0)[np.diff(owner) == 0].any():
        heaviest = np.lexsort((-terms.value, owner))
        terms = Sparse(terms.start, terms.indices[heaviest], terms.value[heaviest])
    return Limits(terms, sparse(uses), capacity)


@hot
def _rank(order: Order, j: int, activity: float) -> None:
    node = len(order.activity) // 2 + j
    order.activity[node] = activity
    while node > 1:
        highest = max(order.activity[node], order.activity[node ^ 1])
        node >>= 1
        if order.activity[node] == highest:
            break
        order.activity[node] = highest


@hot
def _most_active_free(trail: Trail, order: Order) -> int:
    leaves = len(order.activity) // 2
    while True:
        node = 1
        while node < leaves:
            node = 2 * node + (order.activity[2 * node + 1] > order.activity[2 * node])
        j = node - leaves
        trail.counts[WORK] += 60
        if not (trail.true[2 * j] | trail.true[2 * j + 1]):
            return j
        _rank(order, j, 0.0)


@hot
def _backjump(limits: Limits, trail: Trail, order: Order, level: int) -> None:
    while trail.counts[SIZE] and trail.level[trail.literals[trail.counts[SIZE] - 1] >> 1] > level:
        literal = unassign_last(limits, trail)
        order.phase[literal >> 1] = literal & 1
        _rank(order, literal >> 1, order.heat[literal >> 1] + 1e-300)
    trail.counts[LEVEL] = level


@hot
def _forget(trail: Trail) -> None:
    """Keep the clauses that span few levels, in at most half the room, and watch them anew."""
    clauses, clause, end = trail.clauses, 2, 2
    trail.watch[:] = 0
    while clause < trail.counts[END]:
        size = FIRST + clauses[clause + LENGTH]
        if (clauses[clause + GLUE] <= 6 or clause > 0.85 * trail.counts[END]) and end + size < CLAUSE_ROOM // 2:
            for k in range(size):
                clauses[end + k] = clauses[clause + k]
            watch(trail, end, 0)
            watch(trail, end, 1)
            end += size
        clause += size
    trail.counts[END] = end


@hot
def _restart(limits: Limits, trail: Trail, order: Order, capacity: float) -> int:
    """Tighten the objective's limit, at the root."""
    if trail.counts[END] > CLAUSE_ROOM:
        _forget(trail)
    scale = 1 / order.heat[-1]
    for j in range(len(order.heat)):
        order.heat[j] *= scale
    for j in range(len(order.phase)):
        _rank(order, j, order.heat[j] + 1e-300)
    trail.counts[WORK] += 6 * len(order.phase) + len(trail.slack)
    trail.slack[-1] += capacity - limits.capacity[-1]
    limits.capacity[-1] = capacity
    for i in range(len(trail.slack)):
        if trail.slack[i] < 0:
            return EXHAUSTED
        enforce(limits, trail, i)
    return PAUSED


@hot
def _learn(limits: Limits, trail: Trail, order: Order, conflict: int) -> None:
    """Resolve back to the first unique implication point, store the clause, jump back and apply it."""
    size, open_causes, implied, place = 1, 0, NONE, trail.counts[SIZE]
    while implied == NONE or open_causes:
        reason = conflict if implied == NONE else signed(trail.reason[implied >> 1])
        for literal in order.causes[: causes(limits, trail, reason, implied, order.causes)]:
            j = literal >> 1
            if not order.seen[j] and trail.level[j] > 0:
                order.seen[j] = 1
                order.heat[j] += order.heat[-1]
                if trail.level[j] == trail.counts[LEVEL]:
                    open_causes += 1
                else:
                    order.learnt[size] = literal
                    size += 1
        if not open_causes:  # slacks past 2**53 drift, and a limit may be found broken some levels too late
            order.seen[trail.literals[place - 1] >> 1] = 1
        place -= 1
        while place > 0 and not order.seen[trail.literals[place] >> 1]:
            place -= 1
        implied = signed(trail.literals[place])
        order.seen[implied >> 1] = 0
        open_causes = max(open_causes - 1, 0)
    order.learnt[0] = implied
    order.heat[-1] /= DECAY
    clause, level, levels = signed(trail.counts[END]), 0, 0
    for k in range(1, size):
        j = order.learnt[k] >> 1
        order.seen[j] = 0
        _rank(order, signed(j), order.heat[j] + 1e-300)
        levels |= 1 << (trail.level[j] % 61)
        if trail.level[j] > level:
            level = signed(trail.level[j])
            order.learnt[1], order.learnt[k] = order.learnt[k], order.learnt[1]
    _backjump(limits, trail, order, level)
    if size > 1:
        trail.clauses[clause + LENGTH], trail.clauses[clause + GLUE] = size, 1
        while levels:
            levels &= levels - 1
            trail.clauses[clause + GLUE] += 1
        for k in range(size):
            trail.clauses[clause + FIRST + k] = order.learnt[k]
        watch(trail, clause, 0)
        watch(trail, clause, 1)
        trail.counts[END] += FIRST + size
    trail.counts[WORK] += 20 * size
    assign(trail, implied ^ 1, -clause if size > 1 else NONE)


@hot
def _dive(limits: Limits, trail: Trail, order: Order) -> int:
    """Go on for a stride, and say why it ended."""
    while trail.counts[WORK] < STRIDE:
        conflict = propagate(limits, trail, STRIDE)
        if conflict != NONE:
            if trail.counts[LEVEL] == 0 or trail.counts[END] + FIRST + len(order.phase) > len(trail.clauses):
                return EXHAUSTED if trail.counts[LEVEL] == 0 else RESTART
            _learn(limits, trail, order, conflict)
            order.conflicts[0] -= 1
        elif trail.counts[HEAD] < trail.counts[SIZE]:
            break
        elif trail.counts[SIZE] == len(order.phase):
            return FOUND
        elif order.conflicts[0] <= 0:
            return RESTART
        else:
            j = _most_active_free(trail, order)
            trail.counts[LEVEL] += 1
            assign(trail, 2 * j + order.phase[j], NONE)
    return PAUSED
