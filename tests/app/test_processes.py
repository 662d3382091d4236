"""The deadline and the budget of CPUs, when solver processes hang or die and when clients crowd in or leave."""

import json
import socket
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import numpy as np
import psutil
import pytest

from app.parsing import problem_to_json
from model import families
from tests.serving import TINY, alive, descendants, eventually, hard, metric, solve


def running(client):
    return metric(client, "ltmn_solves_running")


@pytest.fixture(autouse=True)
def _idle_server(client):
    eventually(lambda: running(client) == 0)


@contextmanager
def posted(client, body, route="/solve"):
    """A request whose client hangs up at the end of the block."""
    data = json.dumps(body).encode()
    with socket.create_connection((client.base_url.host, client.base_url.port)) as connection:
        connection.sendall(b"POST %b HTTP/1.1\r\nHost: localhost\r\n" % route.encode())
        connection.sendall(b"Content-Length: %d\r\n\r\n%b" % (len(data), data))
        yield


@contextmanager
def suspended(processes):
    with ExitStack() as stack:
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.suspend()
                stack.enter_context(suppress(psutil.NoSuchProcess))
                stack.callback(process.resume)
        yield


def cpu_times(parent):
    times = {}
    for process in parent.children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            times[process] = process.cpu_times()
    return times


def at_work(server):
    """The solver process that first spends half a second of CPU, and so has found and reported something."""
    (fork_server,) = psutil.Process(server.process.pid).children()
    before = {child: child.cpu_times().user for child in fork_server.children()}
    return eventually(lambda: next((c for c, user in before.items() if c.cpu_times().user > user + 0.5), None))


def test_a_solver_that_hangs_costs_neither_the_deadline_nor_the_best_so_far(server, client):
    overruns = metric(client, "ltmn_overruns_total")
    with ThreadPoolExecutor() as threads:
        reply = threads.submit(solve, client, hard(time_limit=3, memory="off"))
        solver = at_work(server)
        solver.suspend()
        assert reply.result()["status"] == "feasible"
    assert 3 < reply.result()["seconds"] < 3.9  # before the process was killed for not winding up
    assert metric(client, "ltmn_overruns_total") == overruns + 1
    eventually(lambda: not alive([solver]) and running(client) == 0)


def test_a_solve_that_is_late_tells_what_it_read_and_is_read_by_the_next(server, client, namespace):
    body = hard(time_limit=2, namespace=namespace)
    solve(client, hard(1, method="sample", time_limit=30, namespace=namespace))
    with ThreadPoolExecutor() as threads:
        late = threads.submit(solve, client, body)
        solver = at_work(server)
        solver.suspend()
        assert late.result()["memory"] == {"slots_read": 1, "repeat": False}
        following = threads.submit(solve, client, body | {"method": "sample", "time_limit": 30})
        time.sleep(0.05)
        solver.resume()
        assert following.result()["memory"]["repeat"]


def test_a_solver_that_is_killed_leaves_its_best_so_far_and_no_highs(server, client):
    with ThreadPoolExecutor() as threads:
        reply = threads.submit(solve, client, hard(time_limit=60, memory="off"))
        solver = at_work(server)
        highs = eventually(lambda: [below for child in solver.parent().children() for below in child.children()])
        solver.kill()
        assert reply.result(timeout=30)["status"] == "feasible"
    eventually(lambda: not alive(highs))
    assert solve(client, TINY | {"method": "sample", "time_limit": 30})["x"] is not None


def test_a_scribe_that_is_killed_is_replaced(server, client, namespace):
    (fork_server,) = psutil.Process(server.process.pid).children()
    solve(client, TINY | {"namespace": namespace, "time_limit": 30})
    assert client.get(f"/memory/{namespace}").json()["steps"] == 1
    (scribe,) = [child for child in fork_server.children() if any("ltmn.db" in f.path for f in child.open_files())]
    lost = metric(client, "ltmn_processes_lost_total")
    scribe.kill()
    eventually(lambda: metric(client, "ltmn_processes_lost_total") > lost)
    solve(client, TINY | {"namespace": namespace, "time_limit": 30})
    assert client.get(f"/memory/{namespace}").json()["steps"] == 2


def test_a_crowd_is_refused_but_small_requests_are_not_and_hanging_up_frees_the_cpus(client):
    long = hard(time_limit=60, memory="off")
    with posted(client, long), posted(client, long), posted(client, long), posted(client, long):
        eventually(lambda: running(client) == 4)
        refused = client.post("/solve", json=long)
        assert (refused.status_code, refused.headers["Retry-After"]) == (429, "1")
        assert solve(client, TINY)["status"] == "optimal"
        assert solve(client, TINY | {"method": "sample", "time_limit": 30})["x"] is not None
    eventually(lambda: running(client) == 0)


