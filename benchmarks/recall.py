"""What reading a full bank adds to a request: python -m benchmarks.recall

The bank has seen 64 other problems and then 12 related ones, which is as many as a request reads.
"""

import time
from functools import partial
from statistics import median

import httpx
import numpy as np

from benchmarks.running import ask
from benchmarks.scoring import table
from benchmarks.server import running_server
from model import families
from model.bank import SLOTS
from model.families import SERIES, Family
from model.recall import SHORTLIST

SHAPES: dict[str, Family] = {
    "knapsack 100x5": partial(families.knapsack, n=100, m=5),
    "auction 1000x200": partial(families.auction, bids=1000, items=200),
    "dense 1000x350": families.dense,
    "assignment 36,000x660": partial(families.assignment, jobs=600, agents=60),
    "cover 18,000x2400": partial(families.cover, n=18_000, m=2400),
}
REQUESTS = 9


def added(client: httpx.Client, kind: str, family: Family, namespace: str) -> tuple[float, float]:
    """The milliseconds of a request with memory off, and how many more with it.

    Each is given a start and a gap so wide that it ends after presolve, which the memory may shorten.
    """
    rng = np.random.default_rng(0)
    series = SERIES[kind](family, rng)
    for number in range(SLOTS + SHORTLIST):
        problem = series.send(None) if number >= SLOTS else families.paper(rng)
        ask(client, problem, memory="on", namespace=namespace, time_limit=0.3 if problem.A.nnz > 50_000 else 0.05)
    time.sleep(0.5)
    times = []
    for _ in range(REQUESTS):
        send = partial(ask, client, series.send(None), namespace=namespace, gap=1e9)
        start = send()[0]["x"]
        (_, off), (reply, on) = (send(memory=memory, start=start) for memory in ("off", "read"))
        assert reply["memory"]["slots_read"] >= SHORTLIST / 2
        times.append((1000 * off, 1000 * on))
    return median(off for off, _ in times), median(on - off for off, on in times)


def main() -> None:
    with running_server() as url, httpx.Client(base_url=url, timeout=None) as client:
        rows = [
            [name, *(f"{ms:.1f}" for kind in ("costs", "edits") for ms in added(client, kind, family, f"{kind}{k}"))]
            for k, (name, family) in enumerate(SHAPES.items())
        ]
    print(table(["Problem", "Costs move: off, ms", "Added, ms", "Named variables move: off, ms", "Added, ms"], rows))


if __name__ == "__main__":
    main()
