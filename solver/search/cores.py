"""Which variables a walk may move: those that a guide is least sure of."""

import numpy as np

from solver.kernel import kernel
from solver.problem import Bits, Floats, Indices, Mask, Problem
from solver.search.arrays import Sparse, sparse


def lowest(values: Floats, count: int) -> Mask:
    chosen = np.zeros(len(values), np.bool_)
    chosen[np.argpartition(values, min(count, len(values)) - 1)[:count]] = True
    return chosen


def rare_core(problem: Problem, scores: Floats, x: Bits, size: int, choices: int) -> Mask:
    """For sparse solutions: all the ones of `x`, the best zeros, and a few ways to mend each row that needs ones."""
    free: Mask = lowest(-scores, size) | (x != 0)
    if not free.all():
        order = np.argsort(-scores).astype(np.int32)
        _add_choices(sparse(problem.columns), problem.lower, problem.upper, order, choices, free)
    return free


@kernel
def _add_choices(columns: Sparse, lower: Floats, upper: Floats, order: Indices, choices: int, free: Mask) -> None:
    lacking = np.maximum(lower, 0.0) + np.minimum(upper, 0.0)  # what each row needs when all variables are 0
    spare = np.full(len(lower), choices - 1)
    for j in order:
        for k in range(columns.start[j], columns.start[j + 1]):
            i, a = columns.indices[k], columns.value[k]
            if a * lacking[i] > 0:
                free[j] = True
                if abs(a) < abs(lacking[i]):
                    lacking[i] -= a
                elif spare[i] > 0:
                    spare[i] -= 1
                else:
                    lacking[i] = 0.0
