"""Whether the network pays: the speed-up of model "graph" over "none", and of "graph" over itself as the noise.

python -m benchmarks.network generated orlib miplib --instances FOLDER
"""

import argparse
from statistics import geometric_mean
from typing import Any

import httpx

from benchmarks.running import ask
from benchmarks.scoring import table
from benchmarks.server import running_server
from benchmarks.suites import add_suite_arguments, entries

LIMIT = 1.0
MODELS = "graph", "none", "graph"
FLOOR = 0.005  # seconds added to each time, so that two very short ones do not make a large ratio
ONE_SIDED = 10.0  # the speed-up when only one finds a solution


def speed_up(reply: Any, rival: Any) -> float:
    """How much sooner `reply` reached the worse of the two final values than `rival` did."""
    if reply["objective"] is None or rival["objective"] is None:
        return float(ONE_SIDED ** ((rival["objective"] is None) - (reply["objective"] is None)))
    sign = 1 if reply["sense"] == "min" else -1
    target = max(sign * reply["objective"], sign * rival["objective"])
    own, theirs = (next(s["seconds"] for s in r["trace"] if sign * s["objective"] <= target) for r in (reply, rival))
    return float((theirs + FLOOR) / (own + FLOOR))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add_suite_arguments(parser)
    arguments = parser.parse_args()
    ratios: dict[str, list[tuple[float, float]]] = {}
    with running_server() as url, httpx.Client(base_url=url, timeout=None) as client:
        for suite in arguments.suites:
            for entry in entries(suite, arguments.instances, arguments.seed):
                problem = entry.load()
                graph, none, again = (ask(client, problem, time_limit=LIMIT, model=m)[0] for m in MODELS)
                for group in [suite, *([f"- {entry.name.split('-')[0]}"] if suite == "generated" else [])]:
                    ratios.setdefault(group, []).append((speed_up(graph, none), speed_up(graph, again)))
    rows = ([name, *(f"{geometric_mean(r):.2f}" for r in zip(*pairs, strict=True))] for name, pairs in ratios.items())
    print(table(["Suite", "Graph over none", "Graph over graph"], rows))


if __name__ == "__main__":
    main()
