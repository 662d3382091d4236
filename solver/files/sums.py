"""Sums of a user's numbers, taken as the decimals that were written: 0.1 + 0.2 - 0.3 is zero."""

from collections.abc import Iterable
from decimal import MAX_PREC, Decimal, localcontext

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from solver.problem import Floats, Indices


def sum_of_products(factors: Iterable[tuple[float, float]]) -> float:
    """Exact, then rounded once."""
    with localcontext(prec=MAX_PREC):
        return float(sum(Decimal(repr(a)) * Decimal(repr(b)) for a, b in factors))


def sum_runs(values: Floats, starts: NDArray[np.intp]) -> Floats:
    """The sums of `values` from each start to the next."""
    sums: Floats = np.add.reduceat(values, starts)
    ends = np.append(starts[1:], len(values))
    rounded = np.logical_or.reduceat(values != np.rint(values), starts)
    rounded |= np.add.reduceat(abs(values), starts) >= 2**53
    for run in np.flatnonzero(rounded & (ends - starts > 1)).tolist():
        sums[run] = sum_of_products((value, 1) for value in values[starts[run] : ends[run]].tolist())
    return sums


def sum_entries(rows: Indices, cols: Indices, values: Floats, shape: tuple[int, int]) -> csr_array:
    """The matrix of these entries, in the form that `Problem` asks for. Repeated entries add."""
    matrix = csr_array((values, (rows, cols)), shape=shape)
    if matrix.nnz < len(values):  # scipy has added some, rounding at each step
        cells = rows.astype(np.int64) * shape[1] + cols
        order = np.argsort(cells, kind="stable")
        matrix.data = sum_runs(values[order], np.flatnonzero(np.diff(cells[order], prepend=-1)))
    matrix.eliminate_zeros()
    return matrix
