import numpy as np
import pytest

from model import families
from solver.search.walks import KINDS, POLISHER, kinds_for
from tests.oracles import holds, optimum_by_brute_force
from tests.solver.search.conftest import mixed_problem


def walked(kind, problem):
    walk = kind.begin(problem, np.zeros(problem.m), np.zeros(problem.n, np.int8), np.random.default_rng(0), spread=0)
    for progress in np.linspace(0, 1, 50):
        walk.advance(progress, 20_000)
    return walk.best


@pytest.mark.parametrize("name", KINDS)
def test_a_walk_records_only_feasible_points_at_their_true_cost(name):
    found = [(p, best) for p in map(mixed_problem, range(20)) if (best := walked(KINDS[name], p)).cost[0] < np.inf]
    assert len(found) >= (5 if name == POLISHER else 15)  # it can clear a variable only by setting a rival
    for problem, best in found:
        assert holds(problem, best.x)
        assert best.cost[0] == problem.cost(best.x)


def test_some_walk_reaches_the_optimum(problem):
    assert min(walked(kind, problem).cost[0] for kind in KINDS.values()) == optimum_by_brute_force(problem)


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
