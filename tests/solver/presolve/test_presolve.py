import math
from fractions import Fraction

import numpy as np
import pytest

from benchmarks import awkward
from solver.check import is_feasible
from solver.options import Options
from solver.pool import Pool
from solver.presolve import presolve
from solver.presolve.reduced import Board
from solver.problem import Problem
from solver.stop import Stop
from tests.oracles import optimum_by_highs, points_by_cost

INF = math.inf


def reduce(problem, samples=1):
    return presolve(problem, Options(samples=samples), Stop(INF))


def rows_of(reduced):
    problem = reduced.problem
    return sorted(zip(problem.lower.tolist(), problem.A.toarray().tolist(), problem.upper.tolist(), strict=True))


def restored(reduced):
    points = [] if reduced.infeasible else points_by_cost(reduced.problem)
    return [reduced.restore(y) for _, y in points]


def test_with_several_samples_every_feasible_point_stays():
    rng = np.random.default_rng(0)
    for _ in range(1000):
        problem = awkward.small(rng, int(rng.integers(1, 8)))
        reduced, feasible = reduce(problem, samples=2), {x.tobytes() for _, x in points_by_cost(problem)}
        kept = {x.tobytes() for x in restored(reduced)}
        assert kept == feasible if reduced.exact else kept >= feasible


def test_with_one_sample_an_optimal_point_stays():
    rng = np.random.default_rng(1)
    for _ in range(1000):
        problem = awkward.small(rng, int(rng.integers(1, 8)))
        costs = {x.tobytes(): cost for cost, x in points_by_cost(problem)}
        kept = [costs[x.tobytes()] for x in restored(reduce(problem)) if is_feasible(problem, x)]
        assert min(kept, default=None) == min(costs.values(), default=None)


def test_the_optimum_of_a_larger_problem_of_covers_cliques_and_partitions_stays():
    rng, removed = np.random.default_rng(3), 0
    for _ in range(30):
        A, x = rng.random((80, 120)) < 0.025, rng.random(120) < 0.4
        A[:20] |= A[20:40]
        kinds, sums = rng.choice(3, 80, p=rng.dirichlet([1, 1, 0.3])), A @ x.astype(int)
        lower, upper = np.where((kinds != 0) & (sums >= 1), 1, -INF), np.where((kinds != 1) & (sums <= 1), 1, INF)
        problem = Problem.build(rng.integers(-3, 9, 120), A, lower, upper)
        left = reduce(problem).problem
        assert left.offset + (left.n and optimum_by_highs(left)) == optimum_by_highs(problem)
        removed += problem.n - left.n
    assert removed > 30 * 60


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([(-INF, [1, 1, 1, -1e9], 0)], [(-INF, [1, 1, 1, -3], 0)]),
        ([(-INF, [0.5, 0.25, 0.75, 1.0], 1.3)], [(-INF, [2, 1, 3, 4], 5)]),
        ([(-INF, [4, 5, 6, 7], 8)], [(-INF, [1, 1, 1, 1], 1)]),
        ([(2.5, [3, 4, 5, 1e12], INF)], [(1, [1, 1, 1, 1], INF)]),
        ([(-INF, [2, 3, 4, 5], 9), (-INF, [-4, -6, -8, -10], -10)], [(5, [2, 3, 4, 5], 9)]),
        ([(1, [1, 1, 0, 0], INF), (1, [1, 1, 1, 1], INF)], [(1, [1, 1, 0, 0], INF)]),
        ([(-INF, [1, 1, 0, 0], 1), (-INF, [1, 1, 1, 1], 1)], [(-INF, [1, 1, 1, 1], 1)]),
        ([(-INF, [0, 0, 0, 0], 0), (1, [1, 0, 0, 0], 1), (-INF, [1, 1, 1, 1], 3)], [(-INF, [1, 1, 1], 2)]),
        ([(16, [3, 7, 6, 9], 16)], [(3, [1, 2, 3], 3)]),
        ([(-INF, [1e9, 1e9 + 1, 1e9 + 2, 1e9 + 3], 2e9 + 3)], [(-INF, [4, 5, 6, 7], 11)]),
        ([(2e9 + 3, [1e9, 1e9 + 1, 1e9 + 2, 1e9 + 3], 2e9 + 3)], [(11, [4, 5, 6, 7], 11)]),
    ],
)
def test_rows_are_simplified(rows, expected):
    lower, A, upper = zip(*rows, strict=True)
    reduced = reduce(Problem.build(np.ones(4), list(A), lower, upper), samples=2)
    assert (rows_of(reduced), reduced.exact) == (expected, True)


