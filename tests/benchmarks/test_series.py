from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from benchmarks.peers import Claim
from benchmarks.scoring import speed_up
from benchmarks.series.report import report
from benchmarks.series.running import MEMORY, OFF, START, ours, take_through
from benchmarks.series.suite import Run
from benchmarks.series.turns import Turns
from model import families


def run_of(kind):
    family = partial(families.auction, bids=100, items=30)
    return Run(kind, "auction", 0, lambda: families.SERIES[kind](family, np.random.default_rng(0)), 4, 2, limit=5.0)


def test_the_speed_up_is_to_the_worse_of_the_two_final_costs():
    quick, slow = [(0.015, 9.0), (0.9, 7.0)], [(0.1, 12.0), (0.395, 10.0)]
    assert speed_up(quick, slow) == pytest.approx(20)
    assert speed_up(slow, quick) == pytest.approx(1 / 20)
    assert (speed_up(quick, []), speed_up([], quick), speed_up([], [])) == (10, 0.1, 1)


def test_a_rival_starts_from_its_last_answer_by_name_and_a_wrong_answer_counts_as_none(tmp_path):
    calls, turns = [], Turns(tmp_path / "turns")

    def solver(problem, limit, start):
        calls.append(None if start is None else [name for name, one in zip(problem.names, start, strict=True) if one])
        x = [name == max(problem.names) or len(calls) == 2 for name in problem.names]
        return Claim(np.array(x, np.int8), False, 0.5)

    take_through(run_of("edits"), START, solver, turns)
    done = Turns(tmp_path / "turns").of(run_of("edits").name, START)
    assert [len(turn.trace) for turn in done.values()] == [1, 0, 1, 1]
    assert calls == [None, ["x99"], ["x99"], ["x99"]]


def test_every_solver_gets_the_cuts_that_the_answers_with_memory_made(client, tmp_path):
    run, turns = run_of("cuts"), Turns(tmp_path / "turns")
    for name in MEMORY, OFF:
        take_through(run, name, ours(client, name), turns)
    with_memory, without = ([turns.of(run.name, name)[k].trace[-1][1] for k in (2, 3)] for name in (MEMORY, OFF))
    assert with_memory == without
    assert with_memory[0] > turns.of(run.name, MEMORY)[0].trace[-1][1]
    assert sorted(turns.of(run.name, OFF)) == [2, 3]
    assert "| cuts | **" in report([run], turns)
    assert "| cuts" not in report([replace(run, seed=1)], turns)
