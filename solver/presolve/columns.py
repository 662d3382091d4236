"""Reductions that use the costs. Each may lose feasible points, but keeps one that is as good as any that it loses."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from solver.check import add_exactly
from solver.kernel import hot, signed
from solver.presolve.integers import FREE, NO_BOUND, Matrix, Records, columns_of
from solver.presolve.overlaps import EFFORT, LEAST_EFFORT
from solver.problem import Floats, Longs

# `helps` and `harms` have a bit, by index modulo 64, for each row that setting the variable eases or strains.
EFFECT = np.dtype([("cost", "f8"), ("helps", "i8"), ("harms", "i8"), ("movable", "?")], align=True)


def fix_by_costs(rows: Matrix, variables: Records, costs: Floats, pinned: NDArray[np.bool_]) -> int:
    """Fix variables that some optimal point does without, never moving a `pinned` one. Returns how many."""
    effects = np.zeros(len(variables), EFFECT)
    effects["cost"], effects["movable"] = costs, ~pinned & (variables["value"] == FREE)
    fixed, logical = _fix_one_sided(rows, variables, effects)
    if logical:
        columns = columns_of(rows, variables)
        fixed += _fix_covered(rows, columns, effects, np.full(len(rows.lines), -1))
        fixed += _fix_dominated(rows, columns, effects, EFFORT * logical + LEAST_EFFORT)
    return fixed


@hot
def _helps(row: Any, a: int) -> bool:
    return bool(row.upper < NO_BOUND if a < 0 else a > 0 and row.lower > -NO_BOUND)


@hot
def _secures(row: Any, a: int) -> bool:
    """Whether the row holds, whatever the others are, once a variable with this coefficient is set."""
    return bool(row.high + min(a, 0) <= row.upper and row.low + max(a, 0) >= row.lower)


@hot
def _is_logical(row: Any) -> bool:
    """Whether two variables might break the row, or one secure it."""
    room = min(row.upper - row.low, row.high - row.lower)
    return bool(room < 2 * row.largest or row.high - row.low - room <= row.largest)


@hot
def _fix(variables: Records, effects: Records, j: int, value: int) -> int:
    variables[j].value, effects[j].movable = value, False
    return 1


@hot
def _fix_one_sided(rows: Matrix, variables: Records, effects: Records) -> tuple[int, int]:
    """Fill in `effects`, and fix each variable that its cost and rows all push one way.

    Returns how many, and the non-zeros of the logical rows.
    """
    fixed = logical = 0
    for i in range(len(rows.lines)):
        row, bit = rows.lines[i], 1 << (i & 63)
        logical += _is_logical(row) * signed(row.end - row.start)
        capped, floored = bit * (row.upper < NO_BOUND), bit * (row.lower > -NO_BOUND)
        for k in range(row.start, row.end):
            effect, positive = effects[rows.indices[k]], signed(rows.value[k] > 0)
            effect.helps |= capped ^ (-positive & (capped ^ floored))
            effect.harms |= floored ^ (-positive & (capped ^ floored))
    for j in range(len(effects)):
        effect = effects[j]
        if effect.movable and effect.helps == 0 and effect.cost >= 0:
            fixed += _fix(variables, effects, j, signed(0))
        elif effect.movable and effect.harms == 0 and effect.cost <= 0:
            fixed += _fix(variables, effects, j, signed(1))
    return fixed, logical


@hot
def _fix_covered(rows: Matrix, columns: Matrix, effects: Records, cheapest: Longs) -> int:
    """Drop a variable if harmless others secure all the rows that it helps, for no more than its cost."""
    for i in range(len(cheapest)):
        for k in range(rows.lines[i].start, rows.lines[i].end):
            effect = effects[rows.indices[k]]
            able = effect.movable and effect.harms == 0 and _secures(rows.lines[i], rows.value[k])
            if able and (cheapest[i] < 0 or effect.cost < effects[cheapest[i]].cost):
                cheapest[i] = rows.indices[k]
    fixed = 0
    for j in range(len(effects)):
        high, low, covered = -effects[j].cost, 0.0, effects[j].movable
        for k in range(columns.lines[j].start, columns.lines[j].end):
            if covered and _helps(rows.lines[columns.indices[k]], columns.value[k]):
                other = cheapest[columns.indices[k]]
                covered = other >= 0 and other != j and effects[other].movable
                high, low = add_exactly(high, low, effects[other].cost)
        if covered and high + low <= 0:
            fixed += _fix(columns.lines, effects, j, signed(0))
    return fixed


@hot
def _replaces(rows: Matrix, columns: Matrix, better: Any, worse: Any, costly: bool) -> bool:
    """Whether one column is as good as another in every row, and both together are impossible or of no use."""
    p, q = signed(better.start), signed(worse.start)
    clash, needless = False, costly
    while p < better.end or q < worse.end:
        i = signed(columns.indices[p]) if p < better.end else len(rows.lines)
        other = signed(columns.indices[q]) if q < worse.end else len(rows.lines)
        a, b = columns.value[p] if i <= other else 0, columns.value[q] if other <= i else 0
        p, q, row = p + (i <= other), q + (other <= i), rows.lines[min(i, other)]
        if _helps(row, b - a):
            return False
        clash |= row.low + max(a, 0) + max(b, 0) > row.upper or row.high + min(a, 0) + min(b, 0) < row.lower
        needless &= not _helps(row, b) or _secures(row, a)
    return clash or needless


@hot
def _fix_dominated(rows: Matrix, columns: Matrix, effects: Records, effort: int) -> int:
    """Drop a variable if one other can always stand in for it. That one is sought in its shortest logical row."""
    fixed = 0
    for j in range(len(effects)):
        worse, effect, start, end = columns.lines[j], effects[j], 0, NO_BOUND
        if not effect.movable or effort < 0:
            continue
        for k in range(worse.start, worse.end):
            row = rows.lines[columns.indices[k]]
            shared = effect.helps == 0 or _helps(row, columns.value[k])
            if shared and _is_logical(row) and row.end - row.start < end - start:
                start, end = signed(row.start), signed(row.end)
        for k in range(start, end if end < NO_BOUND else 0):
            rival, better = effects[rows.indices[k]], columns.lines[rows.indices[k]]
            effort -= 1
            if effect.helps & ~rival.helps or rival.harms & ~effect.harms or rival.cost > effect.cost:
                continue
            effort -= 4
            if rival.movable and rows.indices[k] != j and _replaces(rows, columns, better, worse, effect.cost >= 0):
                fixed += _fix(columns.lines, effects, j, signed(0))
                break
    return fixed
