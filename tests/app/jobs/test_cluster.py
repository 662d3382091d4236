"""Two replicas and two workers on one PostgreSQL, with the commands and the environment of docker-compose.yml.

The tests share one cluster, and the last leaves it without a worker.
"""

import os
import re
import subprocess
import sys
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import httpx
import pytest
import yaml

from app.store.database import Database
from app.store.namespaces import find_namespace
from benchmarks.cluster import Cluster
from benchmarks.crashes import crash_run, take_over_delays
from benchmarks.server import ROOT, Server
from tests.serving import TINY, easy, eventually, hard, has_a_solution, job_when, rows_that_mention, solve, submit

WITH_DEFAULTS = re.sub(r"\$\{\w+:-([^}]*)\}", r"\1", (ROOT / "docker-compose.yml").read_text()).replace("$$", "$")
SERVICES = yaml.safe_load(WITH_DEFAULTS)["services"]
TAKE_OVER_SECONDS = 3
FOR_THE_TESTS = {"take_over_seconds": TAKE_OVER_SECONDS, "jobs_at_once": 1, "cpus": 1}


@pytest.fixture(scope="module")
def cluster(postgres, tmp_path_factory):
    """What containers would keep apart is changed too: the socket, the database, the port and the health file."""
    folder, name = tmp_path_factory.mktemp("cluster"), postgres.new_database().rpartition("/")[2]

    def start(role):
        program, *command = SERVICES[role]["command"]
        assert program == "ltmn"
        settings = {variable: value or "" for variable, value in SERVICES[role]["environment"].items()}
        here = f"/{name}?host={postgres.folder}&port={postgres.port}"
        url = settings.pop("LTMN_DATABASE_URL").replace("/postgres?host=/var/run/postgresql", here)
        if role == "api":
            command += ["--host", "127.0.0.1", "--port", "0"]
        else:
            settings["LTMN_HEALTH_FILE"] = folder / uuid.uuid4().hex
        return Server(folder, command=command, database_url=url, **FOR_THE_TESTS, **settings)

    started = Cluster(start)
    yield started
    started.stop()


@pytest.fixture
def replicas(cluster):
    clients = [httpx.Client(base_url=server.wait(), timeout=60) for server in cluster.living("api")]
    for worker in cluster.living("worker"):
        worker.wait()
    yield clients
    for client in clients:
        client.close()


def is_healthy(role, server):
    kind, *words = SERVICES[role]["healthcheck"]["test"]
    words = [word.replace("http://127.0.0.1:8000", server.wait()) for word in words]
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    command = ["sh", "-c", *words] if kind == "CMD-SHELL" else words
    return subprocess.run(command, env=server.environment | {"PATH": path}, capture_output=True).returncode == 0


def test_all_start_at_once_on_an_empty_database_and_serve_without_a_key(cluster, replicas):
    assert [solve(client, TINY)["objective"] for client in replicas] == [8, 8]
    assert len(cluster.living("worker")) == 2
    for role, server in cluster.started:
        eventually(lambda: is_healthy(role, server))  # noqa: B023
        assert [line for line in server.events() if line["level"] != "info"] == []


def test_replicas_and_workers_write_one_bank_and_lose_no_step(cluster, replicas, namespace):
    one, two = replicas
    drawn = hard(namespace=namespace, method="sample", time_limit=30)
    job_when(two, submit(one, drawn))
    eventually(lambda: solve(two, drawn | {"memory": "read"})["memory"]["repeat"])

    def send(client):
        paths = [submit(client, easy(seed, namespace=namespace, time_limit=30)) for seed in range(4)]
        for seed in range(20):
            solve(client, easy(seed, namespace=namespace, time_limit=30))
        return [job_when(client, path)["state"] for path in paths]

    with ThreadPoolExecutor() as threads:
        assert list(threads.map(send, replicas)) == [["done"] * 4] * 2
    eventually(lambda: one.get(f"/memory/{namespace}").json()["steps"] >= 49)
    assert two.get(f"/memory/{namespace}").json()["steps"] == 49
    assert {server for server, _ in cluster.logged("job begun")} <= set(cluster.living("worker"))


