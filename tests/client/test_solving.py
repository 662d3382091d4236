"""Going on in a job. The first request gets a moment here, instead of most of a minute."""

import os
import signal
import socket

import numpy as np
import pytest
from scipy.optimize import LinearConstraint

from ltmn_client import Client, LtmnError, milp, solving
from ltmn_client.client import shared_client
from model import families
from tests.oracles import optimum_by_highs

HARD = families.knapsack(np.random.default_rng(0), 250, 30)


@pytest.fixture(autouse=True)
def hurried(monkeypatch):
    for name, seconds in {"FIRST_SECONDS": 0.2, "REQUEST_SECONDS": 0.2, "POLL_SECONDS": 0.02}.items():
        monkeypatch.setattr(solving, name, seconds)


@pytest.fixture
def submitted(monkeypatch):
    requests, submit = [], Client.submit
    monkeypatch.setattr(Client, "submit", lambda self, **request: requests.append(request) or submit(self, **request))
    return requests


def solve(problem, namespace, **options):
    rows, options = LinearConstraint(problem.A, ub=problem.upper), {"namespace": namespace, "memory": "off"} | options
    return milp(problem.costs, integrality=1, bounds=(0, 1), constraints=rows, options=options)


def test_without_a_time_limit_a_job_finishes_the_proof(ltmn, namespace, monkeypatch):
    monkeypatch.setattr(solving, "FIRST_SECONDS", 0.001)
    problem = families.knapsack(np.random.default_rng(0), 40, 10)
    result = solve(problem, namespace)
    assert (result.status, result.fun, result.mip_gap) == (0, optimum_by_highs(problem), 0)
    assert [(job["state"], job["time_limit"]) for job in ltmn.jobs(namespace)] == [("done", 86_400)]


def test_a_gap_that_is_reached_needs_no_job(namespace, submitted, monkeypatch):
    monkeypatch.setattr(solving, "FIRST_SECONDS", 30)
    result = solve(HARD, namespace, mip_rel_gap=0.1)
    assert (result.status, submitted) == (0, [])
    assert 0 < result.mip_gap <= 0.1


def test_a_long_time_limit_is_spent_in_a_job_that_begins_from_the_best_so_far(ltmn, namespace, submitted):
    result = solve(HARD, namespace, time_limit=2)
    assert (result.status, result.success) == (1, False)
    assert result.mip_dual_bound < result.fun == HARD.costs @ result.x <= HARD.costs @ submitted[0]["start"] < 0
    (job,) = ltmn.jobs(namespace)
    assert job["ended_at"]
    assert job["time_limit"] < 2


def test_a_job_that_never_leaves_the_queue_loses_neither_the_deadline_nor_the_answer(ltmn, namespace, submitted):
    for _ in range(2):
        ltmn.submit(c=HARD.c, A=HARD.A, b=HARD.upper, time_limit=60, namespace=namespace, memory="off")
    try:
        result = solve(HARD, namespace, time_limit=1.5)
        ours = next(ltmn.jobs(namespace))
    finally:
        ltmn.erase(namespace)
    assert (ours["state"], ours["started_at"]) == ("cancelled", None)
    assert (result.status, result.x.tolist()) == (1, submitted[-1]["start"])


def test_ctrl_c_cancels_the_job(ltmn, namespace, monkeypatch):
    monkeypatch.setattr(Client, "job", lambda *_: signal.default_int_handler(signal.SIGINT, None))
    with pytest.raises(KeyboardInterrupt):
        solve(HARD, namespace)
    assert [job["state"] for job in ltmn.jobs(namespace)] == ["cancelled"]


def test_a_job_that_another_cancels_gives_the_best_so_far(namespace, monkeypatch):
    monkeypatch.setattr(Client, "job", Client.cancel)
    result = solve(HARD, namespace)
    assert (result.status, result.fun) == (1, HARD.costs @ result.x)


def test_solves_share_a_connection_but_only_with_the_same_key_and_process(namespace, monkeypatch):
    problem, opened, connect = families.paper(np.random.default_rng(0)), [], socket.create_connection
    monkeypatch.setattr(socket, "create_connection", lambda *to, **how: opened.append(to) or connect(*to, **how))
    for _ in range(3):
        solve(problem, namespace, time_limit=0.2)
    assert len(opened) <= 1
    parents = shared_client(None, None)
    with monkeypatch.context() as forked:
        forked.setattr(os, "getpid", lambda: -1)
        assert shared_client(None, None) is not parents
    monkeypatch.setenv("LTMN_API_KEY", "wrong")
    with pytest.raises(LtmnError, match="the API key is unknown"):
        solve(problem, namespace)
