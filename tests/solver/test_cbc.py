import tempfile

import numpy as np
import pytest

from solver.cbc import CbcResult, solve_with_cbc
from solver.problem import Problem
from tests.oracles import holds, optimum_by_brute_force


def knapsack(n=250, m=30):
    rng = np.random.default_rng(0)
    A = rng.integers(1, 1001, (m, n))
    return Problem.build(A.mean(axis=0) + 500 * rng.random(n), A, upper=A.sum(axis=1) // 4, sense="max")


@pytest.mark.parametrize("seed", range(20))
def test_cbc_finds_the_optimum_of_small_problems(seed):
    rng = np.random.default_rng(seed)
    A = rng.integers(-9, 10, (3, 7)) * (rng.random((3, 7)) < 0.6)
    lower, upper = [-np.inf, -4, rng.integers(-2, 3)], [rng.integers(-3, 9), 5, np.inf]
    problem = Problem.build(rng.integers(-9, 10, 7), A, lower, upper, sense=["min", "max"][seed % 2], offset=3)
    result = solve_with_cbc(problem, 10)
    assert result.objective == optimum_by_brute_force(problem)
    assert result.status == ("infeasible" if result.x is None else "optimal")


@pytest.mark.parametrize(
    ("c", "A", "lower", "upper", "objective"),
    [
        ([0, 0], np.zeros((0, 2)), [], [], 0),
        ([-1, 0, 2], np.zeros((0, 3)), [], [], -1),
        ([-1, 0, 2], [[0, 0, 0], [1, 0, 1]], [0, 2], [0, 2], 1),
        ([-1, 0], [[0, 0]], [1], [np.inf], None),
        ([-1, 1], [[1, 1]], [-np.inf], [np.inf], -1),
        ([1, 1], [[2, 2]], [1], [1], None),
    ],
)
def test_unused_variables_and_empty_rows(c, A, lower, upper, objective):
    result = solve_with_cbc(Problem.build(c, A, lower, upper), 10)
    assert (result.status, result.objective) == ("infeasible" if objective is None else "optimal", objective)


def test_a_run_that_times_out_is_not_called_optimal():
    problem = knapsack()
    result = solve_with_cbc(problem, 0.5)
    assert result.status in {"feasible", "unknown"}
    assert result.x is None or holds(problem, result.x)


@pytest.mark.parametrize("sense", ["max", "min"])
def test_the_trace_improves_until_it_reaches_the_answer(sense):
    base, sign = knapsack(50, 5), 1 if sense == "max" else -1
    problem = Problem.build(sign * base.c, base.A, upper=base.upper, sense=sense, offset=1e5)
    result = solve_with_cbc(problem, 30)
    times, objectives = np.array(result.trace).T
    assert len(times) > 1
    assert (np.diff([0, *times, result.seconds]) >= 0).all()
    assert (sign * np.diff(objectives) > 0).all()
    assert sign * (objectives[0] - 1e5) > 0
    assert objectives[-1] == result.objective


def test_an_answer_within_the_tolerance_of_cbc_alone_is_rejected():
    result = solve_with_cbc(Problem.build([-1, -1], [[0.5, 0.5 + 1e-10]], upper=1), 10)
    assert (result.status, result.x) == ("rejected", None)


def test_a_cancelled_run_has_no_answer_and_leaves_no_file(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    polls = iter([False, False, True])
    assert solve_with_cbc(knapsack(), 600, cancelled=lambda: next(polls)).status == "unknown"
    assert list(tmp_path.iterdir()) == []


def test_a_better_point_refutes_a_claim():
    problem = Problem.build([1, 2], [[1, 1]], lower=1)
    best, worse = np.array([1, 0], np.int8), np.array([0, 1], np.int8)
    assert CbcResult("optimal", worse, 2, 0).against(problem, best).status == "rejected"
    assert CbcResult("infeasible", None, None, 0).against(problem, worse).status == "rejected"
    assert CbcResult("feasible", worse, 2, 0).against(problem, best).status == "feasible"
    assert CbcResult("optimal", best, 1, 0).against(problem, best).status == "optimal"
