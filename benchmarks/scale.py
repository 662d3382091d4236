"""Large sparse problems: the time from the upload's start to the first feasible answer, and the memory taken.

python -m benchmarks.scale
"""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import httpx
import numpy as np
import psutil
from numpy.random import Generator
from scipy.sparse import csr_array

from benchmarks.load.watch import memory_of
from benchmarks.running import checked_value, request_body
from benchmarks.scoring import table
from benchmarks.server import running_server
from model.families.rows import grid, rows_of, stacked
from solver.problem import Problem

SIZES = {10_000: 0.5, 100_000: 2.0, 1_000_000: 20.0}  # variables, and the time limit
ENTRIES = 10  # of each variable


def _matrix(rng: Generator, n: int, entries: int, low: int, high: int) -> csr_array:
    """A row for every five variables, each of which is in `entries` different rows."""
    band = n // 5 // entries
    members = rng.integers(band, size=(n, entries)) + band * np.arange(entries)
    return csr_array(rows_of(members, band * entries, rng.integers(low, high, members.shape)).T)


def cover(rng: Generator, n: int) -> Problem:
    return Problem.build(rng.integers(1, 101, n), _matrix(rng, n, ENTRIES, 1, 2), lower=1)


def mixed(rng: Generator, n: int) -> Problem:
    """Entries of both signs, with bounds that a hidden point keeps, and that neither all zeros nor all ones do."""
    A = _matrix(rng, n, ENTRIES, 1, 100)
    A.data *= rng.choice([-1, 1], A.nnz)
    room = rng.integers(400, size=A.shape[0])
    return Problem.build(rng.integers(-99, 100, n), A, upper=A @ rng.integers(0, 2, n) + room, sense="max")


def choices(rng: Generator, n: int) -> Problem:
    """Exactly one of each ten variables, within capacities that a hidden point fills to 80%."""
    A, groups = _matrix(rng, n, ENTRIES - 1, 1, 100), grid(n // 10, 10)
    hidden = np.isin(np.arange(n), groups[:, 0] + rng.integers(10, size=len(groups)))
    return stacked(
        rng.integers(1, 101, n), (rows_of(groups, n), 1, 1), (A, -np.inf, np.ceil(1.25 * (A @ hidden)) + 150)
    )


FAMILIES: list[Callable[[Generator, int], Problem]] = [cover, mixed, choices]


def _memory() -> float:
    """Of all the server's processes."""
    return memory_of(psutil.Process().children(recursive=True))


def measure(client: httpx.Client, problem: Problem, limit: float) -> list[object]:
    """The first answer is timed in a run of its own, since watching the memory takes a good part of a CPU."""
    body, idle = request_body(problem, time_limit=limit, memory="off"), _memory()
    began = time.monotonic()
    reply = client.post("/solve", content=body).raise_for_status().json()
    waited, peak = time.monotonic() - began, idle
    first = reply["trace"][0]["seconds"] + waited - reply["seconds"] if reply["trace"] else None
    with ThreadPoolExecutor(1) as thread:
        again = thread.submit(client.post, "/solve", content=body)
        while not again.done():
            peak = max(peak, _memory())
            time.sleep(limit / 100)
    feasible = checked_value(problem, reply["x"]) is not None
    return [f"{first:.3f}" if feasible else "none", f"{waited:.2f}", f"{idle:.0f}", f"{peak:.0f}"]


def main() -> None:
    rows = []
    for family in FAMILIES:
        with running_server() as url, httpx.Client(base_url=url, timeout=None) as client:
            for n, limit in SIZES.items():
                problem = family(np.random.default_rng(0), n)
                rows.append([family.__name__, f"{problem.A.nnz:,}", limit, *measure(client, problem, limit)])
    header = ["Family", "Non-zeros", "Limit, s", "First answer, s", "Reply, s", "Before, MiB", "Peak, MiB"]
    print(table(header, rows))


if __name__ == "__main__":
    main()
