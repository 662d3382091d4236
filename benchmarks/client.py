"""What the Python client costs: on a small request, and to send 1,000,000 non-zeros.

python -m benchmarks.client
"""

import http.client
import json
import statistics
import time
from collections.abc import Callable
from contextlib import closing
from typing import Any

import numpy as np
from scipy.sparse import random_array

from benchmarks.server import running_server
from ltmn_client import Client, LtmnError, milp

SMALL: dict[str, Any] = {"c": [5, 4, 3], "A": [[2, 3, 1]], "b": [3]}
SMALL_ROUNDS, LARGE_ROUNDS = 500, 3
NONZEROS = 1_000_000


def medians(calls: dict[str, Callable[[], object]], rounds: int) -> dict[str, float]:
    """The milliseconds of each call. They take turns, so that a busy spell slows all alike."""
    seconds: dict[str, list[float]] = {name: [] for name in calls}
    for _ in range(rounds):
        for name, call in calls.items():
            start = time.perf_counter()
            call()
            seconds[name].append(time.perf_counter() - start)
    return {name: 1000 * statistics.median(taken) for name, taken in seconds.items()}


def small(url: str, client: Client) -> dict[str, float]:
    """The first is the floor: bytes that are ready, on the standard library's client, and a reply left undecoded."""
    body, arrays = json.dumps(SMALL).encode(), {name: np.array(value, float) for name, value in SMALL.items()}
    rows, server = (arrays["A"], -np.inf, arrays["b"]), {"url": url, "key": ""}
    with closing(http.client.HTTPConnection(url.removeprefix("http://"))) as connection:

        def bare() -> bytes:
            connection.request("POST", "/solve", body)
            return connection.getresponse().read()

        calls: dict[str, Callable[[], object]] = {
            "http.client": bare,
            "`Client.solve`, lists": lambda: client.solve(**SMALL),
            "`Client.solve`, arrays": lambda: client.solve(arrays["c"], arrays["A"], arrays["b"]),
            "`milp`": lambda: milp(-arrays["c"], integrality=1, bounds=(0, 1), constraints=rows, options=server),
        }
        return medians(calls, SMALL_ROUNDS)


def large(client: Client) -> dict[str, float]:
    """Until the server has the whole body and has refused its time limit, so that no solving is counted."""
    rng = np.random.default_rng(0)
    floats = random_array((10_000, 10_000), density=NONZEROS / 10_000**2, format="csr", rng=rng)
    dense = rng.random((1_000, NONZEROS // 1_000))

    def sending(A: Any) -> Callable[[], None]:
        c, b = rng.random(np.shape(A)[1]), rng.random(np.shape(A)[0])

        def send() -> None:
            try:
                client.solve(c, A, b, time_limit=-1)
            except LtmnError as error:
                if not str(error).startswith("time_limit"):
                    raise

        return send

    matrices = {
        "Sparse, integers": (100 * floats).ceil().astype(int),
        "Sparse, 17 digits": floats,
        "Dense array, 17 digits": dense,
        "Lists, 17 digits": dense.tolist(),
    }
    return medians({name: sending(A) for name, A in matrices.items()}, LARGE_ROUNDS)


def main() -> None:
    with running_server() as url, Client(url, key="") as client:
        trips, sends = small(url, client), large(client)
    print("| A problem of 3 variables | Round trip, ms | Added, ms |\n|---|---|---|")
    for name, taken in trips.items():
        print(f"| {name} | {taken:.2f} | {taken - trips['http.client']:.2f} |")
    print(f"\n| {NONZEROS:,} non-zeros | Sent in, ms |\n|---|---|")
    for name, taken in sends.items():
        print(f"| {name} | {taken:.0f} |")


if __name__ == "__main__":
    main()
