"""The exact check: the one definition of a feasible assignment.

Each bound `b` of a row is judged on its own. If `b` and the row's coefficients are all integers, it must hold
exactly. Otherwise it may be missed by `ROUNDING * (|b| + sum of |a_j| where x_j = 1) + problem.tolerance`.
"""

from fractions import Fraction

import numpy as np

from solver.kernel import hot, kernel
from solver.problem import Bits, Floats, Indices, Problem

ROUNDING = 1e-15  # enough for 0.1 + 0.2 <= 0.3, too little for a big-M to leak
EXACT_ROUNDING = Fraction(1, 10**15)
LIFT = 2.0**200  # an exact change of units, after which no product underflows

HOLDS, CLOSE, BROKEN = 0, 1, 2


def is_feasible(problem: Problem, x: Bits) -> bool:
    return x.shape == (problem.n,) and not (x & ~1).any() and len(broken_rows(problem, x)) == 0


def broken_rows(problem: Problem, x: Bits) -> Indices:
    """The rows that `x` does not satisfy."""
    A = problem.A
    verdicts = _judge_rows(A.indptr, A.indices, A.data, problem.lower, problem.upper, problem.tolerance, x)
    suspects = verdicts.nonzero()[0].tolist()
    return np.array([i for i in suspects if verdicts[i] == BROKEN or _misses_exactly(problem, i, x)], dtype=np.int32)


def _misses_exactly(problem: Problem, i: int, x: Bits) -> bool:
    """Judge in rational arithmetic a row that is too close to call in floating point."""
    entries = slice(problem.A.indptr[i], problem.A.indptr[i + 1])
    values = problem.A.data[entries]
    terms = [Fraction(a) for a in values[x[problem.A.indices[entries]] != 0].tolist()]
    for sign, bound in ((1, problem.upper[i]), (-1, problem.lower[i])):
        if np.isfinite(bound):
            allowed = EXACT_ROUNDING * sum(map(abs, [Fraction(bound), *terms])) + Fraction(problem.tolerance)
            integers = bound % 1 == 0 and not (values % 1).any()
            if sign * (sum(terms) - Fraction(bound)) > (0 if integers else allowed):
                return True
    return False


@hot
def add_exactly(high: float, low: float, term: float) -> tuple[float, float]:
    """Add to the unevaluated sum `high + low`, keeping in `low` what `high` rounds away (Knuth's two-sum)."""
    total = high + term
    kept = total - high
    return total, low + ((high - (total - kept)) + (term - kept))


@hot
def _judge_bound(high: float, low: float, size: float, terms: int, integers: bool, b: float, tolerance: float) -> int:
    """Judge `high + low <= b`, where the sum has `terms` terms whose magnitudes add to `size`."""
    if b == np.inf:
        return HOLDS
    high, low = add_exactly(high, low, -b)
    excess = high + low
    if integers and b == np.floor(b):  # `low` is a small integer, so nothing was lost
        return BROKEN if excess > 0 else HOLDS
    size += abs(b)
    if size == 0:
        return HOLDS
    excess, size = LIFT * excess, LIFT * size
    allowed = ROUNDING * size + LIFT * tolerance
    doubt = 1e-9 * allowed + 1e-31 * (terms + 1) ** 2 * size  # the errors of `allowed` and `low`
    if abs(excess - allowed) <= doubt:
        return CLOSE
    return BROKEN if excess > allowed else HOLDS


@kernel
def _judge_rows(
    start: Indices, index: Indices, value: Floats, lower: Floats, upper: Floats, tolerance: float, x: Bits
) -> Bits:
    verdicts = np.empty(len(lower), np.int8)
    for i in range(len(lower)):
        high, low, size, integers = 0.0, 0.0, 0.0, True
        for k in range(np.uint32(start[i]), np.uint32(start[i + 1])):
            integers &= value[k] == np.floor(value[k])
            term = value[k] * x[np.uint32(index[k])]
            high += term
            size += abs(term)
        if not integers or size >= 2.0**53:  # the plain sum may have been rounded
            high = 0.0
            for k in range(start[i], start[i + 1]):
                high, low = add_exactly(high, low, value[k] * x[np.uint32(index[k])])
        terms = start[i + 1] - start[i]
        verdicts[i] = max(
            _judge_bound(high, low, size, terms, integers, upper[i], tolerance),
            _judge_bound(-high, -low, size, terms, integers, -lower[i], tolerance),
        )
    return verdicts
