"""A problem in 64-bit integers, on which every deduction is exact.

A row is multiplied by a power of ten and rounded outwards, so that it accepts every point that `solver.check` accepts.
Rows of integers and of short decimals accept no others. The rest are marked `loose`.
"""

import math
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from solver.check import ROUNDING
from solver.kernel import hot, kernel
from solver.pool import Exact
from solver.problem import Floats, Indices, Longs, Problem

Records = NDArray[Any]
Positions = NDArray[np.uint32]  # unsigned, so that indexing by them needs no test for negatives


CAPACITY = 2**61  # the magnitudes in a row, or of the costs, add up to less
NO_BOUND = 2**62
FREE = -1
ONE_ROUNDING = 1.12e-16  # a little above 2**-53, the relative error of one operation
DECIMAL_NOISE = 3e-16  # a product this close to an integer is taken for a decimal that was read and scaled
FORGIVEN = 0.85 * ROUNDING  # of what a proof may overlook in costs that are not integers; the pool has the rest

ROW = np.dtype(
    [
        ("start", "u4"),
        ("end", "u4"),
        ("lower", "i8"),
        ("upper", "i8"),
        ("low", "i8"),  # the least and the greatest activity that the free variables allow
        ("high", "i8"),
        ("taken", "i8"),  # the activity of the variables fixed at 1
        ("largest", "i8"),  # magnitude of a coefficient
        ("scale", "f8"),  # this row is about `scale` times the problem's
        ("loose", "?"),
        ("queued", "?"),
    ],
    align=True,
)
VARIABLE = np.dtype([("cost", "i8"), ("start", "u4"), ("end", "u4"), ("place", "u4"), ("value", "i1")], align=True)


class Matrix(NamedTuple):
    """Rows or columns. The entries of a line run from its `start` to its `end`, in rising order of index."""

    lines: Records
    indices: Positions
    value: Longs


class Grid(NamedTuple):
    """How integer costs stand to real ones: `step * integer cost` is within `error` of `scale * cost`."""

    scale: float
    step: int
    error: float
    forgiven: float  # an improvement, times `scale`, that a proof may overlook

    @property
    def faithful(self) -> bool:
        """Whether a point that is no cheaper in integers is no better."""
        return 2 * self.error <= self.forgiven

    def limit(self, cutoff: Exact) -> int:
        """The greatest integer cost of a point that may be better than `cutoff`."""
        return self._steps(cutoff, self.error - self.forgiven) - 1

    def least(self, bound: Exact) -> int:
        """The least integer cost of a point that costs at least `bound`."""
        return self._steps(bound, -self.error)

    def bound(self, least: int) -> Fraction:
        """The least cost of a point whose integer cost is at least `least`."""
        return (least * self.step - Fraction(self.error)) / Fraction(self.scale)

    def _steps(self, cost: Exact, shift: float) -> int:
        if math.isinf(cost):
            return CAPACITY if cost > 0 else -CAPACITY
        steps = math.ceil((Fraction(cost) * Fraction(self.scale) + Fraction(shift)) / self.step)
        return max(-CAPACITY, min(steps, CAPACITY))


def integer_rows(problem: Problem, largest: float = math.inf) -> Matrix:
    """The rows, with no coefficient much above `largest`."""
    A = problem.A
    rows = Matrix(np.zeros(problem.m, ROW), A.indices.astype(np.uint32), np.empty(len(A.data), np.int64))
    _round_rows(A.indptr, A.data, problem.lower, problem.upper, float(problem.tolerance), largest, rows)
    return rows


def integer_costs(costs: Floats, largest: float = math.inf) -> tuple[Longs, Grid]:
    """The costs, with none above `largest`."""
    integers = np.empty(len(costs), np.int64)
    return integers, Grid(*_round_costs(costs, largest, integers))


def free_variables(n: int) -> Records:
    variables = np.zeros(n, VARIABLE)
    variables["value"] = FREE
    return variables


