"""Mixed small, large and bad requests on 1, 8 and 64 connections, and then thousands of namespaces.

python -m benchmarks.load [--seconds 200]
"""

import argparse
import gc
import tempfile
import time
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import cycle, islice
from pathlib import Path

import msgspec
import numpy as np
import uvloop

from app.processes.solvers import RETIRE_SECONDS
from benchmarks.load.traffic import SHARES, Answer, Exchange, Request, exchanges, mixed, requests
from benchmarks.load.watch import cpu_samples, footprint
from benchmarks.results import is_late
from benchmarks.running import checked_value
from benchmarks.scoring import table
from benchmarks.server import Server

NAMESPACES = 9_000
KINDS_HEADER = "Connections", "Requests", "Sent", "429", "5xx", "Wrong", "No answer", "Late", "Median, ms", "99%, ms"
AFTER_HEADER = "After", "Least busy at a 429", "MiB", "Processes", "Threads", "Descriptors", "Temporary files"


@cache
def _value(request: Request, x: bytes) -> float | None:
    assert request.problem
    return checked_value(request.problem, np.frombuffer(x, np.int8))


def _verdict(exchange: Exchange) -> str:
    """Every problem is feasible. An answer is wrong if it fails the check, or if HiGHS refutes a claim of it."""
    request, code = exchange.request, exchange.code
    if code == 429 or code >= 500:
        return "429" if code == 429 else "5xx"
    if code != 200 or request.kind == "bad":
        return "right" if (code, request.kind) == (422, "bad") else "Wrong"
    answer = msgspec.json.decode(exchange.reply, type=Answer)
    answer = answer.ltmn or answer
    if answer.x is None:
        return "No answer" if answer.status == "unknown" else "Wrong"
    refuted = answer.status == "optimal" and request.optimum not in (None, answer.objective)
    if refuted or _value(request, bytes(answer.x)) != answer.objective:
        return "Wrong"
    return "Late" if request.kind != "compare" and is_late(exchange.seconds, request.limit) else "right"


def _rows(connections: int, done: list[Exchange]) -> Iterator[list[object]]:
    for kind in SHARES:
        if these := [exchange for exchange in done if exchange.request.kind == kind]:
            verdicts = list(map(_verdict, these))
            waits = np.percentile([1000 * e.seconds for e in these if e.code != 429] or [0], [50, 99])
            counts = [len(these), *map(verdicts.count, KINDS_HEADER[3:8])]
            yield [connections, kind, *(f"{count:,}" for count in counts), *(f"{wait:,.0f}" for wait in waits)]


def _least_busy(done: list[Exchange], samples: list[tuple[float, float]]) -> str:
    """Over the tenths of a second in which a large request was refused."""
    ends = [end for end, _ in samples]
    places = {bisect_left(ends, e.ended) for e in done if e.code == 429 and e.request.kind == "large"}
    busy = [samples[place][1] for place in places if place < len(samples)]
    return f"{min(busy):.0%}" if busy else ""


def _in_own_namespaces(known: list[Request]) -> Iterator[Request]:
    for number, request in enumerate(islice(cycle(r for r in known if r.kind == "tiny"), NAMESPACES)):
        yield replace(request, body=request.body.replace(b'"namespace":"', b'"namespace":"%d' % number))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seconds", type=float, default=200, help="for each number of connections")
    parser.add_argument("--connections", type=int, nargs="+", default=[1, 8, 64])
    arguments = parser.parse_args()
    known, kinds, after = list(requests()), list[list[object]](), list[list[object]]()
    gc.disable()  # a collection among all the replies would make the client late
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as temporary:
        server = Server(Path(folder), TMPDIR=temporary)

        def load(name: str, turns: Iterator[Request], connections: int) -> None:
            with cpu_samples() as samples:
                done = uvloop.run(exchanges(url, turns, connections))
            kinds.extend(_rows(connections, done))
            time.sleep(max(0, done[-1].ended + 2 * RETIRE_SECONDS + 1 - time.monotonic()))
            after.append([name, _least_busy(done, samples), *footprint(server.process.pid, Path(temporary))])

        try:
            url = server.wait()
            after.append(["The start", "", *footprint(server.process.pid, Path(temporary))])
            for connections in arguments.connections:
                load(f"{connections} connections", mixed(known, arguments.seconds), connections)
            load(f"{NAMESPACES:,} namespaces", _in_own_namespaces(known), 8)
        finally:
            server.stop()
    print(table(KINDS_HEADER, kinds), table(AFTER_HEADER, after), sep="\n\n")


if __name__ == "__main__":
    main()
