"""Whether the network pays: the speed-up of model "graph" over "none", and of "graph" over itself as the noise.

python -m benchmarks.network generated orlib miplib --instances FOLDER
"""

import argparse
from statistics import geometric_mean

import httpx

from benchmarks.running import ask
from benchmarks.scoring import speed_up, table, trace_of
from benchmarks.server import running_server
from benchmarks.suites import add_suite_arguments, entries

LIMIT = 1.0
MODELS = "graph", "none", "graph"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add_suite_arguments(parser)
    arguments = parser.parse_args()
    ratios: dict[str, list[tuple[float, float]]] = {}
    with running_server() as url, httpx.Client(base_url=url, timeout=None) as client:
        for suite in arguments.suites:
            for entry in entries(suite, arguments.instances, arguments.seed):
                problem = entry.load()
                graph, none, again = (trace_of(ask(client, problem, time_limit=LIMIT, model=m)[0]) for m in MODELS)
                for group in [suite, *([f"- {entry.name.split('-')[0]}"] if suite == "generated" else [])]:
                    ratios.setdefault(group, []).append((speed_up(graph, none), speed_up(graph, again)))
    rows = ([name, *(f"{geometric_mean(r):.2f}" for r in zip(*pairs, strict=True))] for name, pairs in ratios.items())
    print(table(["Suite", "Graph over none", "Graph over graph"], rows))


if __name__ == "__main__":
    main()
