"""What reading a full bank adds to a request: python -m benchmarks.recall

The bank has seen 64 other problems and then 12 related ones, which is the most that a request reads.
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
    "knapsack 250x30": partial(families.knapsack, n=250, m=30),
    "auction 1000x200": partial(families.auction, bids=1000, items=200),
    "dense 1000x350": families.dense,
    "assignment 36,000x660": partial(families.assignment, jobs=600, agents=60),
    "cover 18,000x2400": partial(families.cover, n=18_000, m=2400),
}
REQUESTS = 9


def added(client: httpx.Client, kind: str, family: Family, namespace: str) -> str:
    """The fragments read, the milliseconds of a request with memory off, and how many more with it.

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
        times.append((reply["memory"]["slots_read"], 1000 * off, 1000 * (on - off)))
    return "{:.0f} / {:.1f} / {:+.1f}".format(*map(median, zip(*times, strict=True)))


def main() -> None:
    with running_server() as url, httpx.Client(base_url=url, timeout=None) as client:
        rows = [
            [name, *(added(client, kind, family, f"{kind}{k}") for kind in ("costs", "edits"))]
            for k, (name, family) in enumerate(SHAPES.items())
        ]
    print("Fragments read / ms with memory off / ms added\n")
    print(table(["Problem", "Costs move", "Named variables come and go"], rows))


if __name__ == "__main__":
    main()
