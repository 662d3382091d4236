"""Series of related problems, solved by ltmn with its memory and by its rivals.

    python -m benchmarks.series costs edits bounds cuts regimes flood unrelated real --instances FOLDER

Each result is appended to a file as it comes, so a run that is stopped goes on where it was.
"""

import argparse
from dataclasses import replace
from itertools import product
from pathlib import Path

import httpx

from benchmarks.series.report import report
from benchmarks.series.running import OURS, WARM_PEERS, ours, take_through
from benchmarks.series.suite import KINDS, runs
from benchmarks.series.turns import Turns
from benchmarks.server import running_server


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("kinds", nargs="+", choices=KINDS)
    parser.add_argument("--instances", type=Path, help="the folder of public problems")
    parser.add_argument("--seed", type=int, default=1, help="of the generated series")
    parser.add_argument("--families", nargs="+", help="only these")
    parser.add_argument("--solvers", nargs="*", choices=[*OURS, *WARM_PEERS], default=[*OURS, *WARM_PEERS])
    parser.add_argument("--limit", type=float, help="seconds for each request, in place of the series' own")
    parser.add_argument("--first", type=int, help="end each series after so many requests")
    parser.add_argument("--results", type=Path, default=Path("runs/series.jsonl"))
    parser.add_argument("--again", action="store_true", help="forget the results of the chosen solvers first")
    arguments = parser.parse_args()
    turns = Turns(arguments.results)
    chosen = [
        replace(run, limit=arguments.limit or run.limit, length=arguments.first or run.length)
        for kind in arguments.kinds
        for run in runs(kind, arguments.instances, arguments.seed)
        if run.family in (arguments.families or [run.family])
    ]
    for run, name in product(chosen if arguments.again else [], arguments.solvers):
        turns.forget(run.name, name)
    if own := [name for name in OURS if name in arguments.solvers]:
        with running_server() as url, httpx.Client(base_url=url, timeout=None) as client:
            for run, name in product(chosen, own):
                take_through(run, name, ours(client, name), turns)
    for run, name in product(chosen, [name for name in WARM_PEERS if name in arguments.solvers]):
        take_through(run, name, WARM_PEERS[name], turns)
    print(report(chosen, turns))


if __name__ == "__main__":
    main()
