import time

import pytest

from app.deadlines import Turn, wait_for_a_place
from app.errors import Busy
from app.submission import Submission
from app.tasks import Outcome, _cut_short
from model.answer import Answer
from solver.options import Options
from solver.pool import Pool
from solver.problem import Problem
from solver.stop import Stop


def brief(whole=False, **fields):
    options = Options(**fields)
    return Turn(time.monotonic(), options.time_limit).briefly(options, whole)


@pytest.mark.parametrize(
    ("fields", "status", "accepted"),
    [
        ({}, "feasible", True),
        ({}, "unknown", False),
        ({"time_limit": 0.05}, "unknown", True),
        ({"time_limit": 5}, "feasible", False),
        ({"work_limit": 10**9}, "feasible", False),
        ({"method": "sample"}, "feasible", False),
    ],
)
def test_a_brief_turn_that_was_cut_short_serves_only_who_cannot_come_again(fields, status, accepted):
    turn = brief(**fields)
    assert turn.accepts(Outcome(status, b"", cut_short=True)) == accepted
    assert turn.accepts(Outcome(status, b""))


def test_a_brief_turn_keeps_its_rules_when_the_lag_has_taken_what_was_left_of_the_limit():
    turn = Turn(time.monotonic() - 7, 7.05).briefly(Options(time_limit=60, work_limit=10**9), whole=False)
    assert turn.time_limit == 7.05
    assert not turn.accepts(Outcome("feasible", b"", cut_short=True))


@pytest.mark.parametrize(("time_limit", "unanswered"), [(60, 1.4), (1.2, 1.2)])
def test_a_brief_turn_lasts_longer_while_it_has_no_answer_but_not_past_the_limit(monkeypatch, time_limit, unanswered):
    monkeypatch.setattr(time, "monotonic", lambda: 1.0)
    clock = Turn(0.0, time_limit).briefly(Options(time_limit=time_limit), whole=False).clock
    assert (clock.answered_limit, clock.time_limit) == pytest.approx((1.1, unanswered))


def test_a_request_that_needs_all_its_time_takes_no_brief_turn():
    with pytest.raises(Busy):
        brief(whole=True)


@pytest.mark.parametrize(
    ("submission", "small", "briefly"),
    [
        (Submission(b'{"time_limit": 4}'), 0.1, 1),
        (Submission(b'{"time_limit": 4}', "compare"), 2, 0),
        (Submission(b'{"time_limit": 4, "model": "paper"}'), 2, 0),
        (Submission(b"", "file", query={"time_limit": 4, "model": "paper"}), 2, 0),
    ],
)
def test_a_small_request_without_a_brief_turn_waits_as_long_as_a_large_one(monkeypatch, submission, small, briefly):
    monkeypatch.setattr(time, "monotonic", lambda: 0.0)
    assert [wait_for_a_place(submission, size, 0.0) for size in ("small", "brief")] == [small, briefly]


def test_an_unsettled_search_and_an_unfinished_explanation_count_as_cut_short():
    pool = Pool(Problem.build([1], [[1]], lower=2), Options(), Stop(60))
    assert _cut_short(Answer(pool), Stop(60))
    assert not _cut_short(Answer(pool), Stop(60, work_limit=1))
    pool.close([])
    assert not _cut_short(Answer(pool), Stop(0))
    assert _cut_short(Answer(pool, conflict=[0]), Stop(0))
    assert not _cut_short(Answer(pool, conflict=[0]), Stop(60))
