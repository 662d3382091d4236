"""A bounded dual simplex on dense tableaux, one for each open node of the tree.

A child's tableau is its parent's without the fixed columns and the rows that can no longer bind, so it shrinks with
depth, and no basis is ever factorised. Nothing here is trusted: it only suggests prices and a point.

A tableau is stored by columns. Column 0 has the values of the basic members, and row 0 is the objective. Any other
column says how they all change as one nonbasic member moves away from the bound where it rests.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from solver.exact.domain import Domain
from solver.kernel import hot, inner
from solver.presolve.integers import FREE, NO_BOUND, Records
from solver.problem import Floats

LANE = 4  # columns are padded to a multiple of this
MOST_CELLS = 2**20  # in a tableau: a pivot then takes about a millisecond
CELL_BUDGET = 2**23  # for all of them
MOST_SLOTS = 64
MOST_FLIPS = 100  # in one ratio test, each of which takes a pass over the candidates
TOLERANCE = 1e-9  # on rows of unit norm
PERTURBATION = 0.01  # spread over the costs, which are integers, to break ties

SOLVED, CUT_OFF, STALLED, PAUSED = range(4)

# A member is a variable, labelled by its index, or the activity of row i, labelled ~i.
MEMBER = np.dtype([("label", "i4"), ("way", "i4"), ("lower", "f8"), ("upper", "f8")])
SHAPE = np.dtype([("height", "i8"), ("width", "i8"), ("stride", "i8"), ("pivots", "i8")])
CANDIDATE = np.dtype([("position", "i8"), ("ratio", "f8"), ("slope", "f8")])


class Tableaux(NamedTuple):
    """The first four have a line for each slot. Members are in the positions of their rows and columns, from 1."""

    cells: Floats
    basic: Records
    resting: Records  # `way` is 1 at the lower bound and -1 at the upper
    shapes: Records
    candidates: Records
    norms: Floats  # of the rows of the problem


def new_tableaux(domain: Domain, most_slots: int = MOST_SLOTS) -> Tableaux:
    """Room for the tableaux, with the root's in slot 0."""
    m, n = len(domain.queue), len(domain.trail)
    size = (m + LANE) * (n + 1)
    slots = min(n + 2, most_slots, CELL_BUDGET // size)
    tableaux = Tableaux(
        np.empty((slots, size)),
        np.empty((slots, m + 1), MEMBER),
        np.empty((slots, n + 1), MEMBER),
        np.empty(slots, SHAPE),
        np.empty(max(m, n) + 1, CANDIDATE),
        np.empty(m),
    )
    if slots:
        _fill_root(tableaux, domain)
    return tableaux


@intrinsic  # type: ignore[untyped-decorator]
def _add_lane(typing: Any, cells: Any, target: Any, source: Any, factor: Any) -> Any:
    """`cells[target:][:LANE] += factor * cells[source:][:LANE]`. The compiler's vector loops suit only long ones."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        lane = ir.VectorType(ir.DoubleType(), LANE)
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        to, of = (builder.bitcast(builder.gep(data, [at]), lane.as_pointer()) for at in arguments[1:3])
        factors = lane(ir.Undefined)
        for k in range(LANE):
            factors = builder.insert_element(factors, arguments[3], ir.IntType(32)(k))
        scaled = builder.fmul(factors, builder.load(of, align=8), flags=["contract"])
        builder.store(builder.fadd(builder.load(to, align=8), scaled, flags=["contract"]), to, align=8)

    return types.none(cells, types.int64, types.int64, types.float64), generate


@inner
def _add_column(cells: Floats, stride: int, target: int, source: int, factor: float) -> None:
    for i in range(0, stride, LANE):
        _add_lane(cells, target * stride + i, source * stride + i, factor)


@inner
def perturbation(j: int, n: int) -> float:
    return PERTURBATION / n * (0.5 + (j * 40503 & 0xFFFF) / 0x20000)


@hot
def _fill_root(tableaux: Tableaux, domain: Domain) -> None:
    """Make every row basic, and rest each variable at its cheaper bound."""
    rows, columns, m, n = domain.rows, domain.columns, len(domain.queue), len(domain.trail)
    cells, shape, stride = tableaux.cells[0], tableaux.shapes[0], (m + LANE) & -LANE
    shape.height, shape.width, shape.stride, shape.pivots = m + 1, n + 1, stride, 0
    for k in range(stride * (n + 1)):
        cells[k] = 0.0
    for i in range(m):
        row, member, squares = rows.lines[i], tableaux.basic[0, i + 1], 0.0
        for k in range(row.start, row.end):
            squares += float(rows.value[k]) * rows.value[k]
        norm = tableaux.norms[i] = np.sqrt(max(squares, 1.0))
        member.label = ~i
        member.lower = row.lower / norm if row.lower > -NO_BOUND else -np.inf
        member.upper = row.upper / norm if row.upper < NO_BOUND else np.inf
    for j in range(n):
        variable, member = columns.lines[j], tableaux.resting[0, j + 1]
        member.label, member.way, member.lower, member.upper = j, 1 if variable.cost >= 0 else -1, 0.0, 1.0
        cells[(j + 1) * stride] = abs(variable.cost)
        for k in range(variable.start, variable.end):
            i = columns.indices[k]
            cells[(j + 1) * stride + i + 1] = member.way * columns.value[k] / tableaux.norms[i]
        if member.way < 0:
            _add_column(cells, stride, 0, j + 1, -1.0)
        cells[(j + 1) * stride] += perturbation(j, n)


@inner
def inherit_tableau(tableaux: Tableaux, domain: Domain, parent: int, slot: int) -> None:
    """Make this node's tableau in `slot` from that of an ancestor, which may be in the same slot."""
    old, new, kept = tableaux.cells[parent], tableaux.cells[slot], tableaux.candidates
    before, shape = tableaux.shapes[parent], tableaux.shapes[slot]
    kept[0].position, height = 0, 1
    for i in range(1, before.height):
        label = tableaux.basic[parent, i].label
        if label < 0:
            row = domain.rows.lines[~label]
            if row.lower <= row.low and row.high <= row.upper:
                continue
        tableaux.basic[slot, height] = tableaux.basic[parent, i]
        if label >= 0 and domain.columns.lines[label].value != FREE:
            member = tableaux.basic[slot, height]
            member.lower = member.upper = domain.columns.lines[label].value
        kept[height].position = i
        height += 1
    stride, width = (height + LANE - 1) & -LANE, 0
    for j in range(before.width):
        member, source = tableaux.resting[parent, j], j * before.stride
        if j > 0 and member.label >= 0 and domain.columns.lines[member.label].value != FREE:
            moved = member.way * (domain.columns.lines[member.label].value - _rest(member))
            if moved != 0:
                for i in range(height):
                    new[i] += moved * old[np.uint64(source + kept[i].position)]
            continue
        for i in range(height):
            new[np.uint64(width * stride + i)] = old[np.uint64(source + kept[i].position)]
        for i in range(height, stride):
            new[np.uint64(width * stride + i)] = 0.0
        tableaux.resting[slot, width] = member
        width += 1
    shape.height, shape.width, shape.stride, shape.pivots = height, width, stride, 0
    domain.tally[0].work += width * (stride + 8)


@inner
def _rest(member: Any) -> float:
    return float(member.lower if member.way > 0 else member.upper)


@inner
def _choose_leaving(cells: Floats, basic: Records, shape: Any) -> tuple[int, float]:
    """The row furthest outside its bounds for its norm (0 if none is), and how far it must rise."""
    chosen, rise, best = 0, 0.0, 0.0
    for i in range(1, shape.height):
        need = min(max(cells[i], basic[i].lower), basic[i].upper) - cells[i]
        if abs(need) > TOLERANCE and need * need > best:
            squares, enough = 1.0, need * need / best
            for j in range(1, shape.width):
                squares += cells[np.uint64(j * shape.stride + i)] ** 2
                if squares >= enough:
                    break
            if squares < enough:
                chosen, rise, best = i, need, need * need / squares
    return chosen, rise


@inner
def pass_breakpoints(candidates: Records, count: int, need: float, room: float) -> tuple[int, float]:
    """How many candidates the dual step passes, and its length. Those come first, and then the one to enter.

    It is -1 instead, if the step can raise the objective by more than `room`.
    """
    step, passed = 0.0, 0
    while True:
        first, ratio = passed, np.inf
        for k in range(passed, count):
            if candidates[k].ratio < ratio:
                first, ratio = k, candidates[k].ratio
        if not (ratio - step) * need < room:
            return -1, min(ratio, step + (2 * max(room, 0.0) + 1) / need)
        room -= (ratio - step) * need
        need -= candidates[first].slope
        step, position = ratio, candidates[first].position
        candidates[first] = candidates[passed]
        candidates[passed].position = position
        if need <= TOLERANCE or passed == MOST_FLIPS:
            return passed, step
        passed += 1


@inner
def _ratio_test(
    cells: Floats, resting: Records, shape: Any, candidates: Records, r: int, rise: float, room: float
) -> tuple[int, float]:
    """The column to enter for row `r` and the dual step, flipping the members passed on the way.

    The column is 0, and nothing is flipped, if a step can raise the objective by more than `room`.
    """
    stride, count, sign = shape.stride, 0, np.sign(rise)
    for j in range(1, shape.width):
        slope, span = sign * cells[np.uint64(j * stride + r)], resting[j].upper - resting[j].lower
        candidate = candidates[np.uint64(count)]
        candidate.position, candidate.slope = j, slope * span
        candidate.ratio = (max(cells[np.uint64(j * stride)], 0.0) + TOLERANCE) / slope
        count += (slope > TOLERANCE) & (span > 0)
    passed, step = pass_breakpoints(candidates, count, abs(rise), room)
    if passed < 0:
        return 0, step
    for k in range(passed):
        j = candidates[k].position
        _add_column(cells, stride, 0, j, resting[j].upper - resting[j].lower)
        _add_column(cells, stride, j, j, -2.0)
        resting[j].way = -resting[j].way
    return candidates[passed].position, step


@inner
def _pivot(cells: Floats, leaving: Any, entering: Any, shape: Any, r: int, q: int, way: int) -> int:
    """Swap the member of row `r`, which comes to rest facing `way`, with that of column `q`. Returns the work."""
    stride, inverse, work = shape.stride, 1 / cells[q * shape.stride + r], 0
    move = ((leaving.lower if way > 0 else leaving.upper) - cells[r]) * inverse
    _add_column(cells, stride, 0, q, move)
    cells[r] = _rest(entering) + entering.way * move
    for j in range(1, shape.width):
        at = np.uint64(j * stride + r)
        factor = -cells[at] * inverse
        if abs(factor) > 1e-13 and j != q:
            _add_column(cells, stride, j, q, factor)
            cells[at] = entering.way * factor
            work += stride
    for i in range(stride):
        cells[np.uint64(q * stride + i)] *= way * inverse
    cells[q * stride + r] = entering.way * way * inverse
    leaving.label, entering.label = entering.label, leaving.label
    leaving.lower, entering.lower = entering.lower, leaving.lower
    leaving.upper, entering.upper = entering.upper, leaving.upper
    entering.way = way
    return int(work // 3 + 12 * shape.width + 4 * stride + 50)


@inner
def solve_tableau(
    tableaux: Tableaux, domain: Domain, slot: int, until: int, most: int, x: Floats, prices: Floats
) -> int:
    """Pivot until the point is feasible, the objective passes the limit, the work reaches `until`, or `most` times.

    Unless paused, it leaves the free variables' values in `x`, and the `prices`.
    """
    cells, shape, tally = tableaux.cells[slot], tableaux.shapes[slot], domain.tally[0]
    basic, resting = tableaux.basic[slot], tableaux.resting[slot]
    ceiling = tally.limit + 2 * PERTURBATION + 1e-13 * abs(tally.limit)
    outcome, r, step = STALLED, 0, 0.0
    while shape.pivots < min(most, 10 * (shape.height + shape.width)):
        r, rise = _choose_leaving(cells, basic, shape)
        if r == 0:
            outcome = SOLVED
            break
        if tally.work >= until:
            return PAUSED
        q, length = _ratio_test(cells, resting, shape, tableaux.candidates, r, rise, ceiling - cells[0])
        if q == 0:
            outcome, step = CUT_OFF, length * np.sign(rise)
            break
        tally.work += _pivot(cells, basic[r], resting[q], shape, r, q, 1 if rise > 0 else -1)
        shape.pivots += 1
    for i in range(len(prices)):
        prices[i] = 0.0
    for j in range(1, shape.width):
        member = resting[j]
        if member.label >= 0:
            x[member.label] = _rest(member)
        else:
            reduced = cells[j * shape.stride] - step * cells[j * shape.stride + r]
            prices[~member.label] = -member.way * reduced / tableaux.norms[~member.label]
    for i in range(1, shape.height):
        if basic[i].label >= 0:
            x[basic[i].label] = cells[i]
        elif i == r:
            prices[~basic[i].label] = -step / tableaux.norms[~basic[i].label]
    tally.work += 4 * (shape.width + len(prices)) + 100
    return outcome


@inner
def stiffness(tableaux: Tableaux, domain: Domain, slot: int, i: int) -> float:
    """The square of about what it costs to move the member of row `i` by a unit, either way."""
    cells, shape, ease = tableaux.cells[slot], tableaux.shapes[slot], TOLERANCE**4
    for j in range(1, shape.width):
        member, at = tableaux.resting[slot, j], j * shape.stride
        if member.upper > member.lower and (member.label < 0 or domain.columns.lines[member.label].value == FREE):
            ease += (cells[np.uint64(at + i)] / (abs(cells[np.uint64(at)]) + PERTURBATION / 10)) ** 2
    domain.tally[0].work += 2 * shape.width
    return float(1 / ease)
