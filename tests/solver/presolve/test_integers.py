from fractions import Fraction
from itertools import product

import numpy as np
import pytest

from benchmarks import awkward
from solver.presolve.integers import integer_costs, integer_rows
from solver.problem import Problem
from tests.oracles import holds


def holds_in_integers(rows, x):
    for row in rows.lines:
        entries = slice(row["start"], row["end"])
        activity = sum(a * x[j] for j, a in zip(rows.indices[entries], rows.value[entries].tolist(), strict=True))
        if not row["lower"] <= activity <= row["upper"]:
            return False
    return True


@pytest.mark.parametrize("largest", [np.inf, 1e6])
def test_rounding_loses_no_point_and_gains_one_only_in_a_loose_row(largest):
    rng = np.random.default_rng(0)
    for _ in range(400):
        problem = awkward.small(rng, 4)
        rows = integer_rows(problem, largest)
        for x in product((0, 1), repeat=4):
            accepted, feasible = holds_in_integers(rows, x), holds(problem, x)
            assert accepted == feasible or (accepted and rows.lines["loose"].any())


def test_short_decimals_become_exact_integers():
    rows = integer_rows(Problem.build([1, 1], [[0.1, 0.25], [4e-12, 3e-12]], upper=[0.3, 5e-12]))
    assert (rows.value.tolist(), rows.lines["upper"].tolist()) == ([10, 25, 4, 3], [30, 5])
    assert not rows.lines["loose"].any()


def test_a_row_whose_sum_would_overflow_is_scaled_down():
    rows = integer_rows(Problem.build(np.ones(20_000), [np.full(20_000, 1e15 - 1)], upper=1e15))
    assert 0 < sum(rows.value.tolist()) < 2**62
    assert holds_in_integers(rows, [1] + [0] * 19_999)
    assert not holds_in_integers(rows, [1, 1] + [0] * 19_998)


@pytest.mark.parametrize("largest", [np.inf, 1e9])
def test_integer_costs_stay_within_their_stated_error(largest):
    rng = np.random.default_rng(1)
    for _ in range(500):
        costs = awkward.numbers(rng, 8)
        integers, grid = integer_costs(costs, largest)
        errors = [grid.step * int(k) - Fraction(grid.scale) * Fraction(c) for k, c in zip(integers, costs, strict=True)]
        assert sum(map(abs, errors)) <= grid.error + 1e-300
