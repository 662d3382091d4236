import numpy as np
import pytest

from model import families
from solver.problem import Problem
from solver.search.chains import BARRED
from solver.search.walks import KINDS, POLISHER, kinds_for
from tests.oracles import holds, optimum_by_brute_force


def walked(problem, x, work=20_000):
    walk = KINDS[POLISHER].begin(problem, np.zeros(problem.m), x, np.random.default_rng(0), spread=0)
    for progress in np.linspace(0, 1, 30):
        walk.advance(progress, work)
    return walk


def with_cut(problem, x, dropped):
    A, upper = np.vstack([problem.A.toarray(), x]), np.r_[problem.upper, x.sum() - dropped]
    return Problem.build(problem.c, A, upper=upper, sense=problem.sense)


def packing(seed, bids, items):
    auction = families.auction(np.random.default_rng(seed), bids, items, largest=4)
    return Problem.build(auction.costs, auction.A, upper=1)


@pytest.mark.parametrize("seed", range(8))
def test_chains_find_the_best_packing_even_from_a_start_full_of_clashes(seed):
    problem = packing(seed, 14, 10)
    best = walked(problem, np.ones(problem.n, np.int8)).best
    assert holds(problem, best.x)
    assert best.cost[0] == optimum_by_brute_force(problem)


def test_the_gains_are_those_of_the_point():
    problem = packing(0, 300, 80)
    walk = walked(problem, np.zeros(problem.n, np.int8))
    rivals = ((problem.A.T @ problem.A).toarray() > 0) & ~np.eye(problem.n, dtype=bool)
    x, worth = walk._state.x.astype(np.int64), walk._model.worth
    assert walk._state.gain.tolist() == (worth - rivals @ (worth * x) - BARRED * x).tolist()


def test_a_cut_that_forbids_the_start_is_mended_at_little_cost():
    problem = packing(1, 300, 80)
    first = walked(problem, np.zeros(problem.n, np.int8), 200_000).best
    cut = with_cut(problem, first.x, 3)
    second = walked(cut, first.x, 200_000).best
    assert holds(cut, second.x)
    assert second.cost[0] == cut.cost(second.x) < 0.97 * first.cost[0]


def test_a_few_cuts_leave_a_packing_its_walks_but_a_tight_budget_does_not():
    problem = packing(2, 300, 80)
    x = (np.arange(300) % 3 == 0).astype(np.int8)
    assert kinds_for(with_cut(problem, x, 2)) == kinds_for(problem)
    assert POLISHER in kinds_for(problem)[1]
    assert POLISHER not in kinds_for(with_cut(problem, x, 90))[1]
