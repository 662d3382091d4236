"""Retraining, promotion, rollback and erasure over HTTP."""

from dataclasses import replace

import numpy as np
import psutil
import pytest

from app.store.checkpoints import store_checkpoint
from app.store.database import Database
from app.store.namespaces import find_namespace
from model.checkpoint import shipped
from model.graph.network import STATE
from tests.serving import (
    TINY,
    alive,
    descendants,
    easy,
    eventually,
    hard,
    job_when,
    rows_that_mention,
    solve,
    submit,
)


def roomy(seed, **options):
    """A knapsack that holds everything. So the least step towards the labels makes every draw better."""
    costs = np.random.default_rng(seed).integers(1, 100, 300)
    return {"c": costs.tolist(), "A": [[1] * 300], "b": [300]} | options


def fill(client, namespace, make=easy, count=20, **options):
    for seed in range(count):
        solve(client, make(seed, namespace=namespace, time_limit=30, **options))


def active(client, namespace, model="graph"):
    return solve(client, TINY | {"namespace": namespace, "model": model, "memory": "off", "time_limit": 30})[
        "checkpoint"
    ]


def listed(client, namespace, model="graph"):
    entries = client.get("/checkpoints", params={"namespace": namespace}).json()["checkpoints"]
    return [(entry["id"], entry["active"]) for entry in entries if entry["model"] == model]


def namespace_id(server, namespace):
    database = Database(server.environment["LTMN_DATABASE_URL"])
    with database.transaction() as connection:
        return find_namespace(connection, "default", namespace).id


def activate_a_useless_checkpoint(server, client, namespace):
    """With weights of no meaning that lower every score, so that a few steps of training are a clear gain."""
    rng, weights = np.random.default_rng(0), shipped("graph").weights
    noise = {name: rng.normal(0, 0.05, array.shape).astype(array.dtype) for name, array in weights.items()}
    noise["network.variables.rounds"] += 1
    noise["network.variables.last"][STATE:] = 0
    noise["network.variables.last"][-1] = -0.02
    useless = replace(shipped("graph"), weights=noise, recipe={"for": namespace})
    with Database(server.environment["LTMN_DATABASE_URL"]).transaction() as connection:
        store_checkpoint(connection, namespace_id(server, namespace), useless, {"promoted": False})
    assert client.post(f"/checkpoints/{useless.id}/activate").json()["namespace"] == namespace
    return useless.id


def test_too_few_problems_are_a_conflict(client, namespace):
    assert client.post("/retrain", json={"namespace": namespace}).status_code == 409
    assert client.get(f"/memory/{namespace}").status_code == 404
    fill(client, namespace, count=19)
    fill(client, namespace, count=2)
    refused = client.post("/retrain", json={"namespace": namespace})
    assert refused.status_code == 409
    assert "needs 20 different problems" in refused.text
    assert "there are 19" in refused.text
    assert client.get("/jobs", params={"namespace": namespace}).json()["jobs"] == []


@pytest.mark.parametrize("body", [{"model": "none"}, {"time_limit": 0}, {"namespace": "a b"}, {"epochs": 3}, []])
def test_a_bad_request_is_refused(client, body):
    assert client.post("/retrain", json=body).status_code == 422


def test_a_better_candidate_is_promoted_and_can_be_rolled_back(server, client, namespace):
    fill(client, namespace, roomy, 25)
    useless, original = activate_a_useless_checkpoint(server, client, namespace), shipped("graph").id
    slots = client.get(f"/memory/{namespace}").json()["slots"]
    job = job_when(client, submit(client, {"namespace": namespace, "time_limit": 25, "seed": 0}, "/retrain"))
    result, held_out = job["result"], job["result"]["held_out"]
    assert (job["state"], result["promoted"], result["previous"]) == ("done", True, useless), str(job)
    assert held_out["candidate"]["sample"] < held_out["active"]["sample"]
    assert (held_out["problems"], held_out["cbc"] >= 0) == (10, True)
    candidate = result["checkpoint"]
    assert not any("libtorch" in part.path for part in psutil.Process(server.process.pid).memory_maps())
    eventually(lambda: active(client, namespace) == candidate)
    assert listed(client, namespace) == [(candidate, True), (useless, False), (original, False)]
    assert active(client, "default") == original
    for wanted in useless, original, original, candidate:
        assert client.post(f"/checkpoints/{wanted}/activate", params={"namespace": namespace}).json()["active"]
        assert active(client, namespace) == wanted
        assert client.get(f"/memory/{namespace}").json()["slots"] == slots
    client.delete(f"/memory/{namespace}")
    assert client.post(f"/checkpoints/{candidate}/activate").status_code == 404


