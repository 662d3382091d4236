"""The variables fixed at a node of the tree, and all that the rows then force, in exact integers."""

from typing import NamedTuple

import numpy as np

from solver.kernel import hot, signed
from solver.presolve.integers import CAPACITY, FREE, Matrix, Positions, Records
from solver.problem import Bits, Floats

TALLY = np.dtype(
    [
        ("fixed", "i8"),  # how many variables are
        ("spent", "i8"),  # the cost of those fixed at 1
        ("least", "i8"),  # `spent` and all the negative costs that are free
        ("limit", "i8"),  # only a point that costs at most this is wanted
        ("queued", "i8"),
        ("work", "i8"),
    ]
)


class Domain(NamedTuple):
    rows: Matrix
    columns: Matrix
    trail: Positions  # the fixed variables in the order of fixing, then the free ones; each is at its `place`
    queue: Positions  # rows that may force a variable or be broken
    tally: Records  # of one


def new_domain(rows: Matrix, columns: Matrix) -> Domain:
    domain = Domain(
        rows, columns, np.empty(len(columns.lines), np.uint32), np.empty(len(rows.lines), np.uint32), np.zeros(1, TALLY)
    )
    _open(domain)
    return domain


@hot
def _open(domain: Domain) -> None:
    """Free every variable, queue every row, and want any point."""
    tally = domain.tally[0]
    for j in range(len(domain.trail)):
        variable = domain.columns.lines[j]
        domain.trail[j] = variable.place = j
        tally.least += min(variable.cost, 0)
        tally.limit += max(variable.cost, 0)
    for i in range(len(domain.queue)):
        domain.queue[i] = i
        domain.rows.lines[i].queued = True
    tally.queued = len(domain.queue)


@hot
def fix(domain: Domain, j: int, value: int) -> None:
    """Fix a free variable, keeping true the tally and each row's `low`, `high` and `taken`."""
    columns, tally = domain.columns, domain.tally[0]
    variable, other = columns.lines[j], domain.trail[tally.fixed]
    domain.trail[variable.place], columns.lines[other].place = other, variable.place
    domain.trail[tally.fixed], variable.place = j, tally.fixed
    variable.value = value
    sign = 2 * value - 1
    tally.fixed += 1
    tally.spent += value * variable.cost
    tally.least += max(sign * variable.cost, 0)
    tally.work += 10 + 3 * (variable.end - variable.start)
    for k in range(variable.start, variable.end):
        row, shift = domain.rows.lines[columns.indices[k]], sign * columns.value[k]
        row.taken += value * shift
        row.low += max(shift, 0)
        row.high += min(shift, 0)
        room = row.upper - row.low if shift > 0 else row.high - row.lower
        if room < row.largest and room < row.high - row.low and not row.queued:
            row.queued = True
            domain.queue[tally.queued] = columns.indices[k]
            tally.queued += 1


@hot
def fix_all(domain: Domain, values: Bits) -> None:
    """Fix the variables that `values` has not FREE. All of them must be free."""
    for j in range(len(values)):
        if values[j] != FREE:
            fix(domain, j, signed(values[j]))


@hot
def undo(domain: Domain, fixed: int) -> None:
    """Go back to when `fixed` variables were fixed and the queue was empty."""
    columns, tally = domain.columns, domain.tally[0]
    for place in range(tally.queued):
        domain.rows.lines[domain.queue[place]].queued = False
    for place in range(fixed, tally.fixed):
        variable = columns.lines[domain.trail[place]]
        value, sign = variable.value, 2 * variable.value - 1
        variable.value = FREE
        tally.spent -= value * variable.cost
        tally.least -= max(sign * variable.cost, 0)
        for k in range(variable.start, variable.end):
            row, shift = domain.rows.lines[columns.indices[k]], sign * columns.value[k]
            row.taken -= value * shift
            row.low -= max(shift, 0)
            row.high -= min(shift, 0)
    tally.fixed, tally.queued = fixed, 0


@hot
def propagate(domain: Domain, until: int) -> bool:
    """Fix what the queued rows force, and say whether a wanted point may still exist.

    Rows stay queued if the work reaches `until`: a long row may be read again after each link of a chain.
    """
    rows, tally = domain.rows, domain.tally[0]
    while tally.queued > 0 and tally.least <= tally.limit and tally.work < until:
        tally.queued -= 1
        row = rows.lines[domain.queue[tally.queued]]
        row.queued = False
        up, down = row.upper - row.low, row.high - row.lower
        room = min(up, down)
        if room < 0:
            return False
        if room < min(row.largest, row.high - row.low):
            tally.work += row.end - row.start
            for k in range(row.start, row.end):
                a = rows.value[k]
                if abs(a) > room and domain.columns.lines[rows.indices[k]].value == FREE:
                    fix(domain, signed(rows.indices[k]), signed((a > 0) == (up > down)))
    return bool(tally.least <= tally.limit)


@hot
def bound_and_fix(domain: Domain, prices: Floats, reduced: Floats) -> int:
    """A lower bound on the cost of this node's points, true whatever the `prices`.

    It is the Lagrangian bound less the most that rounding can have added. Unless that closes the node, variables
    whose reduced cost would pass the limit are then fixed. `reduced` is working space.
    """
    columns, tally, n = domain.columns, domain.tally[0], len(domain.trail)
    total = size = 0.0
    for i in range(len(prices)):
        if prices[i] != 0:
            row = domain.rows.lines[i]
            left = (min(row.upper, row.high) if prices[i] > 0 else max(row.lower, row.low)) - row.taken
            total -= prices[i] * left
            size += abs(prices[i]) * (abs(float(left)) + (row.high - row.low))
    for place in range(tally.fixed, n):
        variable = columns.lines[domain.trail[place]]
        cost = float(variable.cost)
        size += abs(cost)
        for k in range(variable.start, variable.end):
            cost += prices[columns.indices[k]] * columns.value[k]
        reduced[domain.trail[place]] = cost
        total += min(cost, 0.0)
        tally.work += 4 + variable.end - variable.start
    total -= 2.3e-16 * (len(prices) + n + 4) * size  # twice the worst error of sums so long
    if not total > -CAPACITY:  # or not a number
        return int(tally.least)
    least = max(tally.least, tally.spent + int(np.ceil(min(total, CAPACITY))))
    if least <= tally.limit:
        allowed = float(tally.limit - tally.spent)
        room = allowed - total + 4e-16 * (abs(allowed) + abs(total))
        for place in range(tally.fixed, n):
            j = signed(domain.trail[place])
            if abs(reduced[j]) > room:
                fix(domain, j, signed(reduced[j] < 0))
    return int(least)
