import math
from fractions import Fraction

import numpy as np
import pytest

from solver.options import Options
from solver.pool import Pool
from solver.presolve.reduced import Board, Reduced
from solver.problem import Problem
from solver.search.commons import Commons
from solver.stop import Stop


def mixed_problem(seed, n=10):
    """Cliques, a choice, covers, an implication and knapsack rows, which a planted point satisfies."""
    rng = np.random.default_rng(seed)
    planted = rng.integers(0, 2, n)
    planted[:3] = [1, 0, 0]
    sets = [np.arange(n) < 3, *(rng.random((3, n)) < 0.3)]
    A = np.vstack([*sets, rng.integers(-9, 10, (3, n)) * (rng.random((3, n)) < 0.7)]).astype(float)
    A[-1] /= 10
    activity = A @ planted
    lower = np.where(rng.random(7) < 0.4, activity - rng.integers(0, 2, 7), -np.inf)
    upper = np.where(np.isfinite(lower) & (rng.random(7) < 0.5), np.inf, activity + rng.integers(0, 2, 7))
    lower[0] = upper[0] = 1
    return Problem.build(rng.integers(-20, 21, n), A, lower, upper)


@pytest.fixture(params=range(12))
def problem(request):
    return mixed_problem(request.param)


@pytest.fixture
def commons_of():
    def make(problem):
        stop = Stop(math.inf, work_limit=10**12)
        variables, rows, zeros = np.arange(problem.n), np.arange(problem.m), np.zeros(problem.n, np.int8)
        unreduced = Reduced(problem, variables, rows, np.ones(problem.m), zeros, Fraction(0), exact=False)
        return Commons(Board(unreduced, Pool(problem, Options(), stop)), stop)

    return make
