"""Whether the network pays: the speed-up of model "graph" over "none", and of "graph" over itself as the noise.

python -m benchmarks.network
"""

from statistics import geometric_mean
from typing import Any

import httpx

from benchmarks.race import request_body
from benchmarks.scoring import table
from benchmarks.server import running_server
from benchmarks.suites import entries

LIMIT = 1.0
FLOOR = 0.005  # seconds added to each time, so that two very short ones do not make a large ratio
ONE_SIDED = 10.0  # the speed-up when only one finds a solution


def speed_up(reply: Any, rival: Any) -> float:
    """How much sooner `reply` reached the worse of the two final values than `rival` did."""
    if reply["x"] is None or rival["x"] is None:
        return float(ONE_SIDED ** ((rival["x"] is None) - (reply["x"] is None)))
    sign = 1 if reply["sense"] == "min" else -1
    target = max(sign * reply["objective"], sign * rival["objective"])
    own, theirs = (next(s["seconds"] for s in r["trace"] if sign * s["objective"] <= target) for r in (reply, rival))
    return float((theirs + FLOOR) / (own + FLOOR))


def main() -> None:
    ratios: dict[str, list[tuple[float, float]]] = {}
    with running_server() as url, httpx.Client(base_url=url, timeout=None) as client:
        for entry in entries("generated", None, seed=1):
            problem = entry.load()
            bodies = (
                request_body(problem, time_limit=LIMIT, model=m, memory="off") for m in ("graph", "none", "graph")
            )
            graph, none, again = (client.post("/solve", content=body).raise_for_status().json() for body in bodies)
            ratios.setdefault(entry.name.split("-")[0], []).append((speed_up(graph, none), speed_up(graph, again)))
    ratios["all"] = [pair for pairs in ratios.values() for pair in pairs]
    rows = ([name, *(f"{geometric_mean(r):.2f}" for r in zip(*pairs, strict=True))] for name, pairs in ratios.items())
    print(table(["Family", "Graph over none", "Graph over graph"], rows))


if __name__ == "__main__":
    main()
