"""Servers and workers on one PostgreSQL, to be killed and started again."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Literal

import httpx

from benchmarks.server import Server

Role = Literal["api", "worker"]
ROLES: tuple[Role, ...] = "api", "worker"
PATIENCE_SECONDS = 120


class Cluster:
    """Two of each role, all started at once."""

    def __init__(self, start: Callable[[Role], Server]) -> None:
        self._start = start
        self.started: list[tuple[Role, Server]] = []
        self.killed_at: dict[Server, float] = {}
        self._client = httpx.Client(timeout=30)
        for role in sorted(2 * ROLES):
            self.add(role)

    def add(self, role: Role) -> Server:
        self.started.append((role, self._start(role)))
        return self.started[-1][1]

    def living(self, role: Role) -> list[Server]:
        return [server for its, server in self.started if its == role and server.process.poll() is None]

    def restart_the_dead(self) -> None:
        """As compose's restart policy does: a process that starts while the database is down exits."""
        for role in ROLES:
            for server in self.living(role):
                with suppress(RuntimeError):
                    server.wait()
            while len(self.living(role)) < 2:
                self.add(role)

    def kill(self, server: Server) -> None:
        self.killed_at[server] = time.time()
        server.process.kill()
        server.process.wait()

    def logged(self, message: str) -> list[tuple[Server, dict[str, Any]]]:
        """Such lines of all logs, in the order of their times."""
        lines = [(server, line) for _, server in self.started for line in server.events() if line["message"] == message]
        return sorted(lines, key=lambda found: found[1]["time"])

    def request(self, method: str, path: str, **arguments: Any) -> Any:
        """The JSON reply of the first replica that gives one, as a client with retries would get it."""
        give_up = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < give_up:
            for server in self.living("api"):
                with suppress(httpx.TransportError, RuntimeError):  # it has just been killed
                    response = self._client.request(method, server.wait() + path, **arguments)
                    if response.status_code not in (429, 503):
                        return response.raise_for_status().json()
            time.sleep(0.1)
        raise TimeoutError(f"no replica answered {method} {path}")

    def stop(self) -> None:
        self._client.close()
        for _, server in self.started:
            server.process.terminate()
        for _, server in self.started:
            server.stop()
