import math
from itertools import combinations

import numpy as np
import pytest
from scipy.optimize import LinearConstraint, milp

from model import families
from solver import portfolio
from solver.guide import Guide, Hints
from solver.options import Options
from solver.pool import Pool
from solver.presolve import presolve
from solver.presolve.reduced import Board
from solver.stop import Stop

SMALL = [
    (families.dense, (80, 25)),
    (families.knapsack, (60, 3)),
    (families.cover, (600, 80)),
    (families.independent_set, (80,)),
    (families.auction, (120, 40)),
    (families.assignment, (16, 4)),
]


def solved(problem, work=60_000_000, propose=None, **fields):
    options, stop = Options(work_limit=work, **fields), Stop(math.inf, work_limit=work)
    pool = Pool(problem, options, stop)
    board = Board(presolve(problem, options, stop), pool)
    portfolio.run(board, propose and (lambda: propose(board.problem)), Hints(), stop, threads=2)
    return pool


def optimum(problem):
    rows = LinearConstraint(problem.A, problem.lower, problem.upper)
    return round(milp(problem.costs, constraints=rows, integrality=1, bounds=(0, 1), options={"mip_rel_gap": 0}).fun)


@pytest.mark.parametrize(("family", "size"), SMALL)
def test_the_portfolio_finds_the_optimum_of_each_family(family, size):
    problem = family(np.random.default_rng(0), *size)
    assert solved(problem).cost == optimum(problem)


@pytest.mark.parametrize("sureness", [9, np.nan])
def test_a_misleading_guide_costs_time_but_not_the_optimum(sureness):
    def mislead(problem):
        return Guide(np.sign(problem.c) * sureness, np.zeros(problem.m), (np.ones(problem.n, np.int8),))

    problem = families.knapsack(np.random.default_rng(0), 100, 3)
    assert solved(problem, propose=mislead).cost == optimum(problem)


def test_a_work_limit_and_a_seed_repeat_the_answer():
    problem = families.auction(np.random.default_rng(0), 1500, 300)
    first, again, other = (solved(problem, 30_000_000, seed=seed).best.x for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize(("samples", "distance"), [(30, 1), (6, 25)])
@pytest.mark.parametrize(("family", "size"), [(families.knapsack, (200, 10)), (families.assignment, (60, 6))])
def test_several_samples_are_far_apart_and_all_good(family, size, samples, distance):
    pool = solved(family(np.random.default_rng(0), *size), 150_000_000, samples=samples, min_distance=distance)
    assert len(pool.solutions) == samples
    assert all(np.count_nonzero(a.x != b.x) >= distance for a, b in combinations(pool.solutions, 2))
    assert pool.solutions[-1].cost - pool.cost < 0.03 * abs(pool.cost)


def test_a_failing_searcher_fails_the_solve():
    def fail(problem):
        raise RuntimeError("broken")

    with pytest.raises(RuntimeError, match="broken"):
        solved(families.knapsack(np.random.default_rng(0), 200, 3), propose=fail)


def test_all_zeros_is_an_answer_even_with_no_time():
    assert solved(families.knapsack(np.random.default_rng(0), 200, 10), work=0).status == "feasible"
