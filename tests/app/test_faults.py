"""A server that is short of memory or of disk refuses with the cause, and goes on."""

import gzip
from contextlib import contextmanager, suppress

import httpx
import psutil
import pytest

from app.errors import Unavailable
from app.store.database import Database
from benchmarks.load.watch import family
from benchmarks.server import Server
from model import checkpoint
from tests.app.test_solving import KNAPSACK_LP
from tests.serving import TINY, eventually, hard, job_when, solve, submit

MIB = 2**20
BOMB = gzip.compress(b" " * 16 * MIB) * 1024  # 16 GiB


def ones(count):
    return b"[" + b"1," * (count - 1) + b"1]"


def body(c=b"[1]", A=b"[]", b=b"[]", more=b""):
    return {"content": b'{"c": %b, "A": %b, "b": %b%b}' % (c, A, b, more)}


def upload(name, data):
    return {"url": "/solve/file", "files": {"file": (name, data)}}


PAST_A_LIMIT = {
    "a gzipped body": lambda: ({"content": BOMB, "headers": {"Content-Encoding": "gzip"}}, 413, "limit"),
    "a gzipped file": lambda: (upload("bomb.lp.gz", BOMB), 413, "limit"),
    "a body of unstated length": lambda: ({"content": (b" " * MIB for _ in range(257))}, 413, "limit"),
    "nesting": lambda: (body(A=b"[" * 10**6 + b"]" * 10**6), 422, "nest"),
    "variables": lambda: (body(ones(20_000_000)), 422, "1,000,000 variables"),
    "rows": lambda: (body(b=ones(20_000_000)), 422, "1,000,000 rows"),
    "non-zeros": lambda: (body(ones(4000), b"[%b]" % b",".join([ones(4000)] * 3000), ones(3000)), 422, "10,000,000"),
    "an index": lambda: (body(A=b'{"rows": [0], "cols": [2000000000], "values": [1]}', b=b"[1]"), 422, "cols"),
    "samples": lambda: (body(more=b', "samples": 1001'), 422, "1,000"),
    "returned values": lambda: (body(ones(10_001), more=b', "samples": 1000'), 422, "10,000,000 values"),
    "a batch": lambda: ({"url": "/solve/batch", "content": b'{"requests": %b}' % ones(20_000_000)}, 422, "1000"),
    "variables of a file": lambda: (
        upload("wide.opb", b"min: %b;" % b"".join(b"+1 x%d " % j for j in range(1, 1_000_002))),
        422,
        "limit of 1,000,000",
    ),
}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    own = Server(tmp_path_factory.mktemp("faults"), cpus=2)
    yield own
    own.stop()


@pytest.fixture(scope="module")
def client(server):
    with httpx.Client(base_url=server.wait(), timeout=90) as connected:
        yield connected


@contextmanager
def capped(server, resource, cap_of):
    """For each process of the server, and for those that they start."""

    def limit(cap_of):
        for process in family(server.process.pid):
            with suppress(psutil.NoSuchProcess):
                process.rlimit(resource, (cap_of(process), psutil.RLIM_INFINITY))

    limit(cap_of)
    try:
        yield
    finally:
        limit(lambda _: psutil.RLIM_INFINITY)


def with_room_for(server, mebibytes):
    return capped(server, psutil.RLIMIT_AS, lambda process: process.memory_info().vms + mebibytes * MIB)


def searched(client, **options):
    return solve(client, hard(method="sample", time_limit=30, **options))["status"] == "feasible"


@pytest.mark.parametrize("what", PAST_A_LIMIT)
def test_what_is_past_a_limit_is_refused_in_little_memory(server, client, what):
    request, code, cause = PAST_A_LIMIT[what]()
    with with_room_for(server, 768):
        response = client.post(**{"url": "/solve"} | request)
        assert (response.status_code, cause in response.json()["detail"]) == (code, True), response.text
        assert searched(client)


def test_a_problem_that_does_not_fit_in_memory_is_refused_with_that_cause(server, client):
    with with_room_for(server, 100):
        response = client.post("/solve", **body(ones(3000), b"[%b]" % b",".join([ones(3000)] * 3000), ones(3000)))
    assert (response.status_code, "too little memory" in response.json()["detail"]) == (503, True), response.text
    assert searched(client)


def test_with_no_room_on_the_disk_solving_goes_on_and_nothing_stored_is_lost(server, client, namespace):
    assert searched(client, namespace=namespace)
    before = client.get(f"/memory/{namespace}").json()
    with capped(server, psutil.RLIMIT_FSIZE, lambda _: 0):
        assert searched(client, namespace=namespace)
        assert searched(client, namespace="new")
        padded = upload("camp.lp", KNAPSACK_LP + b"\n" * 2 * MIB)
        assert client.post(**padded, params={"time_limit": 30}).json()["objective"] == 8
        comparison, job = (client.post(route, json=TINY) for route in ("/compare", "/jobs"))
        assert (comparison.status_code, comparison.json()["detail"]) == (503, "the server's disk is full")
        assert (job.status_code, "the database" in job.json()["detail"]) == (503, True)
        assert client.get(f"/memory/{namespace}").json() == before
    assert job_when(client, submit(client, TINY | {"namespace": namespace}))["result"]["objective"] == 8
    eventually(lambda: client.get(f"/memory/{namespace}").json()["steps"] == 2)


def test_a_full_database_says_so(tmp_path):
    database = Database(f"sqlite:///{tmp_path}/full.db")
    with pytest.raises(Unavailable, match="out of disk space"), database.transaction() as connection:  # noqa: PT012
        connection.exec_driver_sql("PRAGMA max_page_count = 2")
        connection.exec_driver_sql("CREATE TABLE large AS SELECT zeroblob(100000)")


@pytest.mark.parametrize("kept", [0, 100, -100])
def test_a_damaged_shipped_checkpoint_is_named(tmp_path, monkeypatch, kept):
    (tmp_path / "graph.safetensors").write_bytes(checkpoint.shipped_path("graph").read_bytes()[:kept])
    monkeypatch.setattr(checkpoint, "SHIPPED", tmp_path)
    with pytest.raises(OSError, match=r"graph\.safetensors is damaged"):
        checkpoint.shipped.__wrapped__("graph")
