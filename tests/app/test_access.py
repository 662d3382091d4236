"""Closed by default: the local user's door, keys, tenants, and the limits of a server that has them."""

import asyncio
import gzip
import json
import re
import socket
import subprocess
from contextlib import nullcontext

import httpx
import pytest
from starlette.datastructures import Headers

from app.access import Access, is_loopback
from app.errors import Unauthorized
from app.store import keys
from app.store.database import Database
from benchmarks.server import LTMN, Server
from tests.serving import TINY, easy, eventually, hard, job_when, metric, solve, submit

OPEN = {"/", "/health", "/ready"}
BODY_LIMIT = 200_000


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "example.com"},
        {"Host": "localhost.example.com:8000"},
        {"Host": "127.0.0.1.example.com"},
        {"Origin": "http://example.com"},
        {"Origin": "http://localhost:1"},
        {"Origin": "null"},
        {"Forwarded": "for=192.0.2.1"},
        {"X-Forwarded-For": "127.0.0.1"},
        {"X-Forwarded-Proto": "https"},
        {"X-Real-IP": "192.0.2.1"},
        {"Via": "1.1 proxy"},
        {"Authorization": "Bearer made-up"},
        {"Authorization": "Basic YTpi"},
    ],
    ids=str,
)
def test_without_a_key_only_a_local_user_is_served(client, headers):
    response = client.post("/solve", json=TINY, headers=headers)
    assert (response.status_code, response.headers["WWW-Authenticate"]) == (401, "Bearer")


@pytest.mark.parametrize("host", ["localhost", "LOCALHOST:8000", "127.0.0.1:8000", "[::1]:8000"])
def test_the_servers_own_page_is_a_local_user(client, host):
    assert solve(client, TINY, headers={"Host": host, "Origin": f"http://{host}"})["objective"] == 8


@pytest.mark.parametrize(
    ("peer", "published_host", "served"),
    [("127.0.0.1", None, True), ("192.0.2.1", None, False), ("192.0.2.1", "127.0.0.1", True), ("::1", "::", False)],
)
def test_without_a_key_the_peer_or_the_published_address_must_be_loopback(database, peer, published_host, served):
    with nullcontext() if served else pytest.raises(Unauthorized):
        assert asyncio.run(Access(database, published_host).tenant(Headers({"host": "localhost"}), peer)) == "default"


def test_which_addresses_are_loopback():
    assert all(map(is_loopback, ["127.0.0.1", "127.8.9.1", "::1", "::ffff:127.0.0.1", "localhost"]))
    assert not any(map(is_loopback, ["0.0.0.0", "::", "10.0.0.1", "::ffff:10.0.0.1", "", "localhost.example.com"]))


@pytest.fixture(scope="module")
def public(tmp_path_factory):
    """A server that is told that other machines can reach it, with low limits."""
    limits = {"max_body_bytes": BODY_LIMIT, "max_bytes_in_flight": BODY_LIMIT, "max_namespaces": 2, "max_rows": 40}
    server = Server(tmp_path_factory.mktemp("public"), published_host="0.0.0.0", **limits)
    yield server
    server.stop()


@pytest.fixture
def tenant(public, namespace):
    """Makes clients, each with a key of a new tenant."""
    url, database, clients = public.wait(), Database(public.environment["LTMN_DATABASE_URL"]), []

    def connect():
        with database.transaction() as connection:
            key = keys.create_key(connection, f"{namespace}-{len(clients)}")
        clients.append(httpx.Client(base_url=url, headers={"Authorization": f"Bearer {key}"}, timeout=60))
        return clients[-1]

    yield connect
    for made in clients:
        made.close()
    database.close()


def ltmn(server, *arguments):
    return subprocess.run(
        [*LTMN, *arguments], env=server.environment, capture_output=True, text=True, check=True
    ).stdout


def walk(client, name):
    """The status of every operation that is not open, with `name` for each parameter of its path."""
    paths = client.get("/openapi.json").json()["paths"]
    return {
        (method, path): client.request(method, re.sub(r"\{\w+\}", name, path)).status_code
        for path, methods in paths.items()
        for method in methods
        if path not in OPEN
    }


def test_a_first_start_in_public_prints_a_key_that_is_not_stored(public):
    url = public.wait()
    (key,) = re.findall(r"ltmn_[\w-]{40,}", public.log.read_text())
    assert httpx.post(f"{url}/solve", json=TINY, headers={"Authorization": f"Bearer {key}"}).status_code == 200
    assert not any(key.encode() in file.read_bytes() for file in public.log.parent.glob("ltmn.db*"))


