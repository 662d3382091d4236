"""The memory on series of related problems: it pays, and whatever it holds, no answer is wrong."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from scipy.optimize import milp

from model import families
from model.bank import Action, Bank
from model.families.series import moved
from model.fragment import Fragment
from model.pipeline import answer
from model.recall import recall
from solver import portfolio
from solver.options import Options
from solver.problem import Problem
from solver.search.prices import fitting
from solver.search.structure import Shape
from solver.stop import Stop
from tests.oracles import holds

SMALL = {
    "auction": partial(families.auction, bids=110, items=50),
    "independent set": partial(families.independent_set, n=100, degree=4),
    "cover": partial(families.cover, n=200, m=60, density=0.06),
    "assignment": partial(families.assignment, jobs=24, agents=4),
    "knapsack": partial(families.knapsack, n=40, m=3),
}


def solve(problem, network, bank, work, **options):
    return answer(problem, Options(work_limit=work, **options), network, bank, Stop(np.inf, work_limit=work))


def remember(bank, fragment):
    return bank.seen(fragment).after(Action.STORE_INC, fragment)


def optimum(problem):
    rows = problem.A, problem.lower, problem.upper
    result = milp(problem.costs, constraints=rows, integrality=1, bounds=(0, 1), options={"mip_rel_gap": 0})
    return result.fun if result.success else np.inf


def spoiled(fragment, rng):
    """With solutions, names, prices, searchers and a shape that mean nothing, and a bound false elsewhere."""
    packed = rng.permuted(fragment.packed, axis=1) if rng.random() < 0.5 else fragment.packed
    prices = rng.normal(size=len(fragment.prices) - rng.integers(2)) * 10.0 ** rng.integers(-30, 30)
    signature = replace(fragment.signature, tags=rng.permutation(fragment.signature.tags))
    paid = {str(rng.choice(["scout", "warm chains", "no such arm"])): 1.0}
    changes = {"packed": packed, "prices": prices.astype(np.float32), "paid": paid, "work": rng.choice([0, 1e8])}
    changes["shape"] = fragment.shape and Shape(*fragment.shape[:3], *(rng.random(6) < 0.5).tolist())
    return replace(fragment, signature=signature, bound=1e12, **changes)


@pytest.mark.parametrize("kind", ["costs", "edits", "bounds", "cuts"])
@pytest.mark.parametrize("family", SMALL)
def test_a_stale_and_misaligned_bank_changes_no_proved_value(network, monkeypatch, family, kind):
    monkeypatch.setattr(portfolio, "FEW_VARIABLES", 0)  # so that the searchers run on what is remembered
    monkeypatch.setattr("model.pipeline.at_once", lambda pool, bank: None)
    rng = np.random.default_rng(0)
    series, bank, x = families.SERIES[kind](SMALL[family], rng), Bank(), None
    for number in range(4):
        problem = series.send(x)
        found = solve(problem, network, bank, 10**11, seed=number)
        assert (found.slots_read > 0) == (number > 0)
        assert found.pool.status in ("optimal", "infeasible")
        assert found.pool.cost == pytest.approx(optimum(problem), rel=1e-9)
        x = found.pool.best and found.pool.best.x
        assert x is None or holds(problem, x)
        bank = remember(bank, spoiled(found.fragment(), rng) if number % 2 == 0 else found.fragment())


@pytest.mark.parametrize("kind", ["costs", "edits", "cuts"])
def test_with_memory_a_search_beats_one_with_thrice_the_work(network, kind):
    series = families.SERIES[kind](partial(families.independent_set, n=2000), np.random.default_rng(0))
    bank, x = Bank(), None
    for number in range(3):
        found = solve(series.send(x), network, bank, 150_000_000, seed=number)
        bank, x = remember(bank, found.fragment()), found.pool.best.x
    problem = series.send(x)
    assert solve(problem, network, bank, 8_000_000).pool.cost < solve(problem, network, None, 24_000_000).pool.cost


def test_a_fragment_keeps_good_solutions_that_differ_and_the_searchers_that_paid(network):
    problem = families.auction(np.random.default_rng(0), 1000, 200)
    fragment = solve(problem, network, Bank(), 100_000_000).fragment()
    best, *others = fragment.solutions
    assert others
    assert all(holds(problem, x) and problem.cost(best) < problem.cost(x) for x in others)
    assert sum(fragment.paid.values()) == pytest.approx(1, abs=0.05)
    assert fragment.work >= 100_000_000


def test_habits_tell_the_variables_that_never_change_from_the_others_and_the_new(fragment_of):
    names = [f"x{j}" for j in range(100)]
    problem = Problem.build(np.arange(100), [np.ones(100)], upper=90, names=names)
    often, always = np.arange(100) < 20, np.arange(100) < 10
    bank = Bank().seen(fragment_of(problem, often, always))
    habits = recall(replace(problem, c=problem.c + 1, names=[*names[:99], "new"]), bank).habits
    assert (np.sign(habits) == np.r_[[1] * 10, [0] * 10, [-1] * 79, 0]).all()


def test_solutions_that_are_far_from_holding_are_left_aside(fragment_of):
    problem = Problem.build(np.arange(1000), [np.ones(1000)], lower=300)
    bank = Bank().seen(fragment_of(problem, np.arange(1000) < 300))
    near, far = (recall(replace(problem, lower=np.array([need])), bank) for need in (305.0, 400.0))
    assert near.latest.sum() == 300
    assert (far.latest, far.habits, len(far.read)) == (None, None, 1)


def test_prices_are_used_only_if_they_bound_the_costs_better_than_none():
    problem = Problem.build([-3, -2], [[1, 1]], upper=1)
    assert fitting(problem, np.array([2.0])).tolist() == [2]
    assert fitting(problem, np.array([2000.0])) is None


def test_the_shape_of_the_rows_is_read_again_only_if_they_or_what_presolve_leaves_of_them_change():
    rng = np.random.default_rng(0)
    problem = families.auction(rng, 600, 120)
    fragment = solve(problem, None, None, 10**5).fragment()
    assert fragment.shape.cliques_only
    told = fragment.shape._replace(density=0.123)
    bank = Bank().seen(Fragment.from_bytes(replace(fragment, shape=told).to_bytes()))
    fewer = replace(problem, c=np.where(np.arange(problem.n) % 4, problem.c, -1.0))
    later = moved(problem, rng), problem.with_rows(np.arange(problem.m) > 0), fewer
    shapes = [solve(each, None, bank, 10**5).fragment().shape for each in later]
    assert [shape == told for shape in shapes] == [True, False, False]
