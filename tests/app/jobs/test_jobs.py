"""Solve jobs over HTTP, on a server that runs them itself."""

import gzip
import json
from contextlib import suppress

import httpx
import numpy as np
import psutil
import pytest

from tests.serving import TINY, alive, descendants, eventually, hard, has_a_solution, job_when, solve, submit

PLAN = b"max\n 5 oak + 4 elm + 3 ash + 3 fee\nst\n 2 oak + 3 elm + ash <= 3\nbounds\n fee = 2\nbin\n oak elm ash\nend\n"


def holds(body, result):
    x, A = np.array(result["x"]), body["A"]
    used = np.bincount(A["rows"], np.array(A["values"]) * x[A["cols"]])
    return (used <= body["b"]).all() and x @ body["c"] == result["objective"]


def test_a_job_ends_with_the_reply_of_a_solve(client, namespace):
    accepted = client.post("/jobs", json=TINY | {"namespace": namespace, "time_limit": None})
    assert (accepted.status_code, accepted.json()["state"], accepted.json()["time_limit"]) == (202, "queued", 86_400)
    job = job_when(client, f"/jobs/{accepted.json()['id']}")
    assert (job["state"], job["failures"], job["error"], job["namespace"]) == ("done", 0, None, namespace)
    assert (job["result"]["status"], job["result"]["x"], job["progress"]["objective"]) == ("optimal", [1, 0, 1], 8)
    assert job["result"].keys() == solve(client, TINY).keys()
    assert job["created_at"] <= job["started_at"] <= job["ended_at"]
    assert client.post(f"/jobs/{job['id']}/cancel").json() == job


@pytest.mark.parametrize(
    ("body", "field"),
    [
        (TINY | {"b": [1, 2]}, "b"),
        (TINY | {"time_limit": 86_401}, "time_limit"),
        (TINY | {"method": "sample", "model": "none"}, "method"),
        (hard(start=[1]), "start"),
    ],
)
def test_a_bad_request_is_refused_and_changes_nothing(client, namespace, body, field):
    refused = client.post("/jobs", json=body | {"namespace": namespace})
    assert refused.status_code == 422
    assert field in refused.json()["detail"]
    assert client.get(f"/memory/{namespace}").status_code == 404


@pytest.mark.parametrize(("method", "route"), [("GET", ""), ("GET", "/events"), ("POST", "/cancel")])
def test_an_unknown_job_is_not_found(client, method, route):
    assert client.request(method, f"/jobs/none{route}").status_code == 404
    assert client.request(method, f"/jobs/%00{route}").status_code == 422


def test_an_idempotency_key_gives_one_job_for_one_body(client, namespace):
    body, key = TINY | {"namespace": namespace}, {"Idempotency-Key": namespace}
    first = submit(client, body, headers=key)
    job_when(client, first)
    assert submit(client, body, headers=key) == first != submit(client, body)
    assert client.post("/jobs", json=body | {"b": [4]}, headers=key).status_code == 409
    assert client.post("/retrain", json=body, headers=key).status_code == 409


def test_a_file_is_a_job_whose_result_is_that_of_solving_it(client, namespace):
    query = {"namespace": namespace, "seed": 1, "explain": True}
    saved = gzip.compress(b"\xef\xbb\xbf" + PLAN.replace(b"\n", b"\r\n"))
    path = submit(client, None, "/jobs/file", files={"file": ("PLAN.LP.GZ", saved)}, params=query | {"time_limit": 900})
    job, reply = (
        job_when(client, path),
        solve(client, None, "/solve/file", files={"file": ("a.lp", PLAN)}, params=query),
    )
    assert (job["state"], job["time_limit"], job["namespace"]) == ("done", 900, namespace)
    assert job["result"].keys() == reply.keys()
    facts = [job["result"][field] for field in ("objective", "x", "names", "constants")]
    assert facts == [14, [1, 0, 1], ["oak", "elm", "ash"], {"fee": 2}]
    assert reply["memory"]["repeat"]


@pytest.mark.parametrize(
    ("query", "content", "cause"),
    [
        ({"time_limit": 86_401}, PLAN, "time_limit"),
        ({"start": "1,0"}, PLAN, "start"),
        ({}, PLAN.replace(b"oak elm ash", b"oak elm"), "ash"),
        ({}, b"", "empty"),
    ],
)
def test_a_bad_file_makes_no_job(client, namespace, query, content, cause):
    refused = client.post("/jobs/file", files={"file": ("plan.lp", content)}, params=query | {"namespace": namespace})
    assert refused.status_code == 422
    assert cause in refused.json()["detail"]
    assert client.get(f"/memory/{namespace}").status_code == 404


def test_an_idempotency_key_holds_for_one_file_with_the_same_options(client, namespace):
    def post(content, **options):
        upload = {"files": {"file": ("plan.lp", content)}, "params": options | {"namespace": namespace}}
        return client.post("/jobs/file", headers={"Idempotency-Key": namespace}, **upload)

    assert post(PLAN).json()["id"] == post(PLAN).json()["id"]
    others = post(PLAN + b"\n"), post(PLAN, time_limit=5), post(b"no problem")
    assert [other.status_code for other in others] == [409] * 3


