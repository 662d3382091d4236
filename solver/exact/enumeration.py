"""Every point of a tiny problem of integers, which takes less time than setting up a tree."""

import numpy as np

from solver.kernel import hot, kernel
from solver.problem import Bits, Floats, Indices, Problem

MOST_STEPS = 100_000  # points times rows
LARGEST = 2.0**48  # sums of so few such integers are exact as floats
DECLINED, NO_POINT, FOUND = 0, 1, 2


def enumerate_best(problem: Problem, x: Bits) -> int:
    """Put the best point in `x`, and say whether there is one. It declines unless the problem is tiny and whole."""
    A = problem.A
    return _enumerate(A.indptr, A.indices, A.data, problem.lower, problem.upper, problem.costs, x)


@hot
def _are_whole(numbers: Floats, largest: float) -> bool:
    whole = True
    for a in numbers:
        whole &= a == np.floor(a) and abs(a) <= largest
    return whole


@hot
def _fill_subset_sums(terms: Floats, sums: Floats) -> None:
    """Make `sums[p]` the sum of the terms whose bits are set in `p`."""
    sums[0] = 0.0
    for j in range(len(terms)):
        without, within, term = sums[: 1 << j], sums[1 << j :], terms[j]
        for p in range(len(without)):
            within[p] = without[p] + term


@kernel
def _enumerate(
    start: Indices, index: Indices, value: Floats, lower: Floats, upper: Floats, costs: Floats, x: Bits
) -> int:
    n = len(costs)
    if 2.0**n * (len(lower) + 2) > MOST_STEPS or not (_are_whole(value, LARGEST) and _are_whole(costs, LARGEST)):
        return DECLINED
    if not (_are_whole(lower, np.inf) and _are_whole(upper, np.inf)):
        return DECLINED
    totals, activities, row = np.empty(1 << n), np.empty(1 << n), np.empty(n)
    _fill_subset_sums(costs, totals)
    for i in range(len(lower)):
        row[:] = 0.0
        for k in range(start[i], start[i + 1]):
            row[index[k]] = value[k]
        _fill_subset_sums(row, activities)
        low, high = lower[i], upper[i]
        for p in range(len(totals)):
            totals[p] = totals[p] if (low <= activities[p]) & (activities[p] <= high) else np.inf
    best, least = 0, np.inf
    for p in range(len(totals)):
        if totals[p] < least:
            best, least = p, totals[p]
    for j in range(n):
        x[j] = best >> j & 1
    return FOUND if least < np.inf else NO_POINT