def test_no_route_serves_a_revoked_key_or_none(public):
    with httpx.Client(base_url=public.wait()) as client:
        assert set(walk(client, "default").values()) == {401}
        assert [client.get(path).status_code for path in ("/health", "/ready", "/docs")] == [200] * 3
        client.headers["Authorization"] = f"Bearer {ltmn(public, 'keys', 'create', '--tenant', 'acme').strip()}"
        solve(client, TINY)
        (listed,) = [line for line in ltmn(public, "keys", "list").splitlines() if line.endswith("acme")]
        ltmn(public, "keys", "revoke", listed.split()[0])
        assert set(walk(client, "default").values()) == {401}


def test_a_tenant_gets_nothing_of_anothers(tenant):
    owner, other = tenant(), tenant()
    body = hard(namespace="plans", work_limit=10**7, time_limit=10)
    solve(owner, body)
    before = owner.get("/memory/plans").json()
    assert before["steps"] == 1
    assert {status for (_, path), status in walk(other, "plans").items() if "{" in path} <= {404, 422}
    assert solve(other, body)["memory"] == {"slots_read": 0, "repeat": False}
    assert other.delete("/memory/plans").status_code == 204
    assert owner.get("/memory/plans").json() == before


def test_a_tenant_gets_nothing_of_anothers_jobs_and_checkpoints(tenant):
    owner, other, key = tenant(), tenant(), {"Idempotency-Key": "first"}
    for seed in range(20):
        solve(owner, easy(seed, namespace="plans", time_limit=30))
    retrain = job_when(owner, submit(owner, {"namespace": "plans", "time_limit": 0.5}, "/retrain"))
    running = submit(owner, hard(namespace="plans", time_limit=600), headers=key)
    before = owner.get("/checkpoints").json()
    for name in retrain["id"], running.removeprefix("/jobs/"), retrain["result"]["checkpoint"]:
        assert {status for (_, path), status in walk(other, name).items() if "{" in path} == {404}
    assert (other.get("/jobs").json()["jobs"], other.get("/checkpoints").json()["checkpoints"]) == ([], [])
    assert other.get("/checkpoints", params={"namespace": "plans"}).status_code == 404
    assert "there are 0" in other.post("/retrain", json={"namespace": "plans"}).text
    assert submit(other, TINY, headers=key) != running
    assert (owner.get(running).json()["ended_at"], owner.get("/checkpoints").json()) == (None, before)
    owner.delete("/memory/plans")


def test_a_tenant_has_a_limited_number_of_namespaces(tenant):
    client = tenant()
    for name in ("one", "two"):
        solve(client, TINY | {"namespace": name, "time_limit": 10})
    refused = client.post("/solve", json=TINY | {"namespace": "three", "time_limit": 10})
    assert (refused.status_code, refused.json()["detail"][:30]) == (422, "namespace: over the limit of 2")
    solve(client, TINY | {"namespace": "three", "memory": "read"})
    client.delete("/memory/one")
    solve(client, TINY | {"namespace": "three"})


def test_input_past_a_limit_is_refused(tenant):
    client, padded = tenant(), json.dumps(TINY).encode() + b" " * BODY_LIMIT
    refusals = [
        client.post("/solve", content=padded),
        client.post("/solve", content=iter([padded[:99], padded[99:]])),
        client.post("/solve", content=gzip.compress(padded), headers={"Content-Encoding": "gzip"}),
        client.post("/solve/file", files={"file": ("tiny.json.gz", gzip.compress(padded))}),
    ]
    ((status, detail),) = {(refusal.status_code, refusal.json()["detail"]) for refusal in refusals}
    assert (status, "200,000 bytes" in detail) == (413, True)
    assert "40 rows" in client.post("/solve", json={"c": [1], "A": [[1]] * 41, "b": [1] * 41}).json()["detail"]
    halves = json.dumps({"requests": [{"c": [1], "A": [[1]] * 21, "b": [1] * 21}] * 2}) + " " * 20_000
    assert "40 rows in all" in client.post("/solve/batch", content=halves).json()["detail"]
    assert client.post("/solve", content=padded[:BODY_LIMIT]).json()["objective"] == 8


def test_bytes_in_flight_are_capped_for_large_bodies_only(tenant):
    client, large = tenant(), json.dumps(TINY).encode() + b" " * (BODY_LIMIT // 2)
    head = f"POST /solve HTTP/1.1\r\nHost: x\r\nAuthorization: {client.headers['Authorization']}\r\n"
    with socket.create_connection((client.base_url.host, client.base_url.port)) as slow:
        slow.sendall(f"{head}Content-Length: {BODY_LIMIT}\r\n\r\n".encode() + b" " * (BODY_LIMIT - 1))
        eventually(lambda: metric(client, "ltmn_bytes_in_flight") == BODY_LIMIT - 1)
        assert client.post("/solve", content=large).status_code == 429
        assert solve(client, TINY)["objective"] == 8
    eventually(lambda: metric(client, "ltmn_bytes_in_flight") == 0)
    assert client.post("/solve", content=large).status_code == 200
