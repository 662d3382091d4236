"""How often HiGHS proves something false, by the size of the integers that it is given. The oracle is brute force.

python -m benchmarks.safe_range [PROBLEMS]
"""

import math
import sys
from typing import Any

import highspy
import numpy as np
from numpy.random import Generator

from benchmarks.awkward import brute_force
from solver.exact.highs import MINIMISE, ROW_WISE, SAFE_COEFFICIENT, SAFE_COST, least_integer
from solver.exact.highs_server import OPTIONS
from solver.problem import Floats, Problem

N = 12
SIZES = [(10**k, 100) for k in (4, 5, 6, 7, 8, 10, 12)] + [(100, 10**k) for k in (9, 12)]


def _numbers(rng: Generator, size: int) -> Floats:
    """Big-Ms, near ties, near multiples, or random, all of magnitude at most `size`."""
    small, signs = rng.integers(-9, 10, N), rng.choice([1, -1], N)
    styles = [
        np.where(rng.random(N) < 0.3, signs * (size // rng.integers(1, 9, N) - np.abs(small)), small),
        size - rng.integers(0, 40, N),
        rng.integers(1, 10, N) * (size // 10) + small,
        rng.integers(-size, size, N),
    ]
    return np.asarray(styles[rng.integers(len(styles))], np.float64)


def _problem(rng: Generator, coefficient: int, cost: int) -> Problem:
    """Rows that one point meets exactly, or misses by one."""
    m = int(rng.integers(1, 6))
    A = np.array([_numbers(rng, coefficient) for _ in range(m)]) * (rng.random((m, N)) < rng.choice([0.5, 1]))
    if rng.random() < 0.7:  # the worst that we know: a few multiples of one large number among units
        m = int(rng.integers(3, 8))
        A = rng.integers(-9, 10, (m, N)) * rng.choice([0, 1, coefficient // 9 - 3], (m, N), p=[0.4, 0.48, 0.12])
    b, senses = A @ rng.integers(0, 2, N) + rng.choice([0, 1, -1], m, p=[0.9, 0.05, 0.05]), rng.integers(0, 5, m)
    lower, upper = np.where(senses == 0, -np.inf, b), np.where(senses == 1, np.inf, b)
    return Problem.build(_numbers(rng, cost) * rng.choice([1, -1]), A, lower, upper)


def claims_too_much(problem: Problem, presolve: str) -> bool:
    """Whether the bound that we would take from HiGHS is above the optimum."""
    highs: Any = highspy.Highs()  # type: ignore[no-untyped-call]
    for name, value in (OPTIONS | {"presolve": presolve}).items():
        highs.setOptionValue(name, value)
    A, shape = problem.A, (N, problem.m, problem.A.nnz, ROW_WISE, MINIMISE, 0.0)
    bounds = np.zeros(N), np.ones(N), problem.lower, problem.upper
    highs.passModel(*shape, problem.c, *bounds, A.indptr, A.indices, A.data, np.ones(N, np.int32))
    highs.run()
    optimum = min(brute_force(problem)[1].tolist(), default=math.inf)
    if highs.getModelStatus() == highspy.HighsModelStatus.kOptimal:
        return bool(least_integer(highs.getInfo().mip_dual_bound) > optimum)
    return highs.getModelStatus() == highspy.HighsModelStatus.kInfeasible and optimum < math.inf


def main(problems: int = 3_000) -> None:
    print(
        f"| Largest coefficient | Largest cost | False proofs in {problems:,} | With its presolve |\n|---|---|---|---|"
    )
    for size in [*SIZES, (int(SAFE_COEFFICIENT), int(SAFE_COST))]:
        rng = np.random.default_rng(size)
        drawn = [_problem(rng, *size) for _ in range(problems)]
        wrong = (sum(claims_too_much(problem, presolve) for problem in drawn) for presolve in ("off", "on"))
        print(f"| {size[0]:.0e} | {size[1]:.0e} |", *(f"{count} |" for count in wrong), flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
