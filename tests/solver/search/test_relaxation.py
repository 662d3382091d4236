from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import LinearConstraint, milp

from solver.search.relaxation import Relaxation


def test_the_relaxation_converges_to_the_linear_optimum_with_prices_that_prove_it(problem):
    relaxation = Relaxation(problem)
    while relaxation.iterations < 5000:
        relaxation.advance()
    optimum = milp(problem.c, constraints=LinearConstraint(problem.A, problem.lower, problem.upper), bounds=(0, 1)).fun
    prices = relaxation.prices
    binding = np.where(prices > 0, problem.upper, np.where(prices < 0, problem.lower, 0))
    bound = np.minimum(problem.c + problem.A.T @ prices, 0).sum() - prices @ binding
    assert [problem.c @ relaxation.x, bound] == pytest.approx([optimum, optimum], abs=0.02)
    assert relaxation.guide()[1] < 1e-3


def test_prices_remembered_from_a_problem_in_other_units_are_ignored(problem):
    tiny = replace(problem, c=problem.c * 1e-60)
    misled, fresh = Relaxation(tiny, np.ones(problem.m)), Relaxation(tiny)
    misled.advance()
    fresh.advance()
    assert np.array_equal(misled.prices, fresh.prices)