def test_the_list_is_paged_newest_first_and_has_no_results(client, namespace):
    paths = [submit(client, TINY | {"namespace": namespace}) for _ in range(5)]
    for path in paths:
        job_when(client, path)
    pages, query = [], {"namespace": namespace, "limit": 2}
    while query.get("before", True):
        pages.append(client.get("/jobs", params=query).json())
        query["before"] = pages[-1]["next"]
    assert [[f"/jobs/{job['id']}" for job in page["jobs"]] for page in pages] == [
        paths[:2:-1],
        paths[2:0:-1],
        paths[:1],
    ]
    assert "result" not in pages[0]["jobs"][0]
    assert client.get("/jobs", params={"namespace": namespace, "state": "failed"}).json() == {"jobs": [], "next": None}


def test_events_follow_a_job_to_its_result(client, namespace):
    body = hard(namespace=namespace, time_limit=600)
    path, events = submit(client, body), []
    with client.stream("GET", f"{path}/events") as response:
        assert response.headers["Content-Type"].startswith("text/event-stream")
        for line in response.iter_lines():
            events += [json.loads(line[5:])] if line.startswith("data:") else []
            if sum(bool(event["progress"]["objective"]) for event in events) == 2:
                client.post(f"{path}/cancel")
    assert events[-1] == client.get(path).json()
    assert holds(body, events[-1]["result"])
    objectives = [event["progress"]["objective"] for event in events if event["progress"]["objective"]]
    assert len(objectives) > 1
    assert objectives == sorted(objectives)


def test_cancelling_keeps_the_best_so_far_and_frees_the_place(client, namespace):
    body = hard(namespace=namespace, time_limit=600)
    one, two, waiting = (submit(client, body) for _ in range(3))
    before = job_when(client, one, has_a_solution)["result"]
    never_begun = client.post(f"{waiting}/cancel").json()
    assert (never_begun["state"], never_begun["result"], never_begun["started_at"]) == ("cancelled", None, None)
    cancelled = client.post(f"{one}/cancel").json()
    assert cancelled["state"] == "cancelled"
    assert holds(body, cancelled["result"])
    assert cancelled["result"]["objective"] >= before["objective"]
    assert job_when(client, submit(client, TINY | {"namespace": namespace}))["state"] == "done"
    client.post(f"{two}/cancel")
    assert [client.get(path).json() for path in (one, waiting)] == [cancelled, never_begun]


def test_a_tenants_jobs_begin_in_the_order_that_they_came(client, namespace):
    holders = [submit(client, hard(namespace=namespace, time_limit=600)) for _ in range(2)]
    for path in holders:
        job_when(client, path, lambda job: job["started_at"])
    waiting = [submit(client, TINY | {"namespace": f"{namespace}-{k % 3}"}) for k in range(9)]
    client.post(f"{holders[0]}/cancel")
    begun = [job_when(client, path)["started_at"] for path in waiting]
    assert begun == sorted(begun)


def test_jobs_read_and_feed_the_memory(client, namespace):
    def memory_used(**options):
        body = hard(namespace=namespace, method="sample", time_limit=30, **options)
        return job_when(client, submit(client, body))["result"]["memory"]

    assert memory_used(memory="off") == memory_used() == {"slots_read": 0, "repeat": False}
    assert memory_used(memory="read") == {"slots_read": 1, "repeat": True}
    assert client.get(f"/memory/{namespace}").json()["steps"] == 1


def test_a_job_whose_process_keeps_dying_goes_on_from_its_best_and_then_fails(server, client, namespace):
    body, results = hard(namespace=namespace, time_limit=600, samples=3, memory="off"), []
    path = submit(client, body)
    for failures in range(3):
        spent = results[-1]["seconds"] if results else 0
        job = job_when(client, path, lambda job: has_a_solution(job) and job["result"]["seconds"] > spent)  # noqa: B023
        assert job["failures"] == failures
        for process in descendants(server):
            with suppress(psutil.NoSuchProcess):
                if process.nice() == 19:  # only jobs run so low
                    process.kill()
        results.append(job_when(client, path, lambda job: job["failures"] > failures)["result"])  # noqa: B023
    job = client.get(path).json()
    assert (job["state"], job["error"]) == ("failed", "its process died or failed 3 times")
    assert holds(body, job["result"])
    assert job["result"]["trace"][: len(results[0]["trace"])] == results[0]["trace"]


def test_a_shutdown_ends_the_events_and_hands_the_job_to_the_next_start(start_server):
    server = start_server(max_queued_jobs=1, jobs_at_once=1)
    with httpx.Client(base_url=server.wait(), timeout=60) as client:
        long = submit(client, hard(time_limit=600))
        before = job_when(client, long, has_a_solution)
        short = submit(client, TINY)
        full = client.post("/jobs", json=TINY)
        assert (full.status_code, full.headers["Retry-After"]) == (429, "1")
        family = descendants(server)
        with client.stream("GET", f"{long}/events") as response:
            assert server.stop() == 0
            assert response.read().startswith(b"data: ")
    assert not [event for event in server.events() if event["level"] == "error"]
    eventually(lambda: not alive(family))

    with httpx.Client(base_url=start_server(jobs_at_once=1).wait(), timeout=60) as client:
        after = job_when(client, long, has_a_solution)
        assert (after["failures"], client.get(short).json()["state"]) == (0, "queued")
        assert after["progress"]["seconds"] > before["progress"]["seconds"]
        assert client.post(f"{long}/cancel").json()["result"]["objective"] >= before["result"]["objective"]
        assert job_when(client, short)["result"]["objective"] == 8
