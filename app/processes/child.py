"""The program of the fork server. Each child leads a process group, so that its CBC ends with it."""

import gc
import importlib
import os
import signal
import socket
import sys
import tempfile
import time
from contextlib import suppress

from app.kernels import load_kernels
from app.logs import configure_logs
from app.processes.forks import PID_BYTES
from app.processes.session import Session
from solver.cbc import remove_files_of

NICENESS = 5  # so that the API process, which keeps the deadlines, gets its turn among a crowd of solves
LAST_CHILD_SECONDS = 0.2  # for the children to notice, as this server has, that the parent is gone


def main(control: socket.socket) -> None:
    configure_logs("warning")
    importlib.import_module("app.tasks")
    load_kernels()
    tempfile.gettempdir()  # which is found by writing a file, and so could not be once the disk is full
    gc.freeze()  # so that no collection in a child walks, and thereby copies, all that is loaded
    os.nice(NICENESS)
    signal.signal(signal.SIGCHLD, lambda *_: _reap())
    while descriptors := socket.recv_fds(control, 1, 1)[1]:
        with socket.socket(fileno=descriptors[0]) as parent, suppress(OSError):  # out of processes, or of memory
            if os.fork() == 0:
                control.close()
                _become_child(parent)
    time.sleep(LAST_CHILD_SECONDS)


def _become_child(parent: socket.socket) -> None:
    try:
        os.setpgid(0, 0)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        parent.set_inheritable(False)
        parent.sendall(os.getpid().to_bytes(PID_BYTES))
        Session(parent).serve()
    finally:
        os._exit(1)


def _reap() -> None:
    """Clear up after children that have ended."""
    with suppress(ChildProcessError):
        while pid := os.waitpid(-1, os.WNOHANG)[0]:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(pid, signal.SIGKILL)
            remove_files_of(pid)


if __name__ == "__main__":
    main(socket.socket(fileno=int(sys.argv[1])))
    os._exit(0)  # there is nothing to save, and unloading takes long
