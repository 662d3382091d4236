"""What each searcher is worth: the solve with and without it, on the problems where it does the most.

python -m benchmarks.ablation generated unseen-1 orlib miplib --instances FOLDER

A first run of each problem shows which searchers close its gap. Each searcher is then judged on new runs.
"""

import argparse
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache
from statistics import geometric_mean
from typing import Any
from unittest.mock import patch

from benchmarks.scoring import Trace, gap, speed_up, table, typical
from benchmarks.suites import Entry, add_suite_arguments, entries
from model import pipeline
from model.answer import Answer
from model.checkpoint import shipped
from solver import portfolio
from solver.options import Options
from solver.schedule import Arm
from solver.stop import Stop

PROBLEMS = 8  # for each searcher
THREADS = 2
ALWAYS = "network", "relaxation", "tree", "highs", "table"  # guides and provers have benchmarks of their own


def searcher_of(arm: str) -> str:
    return arm.removeprefix("warm ").removeprefix("brief ")


def solve(entry: Entry, limit: float, seed: int, without: str = "") -> Answer:
    problem, all_arms = entry.load(), portfolio._arms

    def arms(*arguments: Any) -> Iterator[Arm]:
        return (arm for arm in all_arms(*arguments) if searcher_of(arm.name) != without)

    with patch.object(portfolio, "_arms", arms):
        return pipeline.answer(problem, Options(seed=seed), shipped("graph").network, None, Stop(limit), THREADS)


@cache
def trace(entry: Entry, limit: float, without: str = "") -> Trace:
    return [(step.seconds, step.cost) for step in solve(entry, limit, 1, without).pool.trace]


def judged(searcher: str, known: list[Entry], limit: float) -> list[object]:
    pairs = [(trace(entry, limit), trace(entry, limit, searcher)) for entry in known]
    finals = [[steps[-1][1] if steps else None for steps in pair] for pair in pairs]
    gaps = [[gap(cost, min((c for c in pair if c is not None), default=None)) for cost in pair] for pair in finals]
    counts = sum(ours < theirs for ours, theirs in gaps), sum(ours > theirs for ours, theirs in gaps)
    faster = geometric_mean(speed_up(*pair) for pair in pairs)
    return [len(known), *counts, *(f"{typical(line):.3%}" for line in zip(*gaps, strict=True)), f"{faster:.2f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add_suite_arguments(parser)
    parser.add_argument("--limit", type=float, default=1.0)
    parser.add_argument("--searchers", nargs="+", help="only these")
    arguments = parser.parse_args()
    pipeline.warm_up()
    paid = defaultdict[str, Counter[Entry]](Counter)
    for suite in arguments.suites:
        for entry in entries(suite, arguments.instances, arguments.seed):
            for arm, share in solve(entry, arguments.limit, 0).lessons.paid.items():
                paid[searcher_of(arm)][entry] += share  # type: ignore[assignment]
    rows = (
        [
            name,
            len(paid[name]),
            *judged(name, [entry for entry, _ in paid[name].most_common(PROBLEMS)], arguments.limit),
        ]
        for name in arguments.searchers or sorted(paid.keys() - ALWAYS)
    )
    print(table(["Searcher", "Paid on", "Tried on", "Better", "Worse", "Gap with", "Gap without", "Speed-up"], rows))


if __name__ == "__main__":
    main()
