"""Servers that stop, crash, share a database, and lose it."""

import sqlite3
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import httpx

from app.memory.scribe import Scribe
from app.settings import Settings
from app.store.database import Database
from app.store.namespaces import find_namespace
from tests.app.memory.test_scribe import store_checkpoint
from tests.serving import (
    TINY,
    alive,
    descendants,
    easy,
    eventually,
    hard,
    has_a_solution,
    job_when,
    metric,
    solve,
    submit,
)


def connect(server, **options):
    return httpx.Client(base_url=server.wait(), timeout=60, **options)


def drawn(seed, **options):
    """A request that uses the memory and ends soon, however busy the machine is."""
    return hard(seed, method="sample", time_limit=30, **options)


def test_the_memory_survives_a_shutdown_and_a_crash(start_server):
    server = start_server(shutdown_seconds=0.5)
    with connect(server) as client, ThreadPoolExecutor() as threads:
        for seed in range(30):
            solve(client, drawn(seed) if seed % 2 else easy(seed, time_limit=30))
        before = client.get("/memory/default").json()
        in_flight = threads.submit(solve, client, hard(time_limit=60, namespace="last"))
        eventually(lambda: metric(client, "ltmn_solves_running"))
        family = descendants(server)
        assert server.stop() == 0
        assert in_flight.result()["status"] == "feasible"
    assert before["steps"] == 30
    eventually(lambda: not alive(family))

    server = start_server()
    with connect(server) as client, ThreadPoolExecutor() as threads:
        assert client.get("/memory/default").json() == before
        assert client.get("/memory/last").json()["steps"] == 1
        assert solve(client, drawn(30))["memory"]["slots_read"] > 0
        assert client.get("/memory/default").json()["steps"] == 31  # which waits for the step to be written
        threads.submit(client.post, "/solve", json=hard(time_limit=60))
        eventually(lambda: metric(client, "ltmn_solves_running"))
        family = descendants(server)
        server.process.kill()
    eventually(lambda: not alive(family))

    with connect(start_server()) as client:
        assert client.get("/memory/default").json()["steps"] == 31


def copy_of(database_url, request):
    if database_url.startswith("sqlite"):
        path = database_url.removeprefix("sqlite:///")
        sqlite3.connect(path).backup(sqlite3.connect(f"{path}.copy"))
        return f"{database_url}.copy"
    postgres = request.getfixturevalue("postgres")
    dump, copy = subprocess.check_output([postgres.programs / "pg_dump", database_url]), postgres.new_database()
    subprocess.run([postgres.programs / "psql", "-v", "ON_ERROR_STOP=1", copy], input=dump, check=True)
    return copy


def test_a_backup_of_a_running_server_has_its_memory_and_its_jobs(start_server, database_url, request):
    with connect(start_server(database_url=database_url)) as client:
        solve(client, drawn(0))
        bank, job = client.get("/memory/default").json(), submit(client, hard(time_limit=600, memory="off"))
        copy = copy_of(database_url, request)
        client.post(f"{job}/cancel")
    restored = start_server(database_url=copy, take_over_seconds=2)
    if not copy.startswith("sqlite"):
        start_server(database_url=copy, command=["worker"])
    with connect(restored) as client:
        assert client.get("/memory/default").json() == bank
        assert solve(client, drawn(0))["memory"]["repeat"]
        job_when(client, job, has_a_solution)


def test_replicas_share_their_memory_and_outlive_the_database(start_server, postgres):
    url = postgres.new_database()
    servers = [start_server(database_url=url, api_key="secret") for _ in range(2)]
    one, two = (connect(server, headers={"Authorization": "Bearer secret"}) for server in servers)
    with one, two:
        what_one_learns_the_other_reads(one, two)
        no_step_is_lost_or_doubled(one, two)
        an_activation_reaches_both(one, two, url)
        postgres.stop()
        solving_goes_on_without_the_database(one)
        postgres.start()
        eventually(lambda: one.get("/ready").status_code == 200)
        assert solve(one, drawn(3))["memory"]["slots_read"] > 0
        eventually(lambda: two.get("/memory/default").json().get("steps") == 2)


def what_one_learns_the_other_reads(one, two):
    assert solve(two, drawn(0, memory="read"))["memory"]["slots_read"] == 0
    solve(one, drawn(0))
    eventually(lambda: solve(two, drawn(0, memory="read"))["memory"]["repeat"])


def no_step_is_lost_or_doubled(one, two):
    def send(client):
        for seed in range(60):
            solve(client, easy(seed, namespace="both", time_limit=30))
        client.get("/memory/both")

    with ThreadPoolExecutor() as threads:
        list(threads.map(send, [one, two]))
    assert one.get("/memory/both").json() == two.get("/memory/both").json()
    assert one.get("/memory/both").json()["steps"] == 120


def an_activation_reaches_both(one, two, url):
    database = Database(url)
    with database.transaction() as connection:
        bank_id = find_namespace(connection, "default", "both").id, "graph"
    slots, retrained = one.get("/memory/both").json()["slots"], store_checkpoint(database, bank_id)
    Scribe(Settings(), database).activate(bank_id, retrained)
    database.close()
    time.sleep(1)
    for client in one, two:
        for body in TINY | {"time_limit": 30}, drawn(0):
            assert solve(client, body | {"namespace": "both", "memory": "off"})["checkpoint"] == retrained.id
        assert solve(client, drawn(0, memory="off"))["checkpoint"] != retrained.id
        assert client.get("/memory/both").json()["slots"] == slots


def solving_goes_on_without_the_database(client):
    time.sleep(0.6)
    assert solve(client, TINY)["status"] == "optimal"
    reply = solve(client, drawn(0))
    assert (reply["status"], reply["memory"]["slots_read"]) == ("feasible", 0)
    assert client.get("/health").status_code == 200
    assert client.get("/ready").status_code == 503
    assert client.delete("/memory/default").status_code == 503
    assert client.post("/solve", json=TINY, headers={"Authorization": "Bearer unchecked"}).status_code == 503
