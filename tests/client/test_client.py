"""Every route, on a real server."""

import json
import subprocess
import sys
from typing import get_type_hints

import numpy as np
import pytest
from scipy import sparse

from app import parsing, replies
from app.jobs import views
from app.memory.checkpoints import CheckpointEntry
from app.routes.memory import BankState
from benchmarks.server import ROOT
from ltmn_client import LtmnError, bodies, schemas
from tests.serving import TINY, easy, hard

FILE = ROOT / "tests" / "cases" / "exported" / "pulp.lp"
ROWS = [[2, 3, 1, 0, 0, 0, 0], [0, 0, 0, 1, 1, 0, 0], [0] * 7]
COSTS, BOUNDS, BEST = [5, 4, 3, 1, 2, 1, -1], [3, 1, 0], [1, 0, 1, 0, 1, 1, 0]


@pytest.mark.parametrize(
    "form",
    [
        list,
        np.array,
        np.float32,
        lambda rows: [np.array(row) for row in rows],
        sparse.csr_array,
        sparse.csc_matrix,
        sparse.lil_array,
        lambda _: {"rows": np.array([0, 0, 0, 1, 1]), "cols": np.arange(5), "values": [np.int64(2), 3, 1, 1, 1]},
    ],
)
def test_a_matrix_of_any_form_gives_the_same_answer(ltmn, form):
    reply = ltmn.solve(np.array(COSTS), form(ROWS), tuple(BOUNDS), time_limit=np.float64(30), start=None)
    assert (reply["status"], reply["x"], reply["objective"]) == ("optimal", BEST, 11)


def test_arrays_may_be_boolean_or_empty(ltmn):
    covers = np.array([[True, True], [True, False]])
    fields = {"senses": np.array([">=", ">="]), "names": np.array(["null", "é"]), "start": covers[0], "sense": "min"}
    assert ltmn.solve([3, 1], covers, [1, 1], explain=np.True_, **fields)["x"] == [1, 0]
    for empty in np.empty((0, 2)), np.array([]), sparse.csr_array((0, 2)):
        assert ltmn.solve([1, -1], empty, [])["x"] == [1, 0]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"b": np.array([np.inf])}, r"b\[0\]: must be (?!.*null)"),
        ({"c": [5, float("nan"), 3]}, r"c\[1\]: must be (?!.*null)"),
        ({"offset": float("nan")}, "offset"),
        ({"time_limit": np.inf}, "time_limit"),
        ({"A": np.array([[2, None, 0]])}, r"A\[0\]\[1\]"),
        ({"timelimit": 1}, "unknown field"),
    ],
)
def test_bad_input_raises_the_servers_message(ltmn, change, cause):
    with pytest.raises(LtmnError, match=cause) as raised:
        ltmn.solve(**TINY | change)
    assert raised.value.status == 422


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_a_matrix_that_is_too_small_is_not_padded(ltmn, form):
    with pytest.raises(LtmnError, match=r"shape \(3, 7\), but b has 3 entries and c has 8"):
        ltmn.solve([*COSTS, 1], form(ROWS), BOUNDS)


def test_files_are_solved_and_read(ltmn):
    reply = ltmn.solve_file(str(FILE), time_limit=30, start=np.zeros(5, bool), explain=True, seed=None)
    problem = ltmn.read_problem(FILE)
    assert (reply["objective"], reply["names"]) == (11.5, problem["names"])
    assert ltmn.solve(**problem)["objective"] == 11.5
    job = ltmn.wait(ltmn.submit_file(FILE, time_limit=None, start=np.zeros(5, bool))["id"])
    assert (job["time_limit"], job["result"]["objective"], job["result"]["names"]) == (86_400, 11.5, reply["names"])
    for n, cause in (16_000, "start: has more entries"), (20_000, "too long"):
        with pytest.raises(LtmnError, match=cause):
            ltmn.solve_file(FILE, start=np.zeros(n))


