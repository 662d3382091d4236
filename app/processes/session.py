"""A child's side of the socket to its parent."""

import os
import pickle
import signal
import socket
import threading
from queue import SimpleQueue
from typing import Any, NoReturn

from app.errors import Unavailable, refusal_for
from app.logs import log, request_id
from app.processes.messages import LENGTH_BYTES, Kind, encode
from solver.problem import BadInput


class Session:
    """Runs the parent's calls one at a time. Each function that is called gets the session as its first argument."""

    def __init__(self, parent: socket.socket) -> None:
        self.cancelled = threading.Event()  # of the call in progress
        self._parent = parent
        self._sending = threading.Lock()
        self._calls: SimpleQueue[tuple[Any, ...]] = SimpleQueue()

    def report(self, progress: object) -> None:
        """Tell the caller how the call is going. Any thread may."""
        self._send(Kind.PROGRESS, progress)

    def serve(self) -> NoReturn:
        threading.Thread(target=self._listen, daemon=True).start()
        while True:
            self._send(*self._outcome(*self._calls.get()))

    def _outcome(self, caller: str | None, function: Any, *arguments: Any) -> tuple[Kind, Any]:
        request_id.set(caller)
        try:
            return Kind.RESULT, function(self, *arguments)
        except BadInput as error:
            return Kind.ERROR, error
        except Exception as error:
            if refusal := refusal_for(error):
                return Kind.ERROR, refusal
            log.exception("a call in a child process failed")
            return Kind.ERROR, Unavailable("the solver failed; the server's log has the cause")

    def _listen(self) -> None:
        """When the parent is gone, end this process and all that it has started."""
        try:
            stream = self._parent.makefile("rb")
            while stream.read(LENGTH_BYTES):
                self._accept(*pickle.load(stream))
        finally:
            os.killpg(0, signal.SIGKILL)

    def _accept(self, kind: Kind, content: Any) -> None:
        if kind is Kind.CANCEL:
            self.cancelled.set()
        else:
            self.cancelled.clear()
            self._calls.put(content)

    def _send(self, kind: Kind, content: Any) -> None:
        with self._sending:
            for piece in encode(kind, content):
                self._parent.sendall(piece)