def columns_of(rows: Matrix, variables: Records) -> Matrix:
    """The entries that `rows` now has, by column."""
    columns = Matrix(variables, np.empty_like(rows.indices), np.empty_like(rows.value))
    _transpose(rows, columns)
    return columns


@hot
def _transpose(rows: Matrix, columns: Matrix) -> None:
    for variable in columns.lines:
        variable.end = 0
    for row in rows.lines:
        for k in range(row.start, row.end):
            columns.lines[rows.indices[k]].end += 1
    total = 0
    for variable in columns.lines:
        variable.start = total
        total += variable.end
        variable.end = variable.start
    for i in range(len(rows.lines)):
        for k in range(rows.lines[i].start, rows.lines[i].end):
            variable = columns.lines[rows.indices[k]]
            columns.indices[variable.end] = i
            columns.value[variable.end] = rows.value[k]
            variable.end += 1


@hot
def measure(row: Any, value: Longs) -> None:
    """Set the row's `low`, `high` and `largest`, taking all its variables to be free."""
    low = high = largest = 0
    for k in range(row.start, row.end):
        low += min(value[k], 0)
        high += max(value[k], 0)
        largest = max(largest, abs(value[k]))
    row.low, row.high, row.largest = low, high, largest


@hot
def common_divisor(a: int, b: int) -> int:
    while b != 0 and a != 1:
        a, b = b, a % b
    return abs(a)


@hot
def _choose_scale(values: Floats, largest: float) -> tuple[float, bool]:
    """The least power of ten that makes integers of `values`, or the greatest that fits; and if they already are."""
    size, top, integers = 0.0, 0.0, True
    for a in values:
        size += abs(a)
        top = max(top, abs(a))
        integers &= a == np.floor(a)
    most = min(0.99 * CAPACITY / size, largest / top, 1e280)
    scale, power = 1.0, 0.0
    while scale > most:
        power -= 1
        scale = 10.0**power
    if not integers:
        for a in values:
            while abs(a * scale - np.rint(a * scale)) > DECIMAL_NOISE * abs(a * scale) and 10 * scale <= most:
                power += 1
                scale = 10.0**power
    return scale, integers


@hot
def _round_costs(costs: Floats, largest: float, rounded: Longs) -> tuple[float, int, float, float]:
    scale, integers = _choose_scale(costs, largest)
    size, error, step = 0.0, 0.0, 0
    for j in range(len(costs)):
        scaled = costs[j] * scale
        rounded[j] = np.rint(scaled)
        size += abs(scaled)
        error += abs(scaled - np.rint(scaled))
        step = common_divisor(step, abs(rounded[j]))
    if step > 1:
        for j in range(len(costs)):
            rounded[j] //= step
    if scale != 1:
        error += ONE_ROUNDING * size
    return scale, max(step, 1), error * (1 + 1e-9), 0.0 if integers else FORGIVEN * size


@hot
def _round_upper(b: float, extra: float, above: float, below: float, low: int, high: int) -> tuple[int, bool]:
    """An integer upper bound on a rounded row, and whether it lets in a point that the check refuses.

    `b` and `extra` are the scaled bound and tolerance. Rounding may have raised the activity, less its allowance,
    by `above`, or lowered it by `below`. Half of `ROUNDING` covers the errors of this function.
    """
    outer = b + (1.5 * ROUNDING * abs(b) + (1 + ROUNDING) * extra + (1 + 1e-9) * above)
    inner = b + (0.5 * ROUNDING * abs(b) + (1 - ROUNDING) * extra - (1 + 1e-9) * below)
    most = int(np.floor(min(max(outer, -CAPACITY), CAPACITY)))
    least = int(np.floor(min(max(inner, -CAPACITY), CAPACITY)))
    return most, least < most and least < high and most >= low


