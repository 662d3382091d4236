import math
import time
from fractions import Fraction

import numpy as np
import pytest

from solver.options import Options
from solver.pool import Pool
from solver.problem import Problem
from solver.stop import Stop


def bits(text):
    return np.array(list(text), np.int8)


def pool_of(c, upper=math.inf, **options):
    return Pool(Problem.build(c, [np.ones(len(c))], upper=upper), Options(**options), Stop(math.inf))


def held(pool):
    return ["".join(map(str, s.x)) for s in pool.solutions]


def test_a_point_that_fails_the_check_never_enters():
    pool = pool_of([-1, -1], upper=1)
    assert not pool.offer(bits("11"), "search")
    assert (pool.status, pool.solutions, pool.trace) == ("unknown", [], [])


@pytest.mark.parametrize(("first_answer", "time_limit"), [(0.01, 0.1), (0.2, 0.25), (0.39, 0.4)])
def test_a_first_answer_brings_the_deadline_forward_but_may_be_improved(monkeypatch, first_answer, time_limit):
    stop = Stop(0.4, started=0.0, answered_limit=0.1)
    pool = Pool(Problem.build([-1, -1], [[1, 1]], upper=1), Options(), stop)
    monkeypatch.setattr(time, "monotonic", lambda: first_answer)
    pool.offer(bits("11"), "search")
    assert stop.time_limit == 0.4
    pool.offer(bits("00"), "search")
    monkeypatch.setattr(time, "monotonic", lambda: first_answer + 0.04)
    pool.offer(bits("01"), "search")
    assert stop.time_limit == pytest.approx(time_limit)


def test_it_keeps_the_best_few_once_each_and_traces_improvements():
    pool = pool_of([1, 2, 4], samples=3)
    for x in "001", "111", "001", "010", "110", "011":
        pool.offer(bits(x), "search")
    assert held(pool) == ["010", "110", "001"]
    assert [step.cost for step in pool.trace] == [4, 2]


def test_a_better_point_replaces_those_too_near_it_and_a_worse_one_stays_out():
    pool = pool_of([1, 2, 4, 8], samples=3, min_distance=2)
    for x in "1100", "1010", "0111", "1000", "1001":
        pool.offer(bits(x), "search")
    assert held(pool) == ["1000", "0111"]


def test_integer_costs_are_compared_exactly_beyond_what_a_float_holds():
    pool = pool_of([1e15] * 20 + [1])
    pool.offer(bits("1" * 21), "search")
    pool.raise_bound(2e16)
    assert (pool.cost, pool.status) == (2e16, "feasible")
    pool.offer(bits("1" * 20 + "0"), "search")
    assert (held(pool), pool.status) == (["1" * 20 + "0"], "optimal")


def test_a_bound_is_rounded_down_and_proves_when_it_reaches_the_cost():
    pool = pool_of([0.1, 0.7])
    pool.offer(bits("11"), "search")
    pool.raise_bound(Fraction(1, 10))
    assert 0.0999 < pool.bound <= Fraction(1, 10)
    assert (pool.status, pool.settled) == ("feasible", False)
    pool.raise_bound(pool.cost)
    assert (pool.status, pool.gap, pool.settled) == ("optimal", 0, True)


def test_a_gap_settles_without_a_claim_of_optimality():
    pool = pool_of([100], gap=0.05)
    pool.offer(bits("1"), "search")
    pool.raise_bound(94)
    assert not pool.settled
    pool.raise_bound(96)
    assert (pool.status, pool.settled) == ("feasible", True)


def test_several_samples_are_settled_only_when_no_better_ones_can_exist():
    pool = pool_of([1, 2], samples=2)
    for x in "00", "11":
        pool.offer(bits(x), "search")
    pool.raise_bound(0)
    assert (pool.status, pool.settled) == ("optimal", False)
    pool.close([bits("00"), bits("10")])
    assert (held(pool), [s.source for s in pool.solutions], pool.settled) == (["00", "10"], ["search", "exact"], True)


def test_an_infinite_bound_with_no_point_is_infeasibility():
    pool = pool_of([1], samples=5)
    pool.raise_bound(math.inf)
    assert (pool.status, pool.bound, pool.gap, pool.settled) == ("infeasible", math.inf, None, True)


def test_the_history_of_the_bound_stays_short_and_ends_with_the_present_one():
    stop = Stop(math.inf)
    pool = Pool(Problem.build([5000], [[1]], lower=1), Options(), stop)
    pool.offer(bits("1"), "search")
    for step in range(1, 2001):
        stop.started -= 1
        pool.raise_bound(step)
        pool.raise_bound(step - 1)
        assert pool.bounds[-1][1] == step
    assert 50 < len(pool.bounds) < 200
    assert all(bound <= seconds for seconds, bound in pool.bounds)
    pool.close()
    assert pool.bounds[-1][1] == 5000
