"""The fork server: a process that loads the code and the kernels once, and then copies itself in milliseconds.

That of `multiprocessing` would put the user's folder on `sys.path`, and would leave the children of a killed child.
"""

import socket
import subprocess
import sys
import threading

from app.errors import Unavailable

PID_BYTES = 8


class ForkServer:
    """It starts to warm up at once, and ends with its children when this process does, even by `kill -9`."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._start()

    def _start(self) -> None:
        self._control, theirs = socket.socketpair()
        with theirs:
            command = [sys.executable, "-P", "-m", "app.processes.child", str(theirs.fileno())]
            self._server = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, pass_fds=[theirs.fileno()], process_group=0
            )

    def wait(self) -> None:
        """Block until the server is warm, in a way that a signal interrupts."""
        self.fork()[1].close()

    def fork(self) -> tuple[int, socket.socket]:
        """A new child's id and our end of a socket to it. This blocks until the server is warm."""
        with self._lock:
            if self._server.poll() is not None:
                self._control.close()
                self._start()
            ours, theirs = socket.socketpair()
            try:
                with theirs:
                    socket.send_fds(self._control, [b"f"], [theirs.fileno()])
                pid = int.from_bytes(ours.recv(PID_BYTES, socket.MSG_WAITALL))
            except ConnectionError:
                pid = 0
        if not pid:
            ours.close()
            raise Unavailable("no solver process could be started")
        return pid, ours

    def close(self) -> None:
        """End the server, which does so by itself unless it is still warming up."""
        self._control.close()
        try:
            self._server.wait(timeout=1)
        except subprocess.TimeoutExpired:
            self._server.kill()
            self._server.wait()