@pytest.fixture
def long_small_one(client):
    """The request that holds every place but those for brief turns."""
    long = problem_to_json(families.knapsack(np.random.default_rng(0), 100, 30)) | {"time_limit": 60, "memory": "off"}
    long["A"] = np.reshape(long["A"]["values"], (30, 100)).astype(int).tolist()
    with ExitStack() as stack:
        for _ in range(8):
            stack.enter_context(posted(client, long))
        eventually(lambda: running(client) == 8)
        yield long


def test_small_requests_get_a_brief_turn_behind_long_small_ones(client, long_small_one):
    for body in TINY | {"method": "sample", "time_limit": 30}, long_small_one | {"time_limit": 1}:
        reply = eventually(lambda body=body: (r := client.post("/solve", json=body)).is_success and r.json())
        assert reply["status"] == "feasible"
    for repeats in {}, {"time_limit": 1, "work_limit": 10**12}:
        assert client.post("/solve", json=long_small_one | repeats).status_code == 429


def test_a_small_file_is_taken_as_a_job_behind_long_solves(client, long_small_one, namespace):
    upload = {"files": {"file": ("tiny.json", json.dumps(TINY))}, "params": {"namespace": namespace}}
    assert client.post("/jobs/file", **upload).status_code == 202


@pytest.mark.parametrize("options", [{}, {"method": "sample", "time_limit": 30}])
def test_a_brief_turn_that_passes_before_its_process_has_run_goes_on(server, client, long_small_one, options):
    (fork_server,) = psutil.Process(server.process.pid).children()
    body = problem_to_json(families.assignment(np.random.default_rng(0), 40, 5)) | {"memory": "off"} | options

    def after_a_stall():
        client.post("/solve", json=body)  # which leaves an idle process for the next
        eventually(lambda: running(client) == 8)
        before = cpu_times(fork_server)
        time.sleep(0.3)
        after = cpu_times(fork_server)
        idle = {process for process in after if before.get(process) == after[process]}
        with suspended(after.keys() - idle), ThreadPoolExecutor() as threads:  # so that a slow machine is fast enough
            with suspended(idle):
                response = threads.submit(client.post, "/solve", json=body)
                time.sleep(0.2)
            return response.result().is_success and response.result().json()["x"]

    eventually(after_a_stall)


def test_a_highs_that_is_killed_costs_no_answer(server, client):
    (fork_server,) = psutil.Process(server.process.pid).children()
    with ThreadPoolExecutor() as threads:
        reply = threads.submit(solve, client, hard(time_limit=6, memory="off"))
        for highs in eventually(lambda: [below for child in fork_server.children() for below in child.children()]):
            with suppress(psutil.NoSuchProcess):
                highs.kill()
        assert reply.result()["status"] == "feasible"


def test_a_comparison_that_has_begun_waits_for_a_place_for_cbc(client):
    long = hard(time_limit=60, memory="off")
    with ThreadPoolExecutor() as threads:
        with posted(client, long), posted(client, long), posted(client, long):
            eventually(lambda: running(client) == 3)
            result = threads.submit(solve, client, hard(time_limit=0.09), "/compare")
            eventually(lambda: running(client) == 4 or result.done())
            with posted(client, long):  # which is next in the queue
                time.sleep(0.5)
        assert result.result()["cbc"]["seconds"] > 0


def find_cbc(server):
    with suppress(psutil.NoSuchProcess):
        return next((process for process in descendants(server) if process.name() == "cbc"), None)


def test_a_cbc_that_is_killed_claims_nothing(server, client):
    with ThreadPoolExecutor() as threads:
        result = threads.submit(solve, client, hard(time_limit=60, work_limit=10**6), "/compare")
        eventually(lambda: find_cbc(server)).kill()
        assert (result.result()["cbc"]["status"], result.result()["winner"]) == ("unknown", "ltmn")


@pytest.mark.parametrize("fault", ["the client hangs up", "the solver process is killed"])
def test_cbc_ends_with_its_request_and_leaves_no_file(server, client, fault):
    with posted(client, hard(time_limit=60, work_limit=1000), "/compare"):
        cbc = eventually(lambda: find_cbc(server))
        folder = Path(cbc.cwd())
        assert folder.parent == Path(tempfile.gettempdir()).resolve()
        if fault == "the solver process is killed":
            cbc.parent().kill()
            eventually(lambda: not alive([cbc]))
    eventually(lambda: not alive([cbc]) and not folder.exists())


def test_a_long_batch_holds_up_no_other_request_and_ends_when_its_client_leaves(client):
    with posted(client, {"requests": [hard(time_limit=20, memory="off")] * 5}, "/solve/batch"):
        eventually(lambda: running(client) == 2)
        assert solve(client, hard(time_limit=0.5, memory="off"))["status"] in {"feasible", "unknown"}
    eventually(lambda: running(client) == 0, seconds=10)
    time.sleep(0.2)
    assert running(client) == 0
