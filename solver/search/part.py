"""A problem with most variables held at given values."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from solver.kernel import kernel
from solver.problem import Bits, Floats, Indices, Mask, Problem, overlaid
from solver.search.arrays import Sparse, sparse


@dataclass(frozen=True, eq=False)
class Part:
    """The free variables of a problem, and the rows that they can break. `problem.offset` is the others' cost."""

    problem: Problem
    variables: Indices
    rows: Indices
    held: Bits
    possible: bool  # false if some row is broken whatever the free variables are

    def whole(self, y: Bits) -> Bits:
        return overlaid(self.held, self.variables, y)


def restrict(problem: Problem, held: Bits, free: Mask) -> Part:
    variables = np.flatnonzero(free).astype(np.int32)
    place = np.full(problem.n, -1, np.int32)
    place[variables] = np.arange(len(variables))
    matrix, rows, lower, upper, possible = _restrict(sparse(problem.A), problem.lower, problem.upper, place, held)
    A = csr_array((matrix.value, matrix.indices, matrix.start), shape=(len(rows), len(variables)))
    offset = float(problem.c[~free & (held != 0)].sum())
    part = Problem(problem.c[variables], A, lower, upper, offset=offset, tolerance=problem.tolerance)
    return Part(part, variables, rows, held, possible)


@kernel
def _restrict(
    rows: Sparse, lower: Floats, upper: Floats, place: Indices, held: Bits
) -> tuple[Sparse, Indices, Floats, Floats, bool]:
    m = len(lower)
    start, index, value = np.zeros(m + 1, np.int32), np.empty_like(rows.indices), np.empty_like(rows.value)
    kept, low, high = np.empty(m, np.int32), np.empty(m), np.empty(m)
    count, possible = 0, True
    for i in range(m):
        end, constant, least, most, size = start[count], 0.0, 0.0, 0.0, 0.0
        for k in range(rows.start[i], rows.start[i + 1]):
            j, a = rows.indices[k], rows.value[k]
            free = place[j] >= 0
            index[end], value[end] = place[j], a  # overwritten unless free, which spares a branch
            end += free
            least += min(a, 0.0) * free
            most += max(a, 0.0) * free
            constant += a * (held[j] & (not free))
            size += abs(a)
        below, above = lower[i] - constant, upper[i] - constant
        if max(least - above, below - most) > 1e-9 * size:
            possible = False
        if end > start[count] and (least < below or most > above):
            kept[count], start[count + 1] = i, end
            low[count], high[count] = below if least < below else -np.inf, above if most > above else np.inf
            count += 1
    end = start[count]
    return Sparse(start[: count + 1], index[:end], value[:end]), kept[:count], low[:count], high[:count], possible
