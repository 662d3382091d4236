import numpy as np
import pytest
from numpy.testing import assert_allclose

from model.paper import tokens
from model.paper.tokens import SEPARATOR
from solver.problem import Problem


def test_a_separator_follows_each_rows_coefficients_and_its_bound():
    problem = Problem.build([1, 2], [[2, -4], [0, 5]], upper=[1, -10], sense="max")
    expected = [0.5, -1, SEPARATOR, 0.25, SEPARATOR, 0, 0.5, SEPARATOR, -1, SEPARATOR]
    assert_allclose(tokens.constraints(problem), expected)
    assert_allclose(tokens.costs(problem), [0.5, 1])
    assert tokens.steps(problem) == 12


@pytest.mark.parametrize("scale", [1e-300, 1e-9, 1, 1e13])
def test_any_problem_reads_as_its_maximised_form_with_upper_bounds_whatever_its_scale(scale):
    A, lower, upper = np.array([[1, 2], [3, -4]]), np.array([1, 3]), np.array([np.inf, 3])
    sent = Problem.build([5 * scale, -6 * scale], A * scale, lower * scale, upper * scale, sense="min")
    standard = Problem.build([-5, 6], [[-1, -2], [3, -4], [-3, 4]], upper=[-1, 3, -3], sense="max")
    assert_allclose(tokens.constraints(sent), tokens.constraints(standard))
    assert_allclose(tokens.costs(sent), tokens.costs(standard))
    assert tokens.steps(sent) == len(tokens.constraints(sent)) + 2


def test_zeros_stay_zeros_and_no_rows_read_as_one_that_always_holds():
    assert_allclose(tokens.costs(Problem.build([0], [[0]], upper=0)), [0])
    assert_allclose(tokens.constraints(Problem.build([0], [[0]], upper=0)), [0, SEPARATOR, 0, SEPARATOR])
    assert_allclose(tokens.constraints(Problem.build([1], np.zeros((0, 1)))), [0, SEPARATOR, 1, SEPARATOR])
