from itertools import product

import numpy as np
import pytest

from solver.check import broken_rows, is_feasible
from solver.problem import Problem
from tests.oracles import holds


@pytest.mark.parametrize(
    ("row", "upper", "tolerance", "expected"),
    [
        ([0.1, 0.2], 0.3, 0, True),
        ([25000000.01, 25000000], 50000000, 0, False),
        ([499999999999999, 500000000000001], 999999999999999, 0, False),
        ([1, 1], 1, 5, False),
        ([0.5, 0.5000001], 1, 1e-6, True),
        ([5e-324, 5e-324], 5e-324, 0, False),
    ],
)
def test_a_row_holds_only_within_its_allowance(row, upper, tolerance, expected):
    problem = Problem.build([1, 1], [row], upper=upper, tolerance=tolerance)
    assert is_feasible(problem, np.ones(2, np.int8)) == expected


def test_only_zeros_and_ones_of_the_right_length_pass():
    problem = Problem.build([1, 1], [[1, 1]], upper=5)
    assert not any(is_feasible(problem, np.array(x, np.int8)) for x in ([1], [2, 0], [-1, 0]))


def test_the_check_agrees_with_rational_arithmetic_at_the_edge_of_the_allowance():
    rng = np.random.default_rng(0)
    for _ in range(300):
        row = np.round(rng.normal(size=4) * 10.0 ** rng.integers(-2, 14, size=4), rng.integers(0, 3))
        edge = row.sum() + rng.choice([-1, 0, 1]) * 1e-15 * (abs(row.sum()) + abs(row).sum())
        problem = Problem.build(np.ones(4), [row], edge, edge)
        for x in product((0, 1), repeat=4):
            assert is_feasible(problem, np.array(x, np.int8)) == holds(problem, x)


def test_denormal_rows_are_judged_without_slow_rational_arithmetic(monkeypatch):
    monkeypatch.delattr("solver.check._misses_exactly")
    problem = Problem.build([1, 1], np.full((3, 2), 5e-324), upper=[1.5e-323, 1e-323, 5e-324])
    assert broken_rows(problem, np.ones(2, np.int8)).tolist() == [2]
