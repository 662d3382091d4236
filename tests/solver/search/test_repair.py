import math

import numpy as np

from model import families
from solver.check import is_feasible
from solver.problem import Problem
from solver.search.repair import repair
from solver.stop import Stop


def repaired(problem, draw, scores):
    return next(repair(problem, [np.array(draw, np.int8)], np.array(scores, float), 0, Stop(math.inf)))


def test_repair_undoes_the_least_sure_choice_whatever_it_earns():
    problem = Problem.build([1, 100, 1], [[1, 1, 1]], upper=2, sense="max")
    assert repaired(problem, [1, 1, 1], [5, 0.1, 5]).tolist() == [1, 0, 1]


def test_a_feasible_draw_is_not_improved():
    assert repaired(Problem.build([1, 1], [[1, 1]], upper=2, sense="max"), [0, 0], [3, 3]).tolist() == [0, 0]


def test_a_draw_that_cannot_be_repaired_is_given_up():
    assert repaired(Problem.build([1, 1], [[2, 2]], 1, 1), [0, 0], [0, 0]) is None


def test_a_large_dense_draw_is_repaired():
    problem = families.dense(np.random.default_rng(0), 300, 100)
    assert is_feasible(problem, repaired(problem, problem.c > 0, problem.c / 30))


def test_a_wide_knapsack_is_repaired_within_its_work_limit():
    rng, n, stop = np.random.default_rng(0), 30_000, Stop(math.inf, work_limit=10**8)
    A = rng.integers(1, 99, (3, n))
    problem = Problem.build(np.ones(n), A, upper=A.sum(axis=1) // 4)
    assert is_feasible(problem, next(repair(problem, [rng.integers(0, 2, n).astype(np.int8)], np.zeros(n), 0, stop)))
    assert stop.work < stop.work_limit