def test_dominated_variables_go_only_when_one_sample_is_wanted():
    triangle = [[1, 0, 1, 1, 1], [1, 1, 0, 1, 1], [0, 1, 1, 1, 0]]
    cover = Problem.build([2, 2, 2, 7, 3], triangle, lower=1)
    assert reduce(cover).kept.tolist() == [0, 1, 2]
    assert reduce(cover, samples=2).problem.n == 5


def test_prices_cross_with_the_scale_of_their_rows():
    problem = Problem.build(
        [-5, -4, -6, -3], [[1, 1, 1, 1], [0.2, 0.3, 0.4, 0.5], [80, 40, 60, 20]], upper=[4, 0.75, 100]
    )
    reduced, prices = reduce(problem, samples=2), np.array([0, 7, 0.5])
    assert reduced.project_prices(prices) @ reduced.problem.A == pytest.approx(prices @ problem.A)
    assert reduced.restore_prices(reduced.project_prices(prices), 3) == pytest.approx(prices)


@pytest.mark.parametrize(("bound", "status"), [(3, "infeasible"), (6, "optimal")])
def test_what_presolve_settles_reaches_the_pool(bound, status):
    pool = Pool(Problem.build([1, 1], [[2, 4]], bound, bound), Options(samples=3), Stop(INF))
    Board(reduce(pool.problem, samples=3), pool)
    assert (pool.status, pool.settled) == (status, True)


def test_any_prices_give_a_true_bound():
    rng = np.random.default_rng(2)
    for _ in range(500):
        problem = awkward.small(rng, 6)
        pool = Pool(problem, Options(samples=2), Stop(INF))
        board = Board(reduce(problem, samples=2), pool)
        board.raise_bound_by_prices(awkward.numbers(rng, board.problem.m + 1)[1:])
        for cost, _ in points_by_cost(problem)[:1]:
            assert pool.bound <= cost or (pool.status == "optimal" and pool.bound == float(cost))


def test_good_prices_prove_an_optimum_with_decimal_costs_and_an_offset():
    problem = Problem.build([0.1, 0.7, 0.2, 1e6 + 0.3], [[2, 2, 3, 0], [0, 0, 0, 1]], lower=[4, 1])
    pool = Pool(problem, Options(samples=2), Stop(INF))
    board = Board(reduce(problem, samples=2), pool)
    pool.offer(np.array([1, 0, 1, 1], np.int8), "search")
    assert (pool.status, board.cost_of_rank(0)) == ("feasible", Fraction(0.1) + Fraction(0.2))
    board.raise_bound_by_prices(np.array([-0.2]))
    assert pool.status == "optimal"


@pytest.mark.parametrize(("most", "infeasible"), [(2, False), (1, True)])
def test_a_row_whose_variables_are_all_fixed_in_the_last_round_is_judged_and_dropped(most, infeasible):
    A = [[1, 1, 0, 0], [1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 1]]
    problem = Problem.build([1, 1, -1, -1], A, [1, 1, 1, -INF], [most, 1, 1, 1])
    reduced = presolve(problem, Options(), Stop(0))
    assert (reduced.infeasible, reduced.kept_rows.tolist()) == (infeasible, [] if infeasible else [3])
