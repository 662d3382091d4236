"""Arithmetic on a user's numbers, taken as the decimals that were written: 0.1 + 0.2 - 0.3 is zero."""

from decimal import MAX_PREC, Decimal, localcontext

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from solver.problem import Floats, Indices


def multiply(a: Floats, b: Floats) -> Floats:
    """`a * b`, each rounded once."""
    products = a * b
    with localcontext(prec=MAX_PREC):
        for k in np.flatnonzero((b != 1) & ((a % 1 != 0) | (b % 1 != 0))).tolist():
            products[k] = float(Decimal(str(a[k])) * Decimal(str(b[k])))
    return products


def add(a: Floats, b: Floats) -> Floats:
    """`a + b`, each rounded once."""
    sums = a + b
    at = np.flatnonzero(np.isfinite(sums) & (a != 0) & (b != 0))
    sums[at] = _sum_runs(np.column_stack([a[at], b[at]]).ravel(), 2 * np.arange(len(at)))
    return sums


def sum_entries(rows: Indices, cols: Indices, values: Floats, shape: tuple[int, int]) -> csr_array:
    """The matrix of these entries, in the form that `Problem` asks for. Repeated entries add."""
    matrix = csr_array((values, (rows, cols)), shape=shape)
    if matrix.nnz < len(values):  # scipy has added some, rounding at each step
        cells = rows.astype(np.int64) * shape[1] + cols
        order = np.argsort(cells, kind="stable")
        matrix.data = _sum_runs(values[order], np.flatnonzero(np.diff(cells[order], prepend=-1)))
    matrix.eliminate_zeros()
    return matrix


def _sum_runs(values: Floats, starts: NDArray[np.intp]) -> Floats:
    """The sums of `values` from each start to the next. Only those that floats would round are done one by one."""
    sums: Floats = np.add.reduceat(values, starts)
    ends = np.append(starts[1:], len(values))
    rounded = np.logical_or.reduceat(values != np.rint(values), starts)
    rounded |= np.add.reduceat(abs(values), starts) >= 2**53
    with localcontext(prec=MAX_PREC):
        for run in np.flatnonzero(rounded & (ends - starts > 1)).tolist():
            sums[run] = float(sum(map(Decimal, map(str, values[starts[run] : ends[run]].tolist()))))
    return sums
