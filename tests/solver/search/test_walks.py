import numpy as np
import pytest

from model import families
from solver.check import is_feasible
from solver.search.walks import KINDS, kinds_for
from tests.oracles import optimum_by_brute_force


@pytest.mark.parametrize("name", KINDS)
def test_a_walk_records_only_feasible_points_at_their_true_cost(name, problem):
    rng = np.random.default_rng(0)
    walk = KINDS[name].begin(problem, np.zeros(problem.m), np.zeros(problem.n, np.int8), rng, spread=0)
    for progress in np.linspace(0, 1, 50):
        walk.advance(progress, 20_000)
        if walk.best.cost[0] < np.inf:
            assert is_feasible(problem, walk.best.x)
            assert walk.best.cost[0] == problem.cost(walk.best.x)
    assert walk.best.cost[0] < np.inf


def test_some_walk_reaches_the_optimum(problem):
    rng = np.random.default_rng(0)
    costs = []
    for kind in KINDS.values():
        walk = kind.begin(problem, np.zeros(problem.m), np.zeros(problem.n, np.int8), rng, spread=0)
        for progress in np.linspace(0, 1, 50):
            walk.advance(progress, 20_000)
        costs.append(walk.best.cost[0])
    assert min(costs) == optimum_by_brute_force(problem)


@pytest.mark.parametrize(
    ("family", "size", "expected"),
    [
        (families.dense, (200, 100), ("anneal",)),
        (families.knapsack, (100, 5), ("swap",)),
        (families.cover, (500, 100), ("weighting", "supple")),
        (families.independent_set, (200,), ("stiff",)),
        (families.auction, (200, 60), ("stiff",)),
        (families.assignment, (50, 10), ("ejection",)),
    ],
)
def test_the_rows_choose_the_walks(family, size, expected):
    assert kinds_for(family(np.random.default_rng(0), *size))[0] == expected