@hot
def _round_rows(
    start: Indices, value: Floats, lower: Floats, upper: Floats, tolerance: float, largest: float, rows: Matrix
) -> None:
    for i in range(len(lower)):
        row = rows.lines[i]
        row.start, row.end = start[i], start[i + 1]
        scale, integers = _choose_scale(value[row.start : row.end], largest)
        row.scale = scale
        for k in range(row.start, row.end):
            rows.value[k] = np.rint(value[k] * scale)
        row.lower, row.upper = -NO_BOUND, NO_BOUND
        measure(row, rows.value)
        for sign in (1, -1):
            b, other = (upper[i], -lower[i]) if sign > 0 else (-lower[i], upper[i])
            if b == np.inf:
                continue
            whole = integers and b == np.floor(b)
            if whole and scale == 1:
                bound, loose = int(min(max(b, -CAPACITY), CAPACITY)), False
            else:
                above = below = 0.0
                for k in range(row.start, row.end):
                    scaled = sign * value[k] * scale
                    allowance, doubt = ROUNDING * abs(scaled), ONE_ROUNDING * abs(scaled)
                    raised = np.rint(scaled) - scaled + allowance
                    if other == np.inf and raised + doubt > 0.25:  # costs only the points that use this coefficient
                        lowered = np.ceil(raised + doubt)
                        rows.value[k] -= sign * int(lowered)
                        raised -= lowered
                    above += max(raised + doubt, 0.0)
                    below += max(doubt - raised, 0.0)
                measure(row, rows.value)
                low, high = (row.low, row.high) if sign > 0 else (-row.high, -row.low)
                extra = 0.0 if whole else tolerance * scale
                bound, loose = _round_upper(b * scale, extra, above, below, low, high)
                loose |= whole
            row.loose |= loose
            if sign > 0:
                row.upper = bound
            else:
                row.lower = -bound


@kernel
def to_floats(
    rows: Matrix, wanted: Indices, variables: Records
) -> tuple[tuple[Floats, Indices, Indices], Floats, Floats, bool]:
    """The `wanted` rows over the free variables: CSR arrays, bounds, and whether no point was gained.

    A row that floats cannot hold, or that never was a row of integers, is scaled to coefficients below 1. The
    check's allowance then covers their rounding.
    """
    renumbered, count, total = np.empty(len(variables), np.int32), 0, 0
    for j in range(len(variables)):
        renumbered[j] = count
        count += variables[j].value == FREE
    for i in wanted:
        total += rows.lines[i].end - rows.lines[i].start
    start, index, value = np.empty(len(wanted) + 1, np.int32), np.empty(total, np.int32), np.empty(total)
    lower, upper, exact = np.empty(len(wanted)), np.empty(len(wanted)), True
    start[0] = end = 0
    for place in range(len(wanted)):
        row, taken, largest = rows.lines[wanted[place]], 0, 0
        for k in range(row.start, row.end):
            j = rows.indices[k]
            if variables[j].value == FREE:
                index[end], value[end] = renumbered[j], rows.value[k]
                largest = max(largest, abs(rows.value[k]))
                end += 1
            else:
                taken += variables[j].value * rows.value[k]
        start[place + 1] = end
        low = row.lower - taken if row.lower > -NO_BOUND else 0
        high = row.upper - taken if row.upper < NO_BOUND else 0
        shrink = 1.0
        if largest > 2**53 or (row.loose and largest > 2**31):
            shrink, exact = 0.5 ** math.frexp(float(largest))[1], False
            row.scale *= shrink
            for k in range(start[place], end):
                value[k] *= shrink
        elif max(abs(low), abs(high)) > 2**53:
            spacing = 2 ** max(math.frexp(float(max(abs(low), abs(high))))[1] - 53, 0)
            low, high, exact = low // spacing * spacing, -(-high // spacing) * spacing, False
        lower[place] = low * shrink if row.lower > -NO_BOUND else -np.inf
        upper[place] = high * shrink if row.upper < NO_BOUND else np.inf
    return (value[:end], index[:end], start), lower, upper, exact


@hot
def empty(row: Any) -> None:
    """Drop a row that always holds."""
    row.end, row.lower, row.upper, row.low, row.high, row.largest = row.start, -NO_BOUND, NO_BOUND, 0, 0, 0
