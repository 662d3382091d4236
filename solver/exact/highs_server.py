"""The fork server of HiGHS processes. It runs as a script, and imports nothing of ours, so that they stay light.

Its standard input is a socket. Each request on it brings two more: one on which a new child talks to the client, and
a lifeline. The child is killed when the lifeline closes, which happens however the client ends.
"""

import math
import os
import selectors
import signal
import socket
import threading
import time
from multiprocessing.connection import Connection
from typing import Any

import highspy
import numpy as np

BOUND_INTERVAL = 0.01  # seconds between reports of the dual bound
OPTIONS = {
    "output_flag": False,
    "threads": 1,
    "mip_rel_gap": 0.0,
    "mip_abs_gap": 0.0,
    "mip_heuristic_run_feasibility_jump": False,  # our own search does its job, sooner
}


def serve(requests: socket.socket) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    watched = selectors.DefaultSelector()
    watched.register(requests, selectors.EVENT_READ)
    while watched.get_map():
        for key, _ in watched.select():
            if key.fileobj is not requests:
                os.kill(key.data, signal.SIGKILL)
                os.waitpid(key.data, 0)
                watched.unregister(key.fd)
                os.close(key.fd)
            elif descriptors := socket.recv_fds(requests, 1, 2)[1]:
                channel, lifeline = descriptors
                watched.register(lifeline, selectors.EVENT_READ, _fork(channel, requests))
                os.close(channel)
            else:
                watched.unregister(requests)


def _fork(channel: int, requests: socket.socket) -> int:
    if pid := os.fork():
        return pid
    try:
        requests.close()
        client = Connection(channel)
        client.send(("pid", os.getpid()))
        _solve(client, **client.recv())
    finally:
        os._exit(0)


def _solve(client: Connection, model: tuple[Any, ...], options: dict[str, Any], niceness: int) -> None:
    """Send each improving point, the bound as it rises, and how the solve ended."""
    os.nice(max(niceness - os.nice(0), 0))
    suggestions: list[Any] = []
    threading.Thread(target=_listen, args=(client, suggestions), daemon=True).start()
    reported = 0.0

    def report_point(event: Any) -> None:
        client.send(("point", np.asarray(event.data_out.mip_solution) > 0.5))

    def report_bound(event: Any) -> None:
        nonlocal reported
        if time.monotonic() > reported + BOUND_INTERVAL:
            reported = time.monotonic()
            client.send(("bound", event.data_out.mip_dual_bound))

    def take_suggestion(event: Any) -> None:
        if suggestions:
            event.data_in.setSolution(suggestions.pop().astype(np.float64))

    highs: Any = highspy.Highs()  # type: ignore[no-untyped-call]
    for name, value in (OPTIONS | options).items():
        highs.setOptionValue(name, value)
    highs.passModel(*model)
    highs.cbMipImprovingSolution.subscribe(report_point)
    highs.cbMipInterrupt.subscribe(report_bound)
    highs.cbMipUserSolution.subscribe(take_suggestion)
    highs.run()

    status, solution = highs.getModelStatus(), highs.getSolution()
    if status == highspy.HighsModelStatus.kInfeasible:
        client.send(("bound", math.inf))
    elif status == highspy.HighsModelStatus.kOptimal:
        client.send(("point", np.asarray(solution.col_value) > 0.5))
        client.send(("bound", highs.getInfo().mip_dual_bound))
        client.send(("solved", None))


def _listen(client: Connection, suggestions: list[Any]) -> None:
    """Keep the latest suggestion. Reading at once spares the client any wait."""
    try:
        while True:
            suggestions[:] = [client.recv()]
    finally:
        os._exit(0)


if __name__ == "__main__":
    serve(socket.socket(fileno=0))
