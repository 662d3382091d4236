"""A child process, as the event loop sees it."""

import asyncio
import os
import pickle
import signal
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Concatenate, ParamSpec, TypeVar

from app import metrics
from app.errors import Unavailable
from app.logs import log, request_id
from app.processes.forks import ForkServer
from app.processes.messages import LENGTH_BYTES, Kind, encode
from app.processes.session import Session

P = ParamSpec("P")
T = TypeVar("T")


class Process(asyncio.Protocol):
    """Runs one call at a time. A caller that stops waiting does not end the call: `cancel` and `kill` do."""

    def __init__(self, pid: int) -> None:
        self.pid = pid
        self.alive = True
        self.idle = asyncio.Event()
        self.idle.set()
        self.progress: Any = None  # the last that the present call has reported
        self.holds: dict[str, int] = {}  # the fragments and checkpoints that it has been sent: their sizes, by id
        self._transport: asyncio.WriteTransport
        self._result: asyncio.Future[Any]
        self._received = bytearray()

    @classmethod
    async def fork(cls, forks: ForkServer) -> "Process":
        pid, connection = await asyncio.to_thread(forks.fork)
        _, process = await asyncio.get_running_loop().create_unix_connection(lambda: cls(pid), sock=connection)
        return process

    def call(
        self, function: Callable[Concatenate[Session, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> asyncio.Future[T]:
        """Start `function(session, *args)` in the child. If that dies, the result is `Unavailable`."""
        assert self.idle.is_set()
        assert not kwargs
        if not self.alive:
            raise Unavailable("the solver process ended; try again")
        self.idle.clear()
        self.progress = None
        self._result = asyncio.get_running_loop().create_future()
        self._transport.writelines(encode(Kind.CALL, (request_id.get(), function, *args)))
        return self._result

    def cancel(self) -> None:
        """Ask the present call to return what it has."""
        if not self.idle.is_set():
            self._transport.writelines(encode(Kind.CANCEL))

    def kill(self) -> None:
        if self.alive:
            self.alive = False
            with suppress(ProcessLookupError):
                os.killpg(self.pid, signal.SIGKILL)
            self._transport.abort()

    def connection_made(self, transport: Any) -> None:
        self._transport = transport

    def data_received(self, data: bytes) -> None:
        received = self._received
        received += data
        while len(received) >= (end := LENGTH_BYTES + int.from_bytes(received[:LENGTH_BYTES])):
            kind, content = pickle.loads(memoryview(received)[LENGTH_BYTES:end])
            del received[:end]
            if kind is Kind.PROGRESS:
                self.progress = content
            else:
                self._finish(kind, content)

    def connection_lost(self, exc: Exception | None) -> None:
        if self.alive:
            log.warning("a child process died")
            metrics.PROCESSES_LOST.inc()
        self.alive = False
        if not self.idle.is_set():
            self._finish(Kind.ERROR, Unavailable("the solver process ended; try again"))

    def _finish(self, kind: Kind, content: Any) -> None:
        self.idle.set()
        if self._result.cancelled():
            return
        if kind is Kind.RESULT:
            self._result.set_result(content)
        else:
            self._result.set_exception(content)
