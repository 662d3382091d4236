import numpy as np
import pytest
import torch
from scipy.optimize import LinearConstraint, milp
from scipy.special import expit

from model import families
from model.bank import Bank
from model.families.series import moved
from model.graph.inputs import Graph, Scaled
from model.pipeline import answer
from model.recall import recall
from solver.options import Options
from solver.problem import Problem
from solver.stop import Stop

PROBLEM = families.assignment(np.random.default_rng(0), 12, 3)


def propose(network, problem, recalled=None):
    return network.propose(problem, recalled, Stop(np.inf))


def test_the_order_scale_and_sign_of_rows_and_costs_change_nothing(network):
    rng = np.random.default_rng(0)
    rows, variables = rng.permutation(PROBLEM.m), rng.permutation(PROBLEM.n)
    scales = rng.choice([-1024, 1 / 4096, 8], PROBLEM.m)
    bounds = np.sort([PROBLEM.lower[rows] * scales, PROBLEM.upper[rows] * scales], axis=0)
    A = PROBLEM.A.toarray()[rows][:, variables] * scales[:, None]
    plain = propose(network, PROBLEM)
    twisted = propose(network, Problem.build(-1e6 * PROBLEM.c[variables], A, *bounds, sense="max"))
    np.testing.assert_allclose(twisted.scores, plain.scores[variables], atol=0.02)
    np.testing.assert_allclose(twisted.prices * scales / 1e6, plain.prices[rows], rtol=0.01, atol=0.01)


def test_problems_side_by_side_get_what_each_gets_alone(network):
    problems = [PROBLEM, families.paper(np.random.default_rng(0))]
    *_, belief = network(Graph([Scaled.of(p) for p in problems]), torch.zeros(sum(p.n for p in problems)))
    np.testing.assert_allclose(
        belief.scores(), np.concatenate([propose(network, p).scores for p in problems]), atol=0.02
    )


@pytest.mark.parametrize(
    "problem",
    [
        Problem.build([1, -1], np.zeros((0, 2))),
        Problem.build([0, 0], [[0, 0], [1, 1]], lower=[-1, 5]),
        Problem.build([1e15, 1e-300], [[1e-300, 1e-310], [1e15, 1e-15]], -1e15, [1e15, 0]),
        Problem.build([3], [[1]]),
    ],
)
def test_degenerate_problems_get_finite_numbers(network, problem):
    proposal = propose(network, problem)
    assert (proposal.scores.shape, proposal.prices.shape) == ((problem.n,), (problem.m,))
    assert np.isfinite(np.r_[proposal.scores, proposal.prices]).all()


@pytest.mark.parametrize("family", [families.knapsack, lambda rng: families.cover(rng, 2500, 300), families.assignment])
def test_prices_give_a_bound_near_the_linear_relaxations_beyond_the_training_sizes(network, family):
    problem = family(np.random.default_rng(0))
    relaxed = milp(problem.costs, constraints=LinearConstraint(problem.A, problem.lower, problem.upper), bounds=(0, 1))
    prices = propose(network, problem).prices
    bounds = np.where(prices > 0, problem.upper, np.where(prices < 0, problem.lower, 0))
    bound = np.minimum(problem.costs + problem.A.T @ prices, 0).sum() - prices @ bounds
    assert relaxed.fun - 0.08 * abs(relaxed.fun) < bound <= relaxed.fun + 1e-6


def test_a_pass_ends_when_it_is_told_to(network):
    asked = []
    proposal = network.propose(PROBLEM, None, Stop(np.inf, cancelled=lambda: asked.append(1) or len(asked) == 3))
    assert len(asked) == 3
    assert not np.allclose(proposal.scores, propose(network, PROBLEM).scores)


def test_the_reader_leans_towards_a_good_remembered_solution(network):
    rng = np.random.default_rng(0)
    before = families.auction(rng, 300, 60)
    options, stop = Options(work_limit=10**7), Stop(np.inf, work_limit=10**7)
    fragment = answer(before, options, network, None, stop).fragment()
    now = moved(before, rng)
    cold, warm = (propose(network, now, recalled) for recalled in (None, recall(now, Bank().seen(fragment))))
    cold_distance, warm_distance = (np.abs(expit(p.scores) - fragment.solutions[0]).sum() for p in (cold, warm))
    assert warm_distance < 0.8 * cold_distance
