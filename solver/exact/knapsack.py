"""Dynamic programming for a problem of one row, which no near tie can slow as it does a tree."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from solver.kernel import hot
from solver.presolve.integers import NO_BOUND, integer_costs, integer_rows
from solver.presolve.reduced import Board
from solver.problem import Longs

MOST_CELLS = 2**30  # of the table, a bit each
WIDEST = 2**22  # a line of it takes a few milliseconds


def prove_by_table(board: Board) -> Iterator[int]:
    """Find the best point of a problem of one row, unless its table would be too large or its numbers inexact.

    A variable starts at its safer value, and moving it uses its weight of the row's room.
    """
    rows, (costs, grid) = integer_rows(board.problem), integer_costs(board.problem.costs)
    row, a = rows.lines[0], np.zeros(board.problem.n, np.int64)
    a[rows.indices] = rows.value
    if row["upper"] < NO_BOUND:
        x, room, least = a < 0, row["upper"] - row["low"], row["lower"] - row["low"]
    else:
        x, room, least = a > 0, row["high"] - row["lower"], 0
    exact = board.reduced.exact and grid.faithful and not row["loose"]
    if not (exact and 0 <= room < WIDEST and len(a) * room < MOST_CELLS):
        return

    weights, moves = np.abs(a), []
    cheapest, spare = np.full((2, room + 1), NO_BOUND)  # by the weight used
    cheapest[0], moved = 0, np.empty(room + 1, np.bool_)
    for weight, cost in zip(weights.tolist(), np.where(x, -costs, costs).tolist(), strict=True):
        _add_variable(cheapest, weight, cost, spare, moved)
        cheapest, spare = spare, cheapest
        moves.append(np.packbits(moved, bitorder="little"))
        yield int(room) + 5_000

    cheapest[: max(least, 0)] = NO_BOUND
    if cheapest[used := int(cheapest.argmin())] < NO_BOUND:
        for j in reversed(range(len(a))):
            if moves[j][used // 8] >> used % 8 & 1:
                x[j], used = not x[j], used - int(weights[j])
        board.offer(x.view(np.int8), "exact")
    board.pool.close()


@hot
def _add_variable(before: Longs, weight: int, cost: int, after: Longs, moved: NDArray[np.bool_]) -> None:
    for used in range(len(before)):
        base = before[np.uint64(used - weight)] if used >= weight else NO_BOUND
        better = (base < NO_BOUND) & (base + cost < before[used])
        after[used], moved[used] = base + cost if better else before[used], better