def test_a_batch_and_a_comparison(ltmn):
    good, bad = ltmn.solve_batch([{"c": COSTS, "A": sparse.csr_array(ROWS), "b": BOUNDS}, {"A": np.ones((1, 1))}])
    assert (good["x"], bad) == (BEST, {"error": "c: is required"})
    comparison = ltmn.compare(COSTS, np.array(ROWS), BOUNDS, time_limit=30)
    assert (comparison["ltmn"]["x"], comparison["cbc"]["x"], comparison["winner"]) == (BEST, BEST, "tie")


def test_a_job_is_followed_and_cancelled(ltmn, namespace, monkeypatch):
    monkeypatch.setattr(bodies, "json", None)  # the slow encoder, which a null in the body would call for
    id = ltmn.submit(**hard(namespace=namespace, time_limit=None))["id"]
    seen = next(job for job in ltmn.events(id) if job["progress"]["objective"])
    assert (seen["state"], seen["time_limit"]) == ("running", 86_400)
    ended = ltmn.cancel(id)
    assert ended["state"] == "cancelled"
    assert ended["result"]["objective"] >= seen["progress"]["objective"]
    assert ltmn.wait(id) == ltmn.job(id) == ended


def test_jobs_are_listed_across_pages(ltmn, namespace):
    ids = [ltmn.submit(**TINY, namespace=namespace, idempotency_key=namespace + key)["id"] for key in "éècé"]
    assert ids[0] == ids[3]
    assert [ltmn.wait(id)["result"]["objective"] for id in ids] == [8] * 4
    ltmn._connection._http.params = {"limit": 2}
    assert [job["id"] for job in ltmn.jobs(namespace, "done")] == ids[2::-1]


def test_a_namespace_is_inspected_retrained_and_erased(ltmn, namespace):
    with pytest.raises(LtmnError, match="needs 20 different problems"):
        ltmn.retrain(namespace)
    for seed in range(20):
        ltmn.solve(**easy(seed, namespace=namespace, time_limit=30))
    bank = ltmn.memory(namespace)
    assert bank["steps"] == 20
    job = ltmn.cancel(ltmn.retrain(namespace, time_limit=50)["id"])
    assert (job["kind"], job["state"], job["time_limit"]) == ("retrain", "cancelled", 50)
    assert ltmn.activate(bank["checkpoint"], namespace) in ltmn.checkpoints(namespace)
    ltmn.erase(namespace)
    with pytest.raises(LtmnError) as raised:
        ltmn.memory(namespace)
    assert raised.value.status == 404


def test_a_name_cannot_reach_another_route(ltmn, namespace):
    ltmn.solve(**TINY, namespace=namespace)
    with pytest.raises(LtmnError):
        ltmn.erase(f"{namespace}#old")
    assert ltmn.memory(namespace)["steps"] == 1


def test_health_and_metrics(ltmn):
    assert (ltmn.health(), ltmn.ready()) == (True, True)
    assert "ltmn_requests_total" in ltmn.metrics()


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (schemas.Request, parsing.SolveBody),
        (schemas.FileReply, replies.FileReply),
        (schemas.Solution, replies.Solution),
        (schemas.Improvement, replies.Improvement),
        (schemas.Comparison, replies.Comparison),
        (schemas.CbcReply, replies.CbcReply),
        (schemas.Job, views.Job),
        (schemas.Progress, views.Progress),
        (schemas.Checkpoint, CheckpointEntry),
        (schemas.Bank, BankState),
    ],
)
def test_the_types_have_the_servers_fields(ours, theirs):
    assert set(get_type_hints(ours)) == set(getattr(theirs, "model_fields", None) or get_type_hints(theirs))


def test_importing_the_client_imports_no_solver():
    code = "import json, sys, ltmn_client; print(json.dumps(list(sys.modules)))"
    modules = json.loads(subprocess.check_output([sys.executable, "-c", code], cwd=ROOT / "client"))
    assert "ltmn_client.client" in modules
    assert not {"app", "pulp", "pyomo", "scipy", "solver", "torch"} & set(modules)
