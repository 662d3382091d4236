"""The requests of a mixed load, and the connections that send them."""

import asyncio
import random
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import msgspec
import numpy as np

from benchmarks.running import request_body
from benchmarks.small import by_highs
from model import families
from solver.problem import Problem

NAMESPACES = 8
SHARES = {"tiny": 70, "small": 10, "small, hard": 2, "large": 5, "compare": 0.2, "bad": 12.8}
BAD = [b"", b"{", b'{"c": [1], "A": [[1, 2]], "b": [1]}', b'{"c": [NaN]}', b"[" * 100_000, b'{"cost": [1]}']


@dataclass(frozen=True, eq=False)
class Request:
    kind: str
    body: bytes
    problem: Problem | None = None
    limit: float = 1.0
    optimum: float | None = None

    @property
    def head(self) -> bytes:
        route = b"/compare" if self.kind == "compare" else b"/solve"
        return b"POST %b HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n" % (route, len(self.body))


class Answer(msgspec.Struct):
    status: str = ""
    x: list[int] | None = None
    objective: float | None = None
    seconds: float = 0.0
    ltmn: "Answer | None" = None  # of a comparison


class Exchange(NamedTuple):
    request: Request
    code: int
    reply: bytes
    seconds: float  # that the client waited
    ended: float  # on `time.monotonic`


def requests() -> Iterator[Request]:
    """Tiny ones are proved at once, and small ones in milliseconds. The hard and the large take all their time."""
    rng = np.random.default_rng(9)

    def made(kind: str, problem: Problem, limit: float = 1.0) -> Request:
        body = request_body(problem, time_limit=limit, memory="on", namespace=f"n{rng.integers(NAMESPACES)}")
        return Request(kind, body, problem, limit, None if kind in ("small, hard", "large") else by_highs(problem))

    yield from (made("tiny", families.paper(rng)) for _ in range(500))
    yield from (made("compare", families.paper(rng)) for _ in range(5))
    for _ in range(6):
        yield made("small", families.knapsack(rng, 30, 5))
        yield made("small", families.independent_set(rng, 60, 6))
        yield made("small", families.cover(rng, 150, 50, 0.08))
        yield made("small, hard", families.knapsack(rng, 120, 20))
    for limit in 0.5, 1.0, 2.0:
        for family in families.cover, families.auction, families.assignment, families.independent_set:
            yield made("large", family(rng), limit)
        yield made("large", families.dense(rng, 300, 100), limit)
    yield from (Request("bad", body) for body in BAD)


async def exchanges(url: str, turns: Iterator[Request], connections: int) -> list[Exchange]:
    """Each connection sends its next request as soon as it has a reply, even a 429."""
    host, port = url.removeprefix("http://").split(":")
    done: list[Exchange] = []

    async def keep_asking() -> None:
        reader, writer = await asyncio.open_connection(host, port)
        for request in turns:
            began = time.monotonic()
            writer.writelines([request.head, request.body])
            head = await reader.readuntil(b"\r\n\r\n")
            reply = await reader.readexactly(int(head.partition(b"content-length: ")[2].partition(b"\r")[0]))
            done.append(Exchange(request, int(head[9:12]), reply, (now := time.monotonic()) - began, now))
        writer.close()

    await asyncio.gather(*(keep_asking() for _ in range(connections)))
    return done


def mixed(known: list[Request], seconds: float, seed: int) -> Iterator[Request]:
    rng, until = random.Random(seed), time.monotonic() + seconds
    by_kind = [[request for request in known if request.kind == kind] for kind in SHARES]
    while time.monotonic() < until:
        yield rng.choice(rng.choices(by_kind, list(SHARES.values()))[0])
