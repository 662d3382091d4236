from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from model import families, pipeline
from model.bank import Bank
from model.families.series import moved
from model.pipeline import answer, at_once
from solver.options import Options
from solver.pool import Pool
from solver.problem import Problem
from solver.stop import Stop
from tests.oracles import holds, optimum_by_brute_force

HARD = families.knapsack(np.random.default_rng(0), 150, 10)
TINY = Problem.build([5, 4, 3], [[2, 3, 1]], upper=3, sense="max")


def solve(problem, network, bank=None, work=3_000_000, **options):
    return answer(problem, Options(60, work_limit=work, **options), network, bank, Stop(60, work_limit=work))


def prove(problem, network, bank=None, **options):
    return solve(problem, network, bank, work=10**9, **options)


def after(found):
    return Bank().seen(found.fragment())


@pytest.fixture
def no_shortcut(monkeypatch):
    monkeypatch.setattr(pipeline, "at_once", lambda pool, bank: None)


def test_a_tiny_problem_is_proved_at_once_and_still_known_again():
    first = at_once(Pool(TINY, Options(), Stop(60)), Bank())
    assert (first.pool.status, first.pool.best.x.tolist(), first.repeat) == ("optimal", [1, 0, 1], False)
    assert at_once(Pool(TINY, Options(), Stop(60)), after(first)).repeat


@pytest.mark.parametrize(("problem", "options"), [(HARD, {}), (TINY, {"method": "sample"}), (TINY, {"model": "paper"})])
def test_hard_problems_sampling_and_the_paper_core_take_no_shortcut(problem, options):
    assert at_once(Pool(problem, Options(**options), Stop(60))) is None


@pytest.mark.parametrize("model", ["graph", "none"])
def test_a_counted_search_gives_a_checked_answer_that_repeats(network, model):
    first, again = (solve(HARD, network, model=model, seed=3) for _ in range(2))
    assert holds(HARD, first.pool.best.x)
    assert np.array_equal(first.pool.best.x, again.pool.best.x)


def test_model_none_never_runs_the_network():
    assert solve(HARD, object(), model="none").pool.status == "feasible"


def test_a_related_request_starts_from_the_remembered_answer(network):
    first = solve(HARD, network, Bank(), work=30_000_000)
    related = moved(HARD, np.random.default_rng(0))
    second = solve(related, network, after(first), work=1)
    assert (first.slots_read, second.slots_read, second.repeat) == (0, 1, False)
    assert "memory" in [step.source for step in second.pool.trace]
    assert second.pool.cost <= related.cost(first.pool.best.x)


@pytest.mark.usefixtures("no_shortcut")
def test_an_exact_repeat_returns_its_proof_without_a_search(network, monkeypatch):
    bank = after(prove(TINY, network))
    monkeypatch.delattr(pipeline.portfolio, "run")
    again = prove(TINY, network, bank)
    assert (again.repeat, again.pool.status, again.pool.best.source) == (True, "optimal", "memory")


@pytest.mark.usefixtures("no_shortcut")
def test_a_repeat_that_wants_more_samples_searches_on(network):
    again = prove(TINY, network, after(prove(TINY, network)), samples=3)
    assert [TINY.objective(s.x) for s in again.pool.solutions] == [8, 5, 4]
    assert again.repeat


@pytest.mark.usefixtures("no_shortcut")
def test_infeasibility_carries_over_to_other_costs_but_not_to_other_bounds(network):
    impossible = Problem.build([1, 2, 3], [[1, 1, 0], [0, 0, 1], [1, 1, 0]], [2, 0, -np.inf], [np.inf, 1, 1])
    bank = after(prove(impossible, network))
    explained = prove(replace(impossible, c=np.ones(3)), network, bank, explain=True)
    assert (explained.pool.status, explained.conflict) == ("infeasible", [0, 2])
    assert prove(replace(impossible, upper=np.array([np.inf, 1, 2])), network, bank).pool.status == "optimal"


def test_a_start_is_used_if_it_holds_and_does_no_harm_if_not(network):
    good = solve(HARD, network, work=30_000_000).pool.best
    assert solve(HARD, network, work=1, start=good.x).pool.best.source == "start"
    assert holds(HARD, solve(HARD, network, start=np.ones(HARD.n, np.int8)).pool.best.x)


def test_a_watcher_sees_the_best_so_far_and_may_call_the_search_off(network):
    seen = []
    stop = Stop(60, cancelled=lambda: seen[0].pool.best is not None)
    found = answer(HARD, Options(60), network, None, stop, watch=seen.append)
    assert found.pool is seen[0].pool
    assert found.pool.status == "feasible"
    assert stop.remaining > 0


@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(st.integers(0, 2**32))
def test_whatever_the_bank_holds_the_proved_answer_is_right(network, fragment_of, seed):
    rng = np.random.default_rng(seed)
    names = [f"x{j}" for j in range(7)]
    problem = replace(families.paper(rng, 7), names=names)
    problem = replace(problem, upper=problem.upper - rng.integers(0, 60))
    bank = Bank()
    for stale in (
        replace(problem, c=problem.c + rng.integers(0, 3, 7)[::-1] + 1),
        replace(problem, upper=problem.upper + 200),
        replace(problem, names=list(rng.permutation(names)), sense="min"),
    ):
        bank = bank.seen(fragment_of(stale, *rng.integers(0, 2, (3, 7)), bound=1e9))
    bank = bank.seen(fragment_of(problem, *rng.integers(0, 2, (2, 7))))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pipeline, "at_once", lambda pool, bank: None)
        pool = prove(problem, network, bank).pool
    optimum = optimum_by_brute_force(problem)
    assert pool.status == ("infeasible" if optimum is None else "optimal")
    assert (pool.best and problem.objective(pool.best.x)) == optimum


def test_a_start_that_presolve_has_mended_is_not_called_the_start(network, no_shortcut):
    forced = Problem.build(HARD.costs, [*HARD.A.toarray(), np.arange(150) == 0], [-np.inf] * 10 + [1], [*HARD.upper, 1])
    first = solve(forced, network, start=np.zeros(150, np.int8)).pool.trace[0]
    assert (first.cost, first.source) == (HARD.costs[0], "search")
