"""The best of two feasible points, part by part."""

import numpy as np

from solver.kernel import hot, kernel, signed
from solver.problem import Bits, Floats, Indices, Problem
from solver.search.arrays import Sparse, sparse


def crossover(problem: Problem, x: Bits, y: Bits) -> Bits:
    """Split the variables where x and y differ into parts that share no row, and take the cheaper side of each.

    Each row then holds as it does in x or as it does in y.
    """
    return _crossover(sparse(problem.columns), problem.c, problem.m, x, y)


@hot
def _root(parent: Indices, j: int) -> int:
    while parent[j] != j:
        parent[j] = parent[parent[j]]
        j = signed(parent[j])
    return j


@kernel
def _crossover(columns: Sparse, cost: Floats, m: int, x: Bits, y: Bits) -> Bits:
    n = len(x)
    parent, last_seen = np.empty(n, np.int32), np.full(m, -1, np.int64)
    for j in range(n):
        parent[j] = j
        if x[j] != y[j]:
            for i in columns.indices[columns.start[j] : columns.start[j + 1]]:
                if last_seen[i] >= 0:
                    parent[_root(parent, last_seen[i])] = j
                last_seen[i] = j
    change = np.zeros(n)
    for j in range(n):
        change[_root(parent, j)] += cost[j] * (y[j] - x[j])
    child = np.empty(n, np.int8)
    for j in range(n):
        child[j] = y[j] if change[_root(parent, j)] < 0 else x[j]
    return child
