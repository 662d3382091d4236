"""Reductions on rows. Each keeps exactly the points that the rows had, given the variables that it fixes."""

from typing import Any

import numpy as np

from solver.kernel import hot, signed
from solver.presolve.integers import FREE, NO_BOUND, Matrix, Records, common_divisor, empty, measure
from solver.problem import Longs

INFEASIBLE = -1
LARGE = 1_000  # a smaller coefficient does no harm
MOST_UNITS = 64  # in a coefficient; any that is smaller than one of them counts as a remainder


@hot
def _drop_fixed(row: Any, rows: Matrix, variables: Records) -> None:
    end, taken = signed(row.start), 0
    for k in range(row.start, row.end):
        value = variables[rows.indices[k]].value
        if value == FREE and rows.value[k] != 0:
            rows.indices[end], rows.value[end] = rows.indices[k], rows.value[k]
            end += 1
        else:
            taken += value * rows.value[k]
    row.end = end
    row.lower -= taken if row.lower > -NO_BOUND else 0
    row.upper -= taken if row.upper < NO_BOUND else 0


@hot
def _fix_forced(row: Any, rows: Matrix, variables: Records) -> int:
    """Fix each variable that would break a bound alone."""
    up, down, count = row.upper - row.low, row.high - row.lower, 0
    if min(up, down) < row.largest:
        for k in range(row.start, row.end):
            if abs(rows.value[k]) > min(up, down):
                variables[rows.indices[k]].value = (rows.value[k] > 0) == (up > down)
                count += 1
    return count


@hot
def _fix_by_remainder(row: Any, rows: Matrix, variables: Records) -> int:
    """In an equality, fix a variable whose coefficient alone lacks a divisor of all the others."""
    whole, without, odd = 0, 0, -1  # the divisor of all so far, and of all but the last that changed it
    for k in range(row.start, row.end):
        a = abs(rows.value[k])
        if whole == 0 or a % whole != 0:
            without, odd = whole, signed(k)
            whole = common_divisor(whole, a)
        else:
            without = common_divisor(without, a)
        if without == 1:
            return 0
    if without == 0:
        return 0
    variables[rows.indices[odd]].value = row.upper % without != 0
    if row.upper % without != 0 and (row.upper - rows.value[odd]) % without != 0:
        return INFEASIBLE
    return 1


@hot
def _divide(row: Any, value: Longs) -> bool:
    divisor = 0
    for k in range(row.start, row.end):
        divisor = common_divisor(divisor, abs(value[k]))
    if divisor <= 1:
        return False
    for k in range(row.start, row.end):
        value[k] //= divisor
    row.lower = -(-row.lower // divisor) if row.lower > -NO_BOUND else -NO_BOUND
    row.upper = row.upper // divisor if row.upper < NO_BOUND else NO_BOUND
    row.scale /= divisor
    measure(row, value)
    return True


@hot
def _room(row: Any) -> int:
    """How far the activity of a row may go from its safest value, or from its least if it has two bounds."""
    return int(row.upper - row.low if row.upper < NO_BOUND else row.high - row.lower)


@hot
def _set_room(row: Any, room: int) -> None:
    if row.lower == row.upper:
        row.lower = row.upper = row.low + room
    elif row.upper < NO_BOUND:
        row.upper = row.low + room
    else:
        row.lower = row.high - room


@hot
def _tighten(row: Any, value: Longs) -> bool:
    """Shrink the coefficients of a row with one bound, in which no variable is forced.

    A coefficient is cut to the most by which the row can be broken, and if no two variables can strain the row
    together, all are cut to 1.
    """
    room = _room(row)
    excess = row.high - row.low - room
    smallest = second = row.largest
    for k in range(row.start, row.end):
        second = min(second, max(smallest, abs(value[k])))
        smallest = min(smallest, abs(value[k]))
    clique = smallest + second > room
    most = 1 if clique else excess
    if row.largest <= most:
        return False
    for k in range(row.start, row.end):
        value[k] = max(-most, min(value[k], most))
    row.scale /= room if clique else 1
    measure(row, value)
    _set_room(row, 1 if clique else row.high - row.low - excess)
    return True


@hot
def _shrink_unit(row: Any, value: Longs) -> bool:
    """In an equality or a row with one bound, all near multiples of a large unit, use a smaller unit.

    The row compares the count of units first, and the remainders only on a tie. Any unit will do that the remainders
    cannot make up for.
    """
    unit = row.largest
    for k in range(row.start, row.end):
        if abs(value[k]) >= row.largest // MOST_UNITS:
            unit = min(unit, abs(value[k]))
    over = under = extreme = small = 0
    for k in range(row.start, row.end):
        remainder = (abs(value[k]) + unit // 2) % unit - unit // 2
        over, under, extreme = over + max(remainder, 0), under + min(remainder, 0), max(extreme, abs(remainder))
        small += remainder if remainder == abs(value[k]) else 0
        if over - under >= unit // 4:
            return False
    units = (_room(row) + unit // 2) // unit
    spare = min(max(_room(row) - units * unit, under - 1), over + 1)
    short = min(over, small + extreme * min(max(units - 1, 0), over // max(extreme, 1) + 1))  # with a unit too few
    smaller = max(short - spare + 1, spare - under + 1, extreme + 1)
    for k in range(row.start, row.end):
        count = (abs(value[k]) + unit // 2) // unit
        value[k] -= np.sign(value[k]) * count * (unit - smaller)
    row.scale *= smaller / unit
    measure(row, value)
    _set_room(row, units * smaller + spare)
    return True


@hot
def simplify_rows(rows: Matrix, variables: Records, backwards: bool) -> int:
    """Simplify each row, emptying those that always hold. Returns how many variables it fixed, or INFEASIBLE."""
    fixed, m = 0, len(rows.lines)
    for turn in range(m):
        row = rows.lines[m - 1 - turn if backwards else turn]
        for _ in range(8):  # nearly always one or two; a limit keeps the time linear
            _drop_fixed(row, rows, variables)
            measure(row, rows.value)
            if row.lower > min(row.high, row.upper) or row.upper < row.low:
                return INFEASIBLE
            row.lower = -NO_BOUND if row.lower <= row.low else row.lower
            row.upper = NO_BOUND if row.upper >= row.high else row.upper
            bounds = (row.lower > -NO_BOUND) + (row.upper < NO_BOUND)
            if bounds == 0:
                empty(row)
                break
            count = _fix_forced(row, rows, variables)
            if count == 0 and row.largest > 1:
                if _divide(row, rows.value) or (bounds == 1 and _tighten(row, rows.value)):
                    continue
                if (bounds == 1 or row.lower == row.upper) and row.largest >= LARGE and _shrink_unit(row, rows.value):
                    continue
                if row.lower == row.upper:
                    count = _fix_by_remainder(row, rows, variables)
            if count == INFEASIBLE:
                return INFEASIBLE
            if count == 0:
                break
            fixed += count
    return fixed
