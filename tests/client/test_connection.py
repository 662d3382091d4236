"""Retries and errors, through a proxy that fails on cue in front of the real server."""

import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from ltmn_client import Client, LtmnError, connection, milp
from tests.serving import TINY


class Relay(BaseHTTPRequestHandler):
    """A fault is a code to give instead, "lost" (the server acts, but its reply is dropped) or "cut" (short)."""

    def relay(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        fault = self.server.faults.pop(0) if self.server.faults else None
        self.server.requests.append(self.headers)
        if isinstance(fault, int):
            return self.answer(fault, b"<html>A proxy's page</html>", {"Retry-After": "3", "Location": "/health"})
        headers = {name: value for name, value in self.headers.items() if name == "Idempotency-Key"}
        response = self.server.upstream.request(self.command, self.path, content=body, headers=headers)
        if fault == "cut":
            self.answer(200, response.content[:20], {"Content-Length": str(len(response.content))})
        elif fault != "lost":
            self.answer(response.status_code, response.content, {})

    do_GET = do_POST = relay

    def answer(self, code, content, headers):
        self.send_response_only(code)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(content)


@pytest.fixture
def proxy(client, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Relay) as relay:
        relay.upstream, relay.faults, relay.requests = client, [], []
        monkeypatch.setenv("LTMN_URL", f"http://127.0.0.1:{relay.server_port}")
        threading.Thread(target=relay.serve_forever, args=[0.01]).start()
        yield relay
        relay.shutdown()


@pytest.fixture
def pauses(monkeypatch):
    taken = []
    monkeypatch.setattr(connection, "time", SimpleNamespace(sleep=taken.append))
    return taken


def test_busy_and_unavailable_are_tried_again_ever_later(proxy, pauses):
    proxy.faults += [429, 503, 429, 503, 429]
    assert Client().solve(**TINY)["objective"] == 8
    assert all(least <= pause <= 1.25 * least for pause, least in zip(pauses, [3, 3, 3, 4, 8], strict=True))


@pytest.mark.parametrize(("code", "tries"), [(429, 3), (500, 1), (301, 1), (307, 1)])
def test_the_client_gives_up(proxy, pauses, code, tries):
    proxy.faults += [code] * 5
    with pytest.raises(LtmnError, match=f"gave HTTP {code}") as raised:
        Client(retries=2).solve(**TINY)
    assert (raised.value.status, len(proxy.requests), len(pauses)) == (code, tries, tries - 1)


def test_a_job_whose_reply_was_lost_is_not_submitted_twice(proxy, pauses, namespace):
    proxy.faults += ["lost", 503, "cut"]
    ltmn = Client()
    first = ltmn.submit(**TINY, namespace=namespace)
    assert len(proxy.requests) == 4
    second = ltmn.submit(**TINY, namespace=namespace)
    assert [job["id"] for job in ltmn.jobs(namespace)] == [second["id"], first["id"]]


def test_events_go_on_after_the_stream_breaks(proxy, pauses, namespace):
    ltmn = Client()
    id = ltmn.submit(**TINY, namespace=namespace)["id"]
    proxy.faults += ["cut", "lost"]
    assert ltmn.wait(id)["result"]["objective"] == 8
    assert not proxy.faults


def test_an_absent_server_is_an_error_at_once_unless_it_has_answered_before(proxy, pauses):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        absent = Client(f"http://me:secret@127.0.0.1:{unused.getsockname()[1]}")
        with pytest.raises(LtmnError, match=r"no answer from ltmn at http://127\.0\.0\.1:\d+: ") as raised:
            absent.solve(**TINY)
        assert (raised.value.status, absent.health(), pauses) == (None, False, [])
    restarting = Client(retries=2)
    assert restarting.health()
    proxy.shutdown()
    proxy.server_close()
    with pytest.raises(LtmnError, match="no answer"):
        restarting.solve(**TINY)
    assert len(pauses) == 2


def test_another_kind_of_server_or_a_bad_url_is_named(proxy):
    proxy.faults.append(200)
    with pytest.raises(LtmnError, match="is it an ltmn server"):
        Client().solve(**TINY)
    with pytest.raises(LtmnError, match="URL is not valid"):
        Client("http://127.0.0.1:port")
    with pytest.raises(LtmnError, match="must begin with http://"):
        Client("localhost:8000")


def test_a_server_on_this_machine_is_never_reached_through_a_proxy(proxy, url, monkeypatch):
    for name in "no_proxy", "NO_PROXY":
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{proxy.server_port}")
    proxy.faults.append(502)
    assert (Client(url, "secret").health(), proxy.requests) == (True, [])


def test_a_solve_that_the_server_stays_too_busy_for_waits_as_a_job(proxy, pauses, namespace):
    problem = {"c": [-5, -4, -3], "integrality": 1, "bounds": (0, 1), "constraints": ([[2, 3, 1]], 0, 3)}
    proxy.faults += [429] * 7
    with pytest.raises(LtmnError, match="429"):
        milp(**problem, options={"namespace": namespace, "time_limit": 60})
    proxy.faults += [429] * 7
    assert milp(**problem, options={"namespace": namespace}).fun == -8
    assert [job["state"] for job in Client().jobs(namespace)] == ["done"]


def test_the_key_is_the_argument_or_else_the_variable(proxy, url, monkeypatch):
    Client().health()
    monkeypatch.setenv("LTMN_API_KEY", "from-a-file\n")
    Client().health()
    Client(key="given").health()
    assert [headers["Authorization"] for headers in proxy.requests] == [None, "Bearer from-a-file", "Bearer given"]
    with pytest.raises(LtmnError, match="the API key is unknown or revoked"):
        Client(url).solve(**TINY)
