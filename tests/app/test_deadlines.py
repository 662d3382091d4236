import time

import pytest

from app.deadlines import Turn
from app.errors import Busy
from app.tasks import Outcome, _cut_short
from model.answer import Answer
from solver.options import Options
from solver.pool import Pool
from solver.problem import Problem
from solver.stop import Stop


def brief(**fields):
    options = Options(**fields)
    return Turn(time.monotonic(), options.time_limit).briefly(options)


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


def test_a_brief_turn_is_not_taken_for_too_short_a_limit_for_the_paper_model():
    with pytest.raises(Busy):
        brief(model="paper")


def test_an_unsettled_search_and_an_unfinished_explanation_count_as_cut_short():
    pool = Pool(Problem.build([1], [[1]], lower=2), Options(), Stop(60))
    assert _cut_short(Answer(pool), Stop(60))
    assert not _cut_short(Answer(pool), Stop(60, work_limit=1))
    pool.close([])
    assert not _cut_short(Answer(pool), Stop(0))
    assert _cut_short(Answer(pool, conflict=[0]), Stop(0))
    assert not _cut_short(Answer(pool, conflict=[0]), Stop(60))
