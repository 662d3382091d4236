from itertools import islice

import numpy as np

from solver.problem import Problem
from solver.search.dives import _dive, _learn, dives
from tests.oracles import optimum_by_brute_force


def test_dives_left_to_finish_end_on_the_optimum(problem, commons_of):
    commons = commons_of(problem)
    assert len(list(islice(dives(commons, np.random.default_rng(0)), 1000))) < 1000
    assert commons.board.pool.cost == optimum_by_brute_force(problem)


def test_dives_solve_a_planted_formula_that_takes_many_dead_ends(commons_of):
    rng, n = np.random.default_rng(0), 200
    planted, A = rng.integers(0, 2, n), np.zeros((1000, n))
    for row in A:
        row[rng.choice(n, 3, replace=False)] = rng.choice([-1, 1], 3)
    lower = 1 - (A < 0).sum(axis=1)
    both = (A @ planted >= lower) & (A @ (1 - planted) >= lower)
    commons = commons_of(Problem.build(np.zeros(n), A[both], lower[both]))
    list(islice(dives(commons, rng), 3000))
    assert commons.cost == 0


def test_dives_never_give_a_variable_both_values_when_sums_are_too_large_for_floats(commons_of, monkeypatch):
    def learn_and_look(limits, trail, order, conflict):
        _learn(limits, trail, order, conflict)
        assert not (trail.true[::2] & trail.true[1::2]).any()

    monkeypatch.setattr("solver.search.dives._dive", _dive.py_func)
    monkeypatch.setattr("solver.search.dives._learn", learn_and_look)
    for seed in 15, 37, 47:
        rng, shape = np.random.default_rng(seed), (4, 60)
        A = np.where(rng.random(shape) < 0.6, 1e15 - rng.integers(0, 4, shape), rng.integers(1, 4, shape))
        A *= rng.choice([1, -1], shape)
        b = A @ rng.integers(0, 2, 60)
        list(islice(dives(commons_of(Problem.build(rng.integers(1, 9, 60), A, b, b)), rng), 10))
