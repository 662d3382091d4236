"""Kinds of row, recognised from the numbers alone."""

import numpy as np
from numpy.typing import NDArray

from solver.kernel import kernel
from solver.problem import Floats, Problem
from solver.search.arrays import Sparse, sparse

Mask = NDArray[np.bool_]


def clique_rows(problem: Problem) -> tuple[Mask, Mask]:
    """The rows that say "at most one of these" and no more, or "exactly one"; and those that say the latter."""
    return _clique_rows(sparse(problem.A), problem.lower, problem.upper)


@kernel
def _clique_rows(rows: Sparse, lower: Floats, upper: Floats) -> tuple[Mask, Mask]:
    clique, needed = np.zeros(len(lower), np.bool_), np.zeros(len(lower), np.bool_)
    for i in range(len(lower)):
        if rows.start[i + 1] - rows.start[i] < 2:
            continue
        sign = 1.0 if rows.value[rows.start[i]] > 0 else -1.0
        low, high = (lower[i], upper[i]) if sign > 0 else (-upper[i], -lower[i])
        least, second, most = np.inf, np.inf, 0.0
        for k in range(rows.start[i], rows.start[i + 1]):
            a = sign * rows.value[k]
            least, second, most = min(least, a), min(second, max(least, a)), max(most, a)
        clique[i] = least > 0 and low <= least and most <= high < least + second
        needed[i] = clique[i] and low > 0
    return clique, needed
