from dataclasses import replace

import numpy as np
import pytest

from model import families, signature
from model.bank import Action, Bank
from model.families.series import moved
from model.recall import recall
from solver.problem import Problem

PROBLEM = families.knapsack(np.random.default_rng(0), 200, 4)
X = (np.arange(200) % 7 == 0).astype(np.int8)


def bank_of(*fragments):
    bank = Bank()
    for fragment in fragments:
        bank = bank.after(Action.STORE_INC, fragment)
    return bank


def test_a_related_problem_is_found_among_unrelated_ones_of_its_shape(fragment_of):
    rng = np.random.default_rng(1)
    others = [fragment_of(families.knapsack(rng, 200, 4), 1 - X) for _ in range(63)]
    related = fragment_of(PROBLEM, X)
    recalled = recall(replace(moved(PROBLEM, rng), upper=PROBLEM.upper + 50), bank_of(related, *others))
    assert recalled.read == [related]
    assert np.array_equal(recalled.solutions, [X])
    assert not recalled.repeats


def test_variables_follow_their_names_as_they_come_go_and_move(fragment_of):
    series = families.SERIES["edits"](lambda rng: PROBLEM, np.random.default_rng(0))
    before, after = series.send(None), series.send(None)
    value = dict(zip(before.names, 2 * X[: before.n] - 1, strict=True))
    recalled = recall(after, bank_of(fragment_of(before, X[: before.n])))
    assert recalled.votes.tolist() == [[value.get(name, 0) for name in after.names]]


@pytest.mark.parametrize("names", [None, [f"new{j}" for j in range(200)]])
def test_without_common_names_variables_go_by_position(fragment_of, names):
    before = replace(PROBLEM, names=[f"old{j}" for j in range(200)])
    recalled = recall(replace(PROBLEM, c=PROBLEM.c + 1, names=names), bank_of(fragment_of(before, X)))
    assert np.array_equal(recalled.solutions, [X])


def test_solutions_are_ranked_on_the_present_problem_feasible_ones_first_and_each_once(fragment_of):
    roomy = replace(PROBLEM, upper=5 * PROBLEM.upper)
    poor, too_heavy = X * (np.arange(200) < 50), np.ones(200, np.int8)
    recalled = recall(PROBLEM, bank_of(*(fragment_of(roomy, x) for x in (X, poor, X, too_heavy))))
    assert np.array_equal(recalled.solutions, [X, poor, too_heavy])
    assert recalled.holds == [True, True, False]


def test_the_window_is_read_too(fragment_of):
    assert recall(PROBLEM, Bank().seen(fragment_of(PROBLEM, X))).repeats


def test_tiny_problems_are_seldom_related_by_chance(fragment_of):
    rng = np.random.default_rng(0)
    bank = bank_of(*(fragment_of(families.paper(rng, 8)) for _ in range(64)))
    assert sum(bool(recall(families.paper(rng, 8), bank).read) for _ in range(100)) < 10


@pytest.mark.parametrize(
    "change",
    [
        {"c": PROBLEM.c + (np.arange(200) == 3) * 1e-9},
        {"upper": PROBLEM.upper + np.array([0, 0, 0, 1])},
        {"lower": np.zeros(4)},
        {"A": Problem.build(PROBLEM.c, PROBLEM.A.toarray()[:, ::-1]).A},
        {"sense": "min"},
        {"offset": 1.0},
        {"tolerance": 1e-6},
    ],
    ids=lambda change: next(iter(change)),
)
def test_any_change_to_the_problem_makes_it_no_repeat(fragment_of, change):
    assert not recall(replace(PROBLEM, **change), bank_of(fragment_of(PROBLEM, X))).repeats


def test_another_version_of_the_product_sees_no_repeat(fragment_of, monkeypatch):
    bank = bank_of(fragment_of(PROBLEM, X))
    assert recall(PROBLEM, bank).repeats
    monkeypatch.setattr(signature, "VERSION", "another")
    recalled = recall(PROBLEM, bank)
    assert recalled.read
    assert not recalled.repeats


@pytest.mark.parametrize("unit", [1e12, 1e-200, 1e-315])
def test_a_sketch_is_the_same_in_any_units(unit):
    scaled = replace(PROBLEM, c=PROBLEM.c * unit, A=PROBLEM.A * unit)
    assert signature.Signature.of(scaled).sketch == pytest.approx(signature.Signature.of(PROBLEM).sketch, abs=1e-5)
