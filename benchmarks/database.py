"""What requests cost PostgreSQL: python -m benchmarks.database

One server is sent each kind of request as fast as it answers, with a key and in one namespace.
"""

import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import count, islice
from pathlib import Path

import httpx
import numpy as np
import psycopg

from benchmarks.load.watch import family
from benchmarks.postgres import Postgres, find_programs
from benchmarks.running import request_body
from benchmarks.scoring import table
from benchmarks.server import Server
from model import families
from model.families import SERIES

SECONDS = 8
CONNECTIONS = 4
COUNTERS = "SELECT pg_snapshot_xmax(pg_current_snapshot())::text::bigint, (pg_current_wal_insert_lsn() - '0/0')::bigint"
HEADER = "Request", "A second", "Writing transactions", "KiB of log", "CPU, ms", "Share of a CPU"


def _counters(postgres: Postgres, url: str) -> list[float]:
    """The transactions that have written, the KiB of write-ahead log, and the milliseconds of CPU."""
    processes = family(int(Path(postgres.folder, "postmaster.pid").read_text().split()[0]))
    seconds = sum(sum(process.cpu_times()[:4]) for process in processes)  # with those of children that have ended
    with psycopg.connect(url) as connection:
        ((transactions, log),) = connection.execute(COUNTERS).fetchall()
    return [transactions, log / 1024, 1000 * seconds]


def _row(client: httpx.Client, bodies: list[bytes], counters: Callable[[], list[float]]) -> list[str]:
    before, began, numbers = counters(), time.monotonic(), count()

    def keep_asking(_: int) -> None:
        while time.monotonic() < began + SECONDS:
            client.post("/solve", content=bodies[next(numbers) % len(bodies)]).raise_for_status()

    with ThreadPoolExecutor(CONNECTIONS) as threads:
        list(threads.map(keep_asking, range(CONNECTIONS)))
    seconds, sent = time.monotonic() - began, next(numbers)
    client.get("/memory/default")  # which waits until all is written
    used = np.subtract(counters(), before)
    return [f"{sent / seconds:,.0f}", *(f"{part / sent:.3g}" for part in used), f"{used[2] / 1000 / seconds:.1%}"]


def main() -> None:
    rng, programs = np.random.default_rng(0), find_programs()
    if programs is None:
        raise SystemExit("PostgreSQL is not installed.")
    tiny = [families.paper(rng) for _ in range(5_000)]
    small, large = (
        list(islice(SERIES["costs"](family, rng), length))
        for family, length in ((partial(families.knapsack, n=250, m=30), 400), (families.cover, 40))
    )
    kinds = {
        "10 variables, memory off": [request_body(problem, memory="off") for problem in tiny],
        "10 variables": list(map(request_body, tiny)),
        "Knapsack 250x30, 0.1 s": [request_body(problem, time_limit=0.1) for problem in small],
        "Cover 6000x800, 1 s": list(map(request_body, large)),
    }
    postgres = Postgres(programs)
    with tempfile.TemporaryDirectory() as folder:
        url = postgres.new_database()
        server = Server(Path(folder), database_url=url, api_key="key")
        try:
            with httpx.Client(base_url=server.wait(), headers={"Authorization": "Bearer key"}) as client:
                rows = [
                    [name, *_row(client, bodies, partial(_counters, postgres, url))] for name, bodies in kinds.items()
                ]
        finally:
            server.stop()
            postgres.remove()
    print(table(HEADER, rows))


if __name__ == "__main__":
    main()