def test_a_retrain_on_a_worker_reaches_both_replicas_and_is_erased_from_either(cluster, replicas, namespace):
    one, two = replicas
    body = TINY | {"namespace": namespace, "memory": "off", "time_limit": 30}
    for seed in range(20):
        solve(one, easy(seed, namespace=namespace, time_limit=30))
    candidate = job_when(two, submit(one, {"namespace": namespace, "time_limit": 1}, "/retrain"))["result"][
        "checkpoint"
    ]
    one.post(f"/checkpoints/{candidate}/activate").raise_for_status()
    time.sleep(1)
    assert solve(two, body)["checkpoint"] == candidate
    in_flight = submit(one, {"namespace": namespace}, "/retrain")
    job_when(one, in_flight, lambda job: job["progress"]["stage"])
    url = cluster.started[0][1].environment["LTMN_DATABASE_URL"]
    with closing(Database(url)) as database, database.transaction() as connection:
        words = (
            namespace,
            candidate,
            in_flight.removeprefix("/jobs/"),
            find_namespace(connection, "default", namespace).id,
        )
    assert "dbos.workflow_status" in rows_that_mention(url, *words)
    assert two.delete(f"/memory/{namespace}").status_code == 204
    time.sleep(1)
    assert rows_that_mention(url, *words) == set()


def test_an_outage_refuses_writes_and_costs_a_running_job_nothing(cluster, replicas, postgres, namespace):
    one, two = replicas
    path = submit(one, hard(namespace=namespace, time_limit=3))
    job_when(one, path, has_a_solution)
    with two.stream("GET", f"{path}/events") as events:
        postgres.stop()
        writes = "/jobs", f"{path}/cancel", "/retrain", "/checkpoints/any/activate"
        assert [one.post(route, json=TINY if route == "/jobs" else {}).status_code for route in writes] == [503] * 4
        assert not is_healthy("api", cluster.living("api")[0])
        time.sleep(TAKE_OVER_SECONDS + 1)
        postgres.start()
        assert b'"state":"done"' in events.read()
    job = job_when(one, path)
    assert (job["failures"], job["result"]["status"]) == (0, "feasible")
    assert job_when(two, submit(one, TINY))["result"]["objective"] == 8


def test_every_accepted_job_ends_once_through_crashes(cluster, replicas, postgres):
    tally = crash_run(cluster, postgres, 8, ["worker", "database", "api"], (0.5, 1.5), seed=0)
    assert (tally.accepted, tally.stored, tally.done_with_a_checked_result, tally.ended_twice) == (8, 8, 8, 0)


def test_a_job_that_always_kills_its_worker_is_taken_over_from_its_best_and_fails_at_the_third(cluster, replicas):
    client, seen = replicas[0], []
    cluster.add("worker")
    path = submit(client, hard(time_limit=600, memory="off"))
    job_when(client, path, has_a_solution)
    for _ in range(2):  # the other workers are full
        submit(client, hard(time_limit=600, memory="off"))
    for failures in range(3):
        spent = seen[-1]["seconds"] if seen else 0
        job_when(client, path, lambda job: has_a_solution(job) and job["result"]["seconds"] > spent)  # noqa: B023
        cluster.kill([worker for worker, line in cluster.logged("job begun") if line["request_id"] in path][-1])
        seen.append(job_when(client, path, lambda job: job["failures"] > failures)["result"])  # noqa: B023
    job = client.get(path).json()
    assert (job["state"], job["failures"]) == ("failed", 3)
    assert job["result"]["trace"][: len(seen[0]["trace"])] == seen[0]["trace"]
    assert job["result"]["objective"] >= seen[1]["objective"] >= seen[0]["objective"]
    assert len(take_over_delays(cluster, [job["id"]])) == 2
