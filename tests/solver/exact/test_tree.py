import math

import numpy as np
import pytest
from scipy.optimize import linprog
from scipy.sparse import csr_array, eye_array, vstack

from benchmarks import awkward
from model import families
from solver.check import is_feasible
from solver.exact import Tree, lp
from solver.exact import tree as trees
from solver.problem import Problem
from tests.oracles import optimum_by_highs, points_by_cost

FAMILIES = [
    (families.dense, (40, 20)),
    (families.knapsack, (30, 3)),
    (families.cover, (60, 40, 0.1)),
    (families.independent_set, (40,)),
    (families.assignment, (8, 4)),
]


def best_of(tree, work=10**6):
    best = None
    while not tree.finished:
        if (x := tree.improve(work)) is not None:
            best = x
    return best


@pytest.fixture(params=["tableau", "revised"])
def simplex(request, monkeypatch):
    monkeypatch.setattr(lp, "suits_tableau", lambda *shape: request.param == "tableau")


@pytest.mark.usefixtures("simplex")
@pytest.mark.parametrize(("family", "size"), FAMILIES)
def test_it_finds_the_optimum_however_it_is_paused_and_however_few_slots_it_has(family, size, monkeypatch):
    problem = family(np.random.default_rng(0), *size)
    whole, paused = Tree(problem), Tree(problem)
    for module in lp, trees:
        monkeypatch.setattr(module, "MOST_SLOTS", 3)
    points = best_of(whole, 10**10), best_of(paused, 300), best_of(Tree(problem))
    assert all(is_feasible(problem, x) for x in points)
    assert {problem.cost(x) for x in points} == {optimum_by_highs(problem)}
    assert whole.nodes == paused.nodes


@pytest.mark.usefixtures("simplex")
def test_it_returns_exactly_the_feasible_points():
    rng = np.random.default_rng(1)
    for _ in range(300):
        problem = awkward.small(rng, 6)
        tree, found = Tree(problem), set()
        while not tree.finished:
            if (x := tree.next_point(10**6)) is not None:
                found.add(x.tobytes())
        assert found == {x.tobytes() for _, x in points_by_cost(problem)}


@pytest.mark.usefixtures("simplex")
def test_dives_that_begin_again_and_again_lose_no_point():
    rng = np.random.default_rng(0)
    problem = families.assignment(rng, 12, 4)
    tree, costs = Tree(problem, diving=True), []
    for work in [20_000] * 10 + [10**10]:
        tree.dive(rng.random(problem.n))
        costs += [] if (x := tree.improve(work)) is None else [problem.cost(x)]
    assert tree.finished
    assert costs[-1] == optimum_by_highs(problem)


def test_a_path_of_over_a_thousand_branches_loses_no_point():
    n = 1100
    tree, found = Tree(Problem.build(np.full(n, 2), np.ones((1, n)), upper=n - 1), cutoff=3), set()
    while not tree.finished:
        if (x := tree.next_point(10**7)) is not None:
            found.add(x.tobytes())
    assert len(found) == n + 1


def test_a_basis_too_wide_to_hold_costs_only_time(monkeypatch):
    monkeypatch.setattr(lp, "suits_tableau", lambda *shape: False)
    monkeypatch.setattr("solver.exact.revised.WIDEST", 1)
    problem = families.independent_set(np.random.default_rng(0), 40)
    assert problem.cost(best_of(Tree(problem))) == optimum_by_highs(problem)


def test_the_cutoff_is_strict_and_the_bound_never_passes_the_optimum():
    problem = families.knapsack(np.random.default_rng(2), 40, 5)
    optimum = optimum_by_highs(problem)
    assert best_of(Tree(problem, optimum)) is None
    tree = Tree(problem, optimum + 1)
    while (x := tree.improve(2000)) is None:
        assert 1.05 * optimum < tree.bound <= optimum or tree.nodes == 0
    assert problem.cost(x) == optimum
    assert (best_of(tree), tree.bound, tree.closed) == (None, math.inf, 1)


@pytest.mark.usefixtures("simplex")
def test_the_root_has_the_bound_of_the_lp():
    problem = families.dense(np.random.default_rng(3), 80, 40)
    relaxed = linprog(problem.costs, problem.A, problem.upper, bounds=(0, 1))
    tree = Tree(problem)
    while tree.nodes < 1:
        tree.improve(1000)
    assert relaxed.fun <= tree.bound <= relaxed.fun + 1


def test_a_slice_ends_in_the_middle_of_a_long_propagation():
    """Each link of the chain of implications has the long row read again, for its one heavy variable."""
    n = 3000
    chain = eye_array(n - 2, n) - eye_array(n - 2, n, k=1)
    A = vstack([chain, csr_array([[1] * (n - 1) + [n]])])
    tree = Tree(Problem.build(-np.ones(n), A, upper=[0] * (n - 2) + [n - 2]))
    tree.improve(100_000)
    assert tree.work < 150_000
    tree.lower_cutoff(-(n - 3))
    assert best_of(tree, 10**7).tolist() == [0] + [1] * (n - 2) + [0]


def test_points_that_fail_the_check_count_as_work(monkeypatch):
    """Rows so tiny round to nothing, and let in every point."""
    checked = []
    monkeypatch.setattr("solver.exact.tree.is_feasible", lambda *both: checked.append(is_feasible(*both)))
    Tree(Problem.build(-np.ones(60), [np.full(60, 1e-310)], upper=5e-310)).improve(500_000)
    assert 10 < len(checked) <= 100
