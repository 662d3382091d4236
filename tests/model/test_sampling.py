from itertools import combinations

import numpy as np
import pytest
from scipy.special import expit

from model import families
from model.bank import Bank
from model.pipeline import answer
from model.sampling import draw, sample
from solver.options import Options
from solver.pool import Pool
from solver.problem import BadInput, Problem
from solver.stop import Stop
from tests.oracles import feasible_points, holds

AT_MOST_ONE = Problem.build([3, 2, 1], [[1, 1, 1]], upper=1, sense="max")


def sampled(problem, network, bank=None, **options):
    return answer(problem, Options(method="sample", **options), network, bank, Stop(60))


def test_draws_follow_the_tempered_probabilities():
    scores, rng = np.array([-2.0, -0.3, 0.0, 1.0]), np.random.default_rng(0)
    shares = np.mean([draw(scores, 0.6, rng) for _ in range(4000)], axis=0)
    np.testing.assert_allclose(shares, expit(scores / 0.6), atol=0.025)


@pytest.mark.parametrize(
    ("scores", "x", "source"), [([-9, -9, 9], [0, 0, 1], "network"), ([-9, 4, 9], [0, 0, 1], "repair")]
)
def test_a_draw_is_repaired_if_need_be_and_never_improved(scores, x, source):
    pool = Pool(AT_MOST_ONE, Options(temperature=0.01), stop := Stop(60))
    sample(pool, np.array(scores, float), stop)
    assert [(s.x.tolist(), s.source) for s in pool.solutions] == [(x, source)]


def test_samples_are_feasible_apart_best_first_and_repeat_with_their_seed(network):
    problem = families.knapsack(np.random.default_rng(0), 40, 3)
    first, again, other = (sampled(problem, network, samples=8, min_distance=3, seed=seed) for seed in (1, 1, 2))
    xs, xs_again, xs_other = ([s.x.tolist() for s in found.pool.solutions] for found in (first, again, other))
    assert xs == xs_again != xs_other
    assert len(xs) == 8
    assert all(holds(problem, x) for x in xs)
    assert all(np.not_equal(x, y).sum() >= 3 for x, y in combinations(xs, 2))
    assert list(np.array(xs) @ problem.c) == sorted(np.array(xs) @ problem.c, reverse=True)
    assert first.pool.status == "feasible"
    assert first.probabilities.shape == (40,)
    assert 0 <= first.probabilities.min() < first.probabilities.max() <= 1


def test_asked_for_more_than_exist_it_gives_all_there_are(network):
    found = sampled(AT_MOST_ONE, network, samples=10)
    assert {s.x.tobytes() for s in found.pool.solutions} == {x.tobytes() for x in feasible_points(AT_MOST_ONE)}


def test_sampling_proves_nothing_and_returns_nothing_from_memory(network, fragment_of):
    bank = Bank().seen(fragment_of(AT_MOST_ONE, np.array([1, 0, 0]), bound=-3.0))
    found = sampled(AT_MOST_ONE, network, bank)
    assert (found.slots_read, found.pool.status) == (1, "feasible")
    assert found.pool.best.source in ("network", "repair")
    assert sampled(Problem.build([1], [[1]], lower=2), network).pool.status == "unknown"


def test_sampling_needs_a_network():
    with pytest.raises(BadInput, match="sample"):
        sampled(AT_MOST_ONE, None, model="none")


def test_one_draw_reaches_nine_tenths_of_the_optimum_on_the_papers_problems(network):
    rng, drawn, best = np.random.default_rng(7), 0.0, 0.0
    for seed in range(200):
        problem = families.paper(rng)
        points = np.arange(2**problem.n)[:, None] >> np.arange(problem.n) & 1
        best += (points[(points @ problem.A.T <= problem.upper).all(axis=1)] @ problem.c).max()
        drawn += problem.objective(sampled(problem, network, seed=seed).pool.best.x)
    assert drawn >= 0.9 * best
