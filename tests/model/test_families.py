import numpy as np
import pytest

from model import families
from model.families.mixture import SHAPES
from solver.cbc import solve_with_cbc
from solver.check import is_feasible
from tests.oracles import feasible_points


def same(p, q):
    arrays = [(p.c, q.c), (p.A.toarray(), q.A.toarray()), (p.lower, q.lower), (p.upper, q.upper)]
    return all(np.array_equal(a, b) for a, b in arrays)


def small_knapsack(rng):
    return families.knapsack(rng, 200, 4)


def take(kind, count, x=None):
    series = families.SERIES[kind](small_knapsack, np.random.default_rng(0))
    return [series.send(None), *(series.send(x) for _ in range(count - 1))]


def test_the_papers_problems_are_feasible_and_in_its_ranges():
    rng = np.random.default_rng(0)
    for problem in (families.paper(rng) for _ in range(15)):
        A = problem.A.toarray()
        assert 3 <= problem.n <= 10
        assert 1 <= problem.m <= 5
        assert np.abs(np.r_[A.ravel(), problem.c, problem.upper]).max() <= 99
        assert (A == 0).sum(axis=1).max() <= problem.n / 3
        assert feasible_points(problem)


@pytest.mark.parametrize("name", SHAPES)
def test_a_family_repeats_with_its_seed_and_is_not_infeasible(name):
    first, again, other = (SHAPES[name][1](np.random.default_rng(seed), 120) for seed in (1, 1, 2))
    assert same(first, again)
    assert not same(first, other)
    assert solve_with_cbc(first, 0.05).status != "infeasible"


def test_an_independent_set_has_one_row_for_each_distinct_edge():
    problem = families.independent_set(np.random.default_rng(0), 60, 10)
    edges = {tuple(np.flatnonzero(row)) for row in problem.A.toarray()}
    assert len(edges) == problem.m == 300
    assert {len(edge) for edge in edges} == {2}


def test_costs_move_by_five_percent_and_nothing_else_does():
    first, second = take("costs", 2)
    assert first.A is second.A
    assert np.array_equal(first.upper, second.upper)
    assert np.std(first.c / second.c) == pytest.approx(0.05 * 2**0.5, rel=0.2)


def test_edits_keep_a_named_variables_numbers():
    first, second = take("edits", 2)
    before, after = (dict(zip(p.names, zip(p.c, *p.A.toarray(), strict=True), strict=True)) for p in (first, second))
    assert len(before.keys() ^ after.keys()) == 4
    assert all(before[name] == after[name] for name in before.keys() & after.keys())


def test_a_cut_forbids_the_last_answer_and_its_neighbours():
    x = (np.arange(200) < 10).astype(np.int8)
    first, second = take("cuts", 2, x)
    assert is_feasible(first, x)
    assert not is_feasible(second, x * (np.arange(200) >= 1).astype(np.int8))
    assert is_feasible(second, x * (np.arange(200) >= 2).astype(np.int8))