def test_the_shipped_checkpoint_needs_a_namespace_only_when_several_have_left_it(server, client, namespace):
    names, path = [f"{namespace}-{k}" for k in range(2)], f"/checkpoints/{shipped('graph').id}/activate"
    for name in names:
        fill(client, name, count=1)
        activate_a_useless_checkpoint(server, client, name)
    assert client.post(path).status_code == 409
    assert client.post(path, json={"namespace": names[0]}).status_code == 422
    assert client.post(path, params={"namespace": names[0]}).json()["namespace"] == names[0]
    assert client.post(path).json()["namespace"] == names[1]
    assert {active(client, name) for name in names} == {shipped("graph").id}


def test_the_paper_model_is_retrained_and_keeps_its_slots_under_another_checkpoint(client, namespace):
    fill(client, namespace, model="paper", method="sample")
    before = client.get(f"/memory/{namespace}", params={"model": "paper"}).json()
    job = job_when(client, submit(client, {"namespace": namespace, "model": "paper", "time_limit": 4}, "/retrain"))
    assert job["state"] == "done", job
    candidate = job["result"]["checkpoint"]
    assert listed(client, namespace, "paper")[0] == (candidate, job["result"]["promoted"])
    client.post(f"/checkpoints/{candidate}/activate").raise_for_status()
    assert client.get(f"/memory/{namespace}", params={"model": "paper"}).json() == before | {"checkpoint": candidate}
    assert (active(client, namespace, "paper"), active(client, namespace)) == (candidate, shipped("graph").id)
    client.delete(f"/memory/{namespace}")


def test_a_cancelled_retrain_leaves_no_checkpoint(client, namespace):
    fill(client, namespace)
    path = submit(client, {"namespace": namespace}, "/retrain")
    job_when(client, path, lambda job: job["progress"]["stage"] in ("labelling", "training"))
    cancelled = client.post(f"{path}/cancel").json()
    assert (cancelled["state"], cancelled["result"]) == ("cancelled", None)
    assert listed(client, namespace) == [(shipped("graph").id, True)]


def test_erasure_leaves_no_row_even_with_jobs_in_flight(server, client, namespace):
    fill(client, namespace)
    checkpoint = activate_a_useless_checkpoint(server, client, namespace)
    ended = submit(client, TINY | {"namespace": namespace})
    job_when(client, ended)
    known = set(descendants(server))
    running = [
        submit(client, {"namespace": namespace}, "/retrain"),
        submit(client, hard(namespace=namespace, time_limit=600)),
    ]
    queued = submit(client, {"namespace": namespace}, "/retrain")
    for path in running:
        job_when(client, path, lambda job: job["progress"]["stage"])
    paths, url = [ended, queued, *running], server.environment["LTMN_DATABASE_URL"]
    words = namespace, namespace_id(server, namespace), checkpoint, *(path.removeprefix("/jobs/") for path in paths)
    assert {"workflow_status", "job_requests", "job_results", "checkpoints"} <= rows_that_mention(url, *words)
    assert client.delete(f"/memory/{namespace}").status_code == 204
    assert rows_that_mention(url, *words) == set()
    eventually(lambda: not alive(set(descendants(server)) - known))
    assert {client.get(path).status_code for path in paths} == {404}
    assert rows_that_mention(url, *words) == set()
