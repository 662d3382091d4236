"""HiGHS in a child process, which runs only while we wait for it and can be killed at once.

HiGHS works to tolerances, and with large numbers it prunes points that it should keep. So it is given the problem
rounded outwards to integers of a size that it gets right. That has all the problem's points, and perhaps more.
"""

import math
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import numpy as np

from solver.pool import Exact
from solver.presolve.integers import free_variables, integer_costs, integer_rows, to_floats
from solver.problem import Bits, Problem

SAFE_COEFFICIENT = 1e6  # both leave a wide margin below the first false proofs of `benchmarks.safe_range`
SAFE_COST = 1e9
ROW_WISE, MINIMISE = 2, 1  # in HiGHS's terms


def least_integer(bound: float) -> int:
    """The least integer cost that a bound from HiGHS allows, with a margin for its tolerances."""
    return math.ceil(bound - 0.1 - 1e-12 * abs(bound))


class ForkServer:
    """The way to `highs_server`. Processes forked from this one share it, and it ends with the last of them."""

    def __init__(self) -> None:
        self._requests: socket.socket | None = None
        self._lock = threading.Lock()

    def fork(self) -> tuple[Connection, socket.socket]:
        """A channel to a new child, and its lifeline. It does not wait for the child, or for a new server."""
        (channel, far_channel), (lifeline, far_lifeline) = socket.socketpair(), socket.socketpair()
        with self._lock, far_channel, far_lifeline:
            request = [b"."], [far_channel.fileno(), far_lifeline.fileno()]
            try:
                socket.send_fds(self._requests or self._start(), *request)
            except ConnectionError:
                socket.send_fds(self._start(), *request)
        return Connection(channel.detach()), lifeline

    def _start(self) -> socket.socket:
        self._requests, theirs = socket.socketpair()
        command = [sys.executable, "-P", str(Path(__file__).with_name("highs_server.py"))]
        with theirs:
            environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
            self._process = subprocess.Popen(command, stdin=theirs.fileno(), stdout=subprocess.DEVNULL, env=environment)
        return self._requests


SERVER = ForkServer()


class Highs:
    """One solve of `problem`, for points cheaper than `cutoff`. It must be closed.

    If it is only to `find` points, its own presolve is on. That is faster and sometimes wrong, so there is no bound.
    """

    def __init__(self, problem: Problem, cutoff: Exact = math.inf, find: bool = False) -> None:
        self._find = find
        self.finished = False
        self.solved = False  # finished at an optimum, not at a limit or in failure
        self.bound: Exact = -math.inf  # no point cheaper than the cutoff costs less
        self._channel, self._lifeline = SERVER.fork()
        self._pid = 0

        rows = integer_rows(problem, SAFE_COEFFICIENT)
        costs, self._grid = integer_costs(problem.costs, SAFE_COST)
        n, m = problem.n, problem.m
        (value, index, start), lower, upper, _ = to_floats(rows, np.arange(m, dtype=np.int32), free_variables(n))
        self._limit = self._grid.limit(cutoff)
        options: dict[str, Any] = {"presolve": "on" if find else "off"}
        if cutoff < math.inf:
            options["objective_bound"] = self._limit + 0.5
        columns = costs.astype(np.float64), np.zeros(n), np.ones(n)
        model = n, m, len(value), ROW_WISE, MINIMISE, 0.0, *columns, lower, upper, start, index, value
        self._job = {"model": (*model, np.ones(n, np.int32)), "options": options, "niceness": os.nice(0)}
        self._suggestion: Bits | None = None

    def suggest(self, x: Bits) -> None:
        """Pass on a feasible point."""
        self._suggestion = x

    def advance(self, seconds: float) -> list[Bits]:
        """Let HiGHS run for that long, and return the points that it finds. They are not checked."""
        points: list[Bits] = []
        until = time.monotonic() + seconds
        self._signal(signal.SIGCONT)
        try:
            while not self.finished and (left := until - time.monotonic()) > 0:
                if self._pid and self._suggestion is not None:
                    suggestion, self._suggestion = self._suggestion, None
                    with suppress(ConnectionError):  # it has ended, but its last words are still to be read
                        self._channel.send(suggestion)
                if self._channel.poll(left):
                    self._receive(points)
        except (EOFError, OSError):
            self.close()
        self._signal(signal.SIGSTOP)
        return points

    def _receive(self, points: list[Bits]) -> None:
        match self._channel.recv():
            case "pid", pid:
                self._pid = pid
                self._channel.send(self._job)
                self._job = {}
            case "point", x:
                points.append(x.view(np.int8))
            case "bound", _ if self._find:
                pass
            case "bound", bound if bound > self._limit + 0.5:
                self.bound = math.inf
            case "bound", bound if bound > -math.inf:
                self.bound = max(self.bound, self._grid.bound(least_integer(bound)))
            case "solved", _:
                self.solved = True

    def _signal(self, number: int) -> None:
        """Its server keeps the child's id from being reused for as long as we hold the lifeline."""
        if self._pid:
            with suppress(ProcessLookupError):
                os.kill(self._pid, number)

    def close(self) -> None:
        self._signal(signal.SIGKILL)
        self._pid, self.finished = 0, True
        self._channel.close()
        self._lifeline.close()
