"""Mixed small, large and bad requests on 1, 8 and 64 connections in rounds, and thousands of namespaces.

python -m benchmarks.load [--seconds 50] [--rounds 4]
"""

import argparse
import gc
import tempfile
import time
from bisect import bisect_left
from collections import defaultdict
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

NAMESPACES = 9_000  # in all the rounds
KINDS_HEADER = "Connections", "Requests", "Sent", "429", "5xx", "Wrong", "No answer", "Late", "Median, ms", "99%, ms"
AFTER_HEADER = "After", "MiB", "Processes", "Threads", "Descriptors", "Temporary files"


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


def _rows(connections: str, done: list[Exchange]) -> Iterator[list[object]]:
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
    parser.add_argument("--seconds", type=float, default=50, help="for each number of connections in a round")
    parser.add_argument("--rounds", type=int, default=4)
    parser.add_argument("--connections", type=int, nargs="+", default=[1, 8, 64])
    arguments = parser.parse_args()
    known, done = list(requests()), defaultdict[str, list[Exchange]](list)
    strangers = _in_own_namespaces(known)
    gc.disable()  # a collection among all the replies would make the client late
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as temporary:
        server = Server(Path(folder), TMPDIR=temporary)
        try:
            url = server.wait()
            after: list[list[object]] = [["The start", *footprint(server.process.pid, Path(temporary))]]
            with cpu_samples() as samples:
                for number in range(arguments.rounds):
                    for count in arguments.connections:
                        done[str(count)] += uvloop.run(exchanges(url, mixed(known, arguments.seconds, number), count))
                    turns = islice(strangers, NAMESPACES // arguments.rounds)
                    done["8, new namespaces"] += uvloop.run(exchanges(url, turns, 8))
                    time.sleep(2 * RETIRE_SECONDS + 1)
                    after.append([f"Round {number + 1}", *footprint(server.process.pid, Path(temporary))])
        finally:
            server.stop()
    print(table(KINDS_HEADER, (row for connections, these in done.items() for row in _rows(connections, these))))
    least = {connections: _least_busy(these, samples) for connections, these in done.items()}
    print("", table(["Connections", "Least busy at a 429"], least.items()), "", table(AFTER_HEADER, after), sep="\n")


if __name__ == "__main__":
    main()
