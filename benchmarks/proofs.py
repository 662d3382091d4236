"""Time to proof on generated problems of 20 to 60 variables: ours over HTTP, HiGHS and CBC in process.

python -m benchmarks.proofs [SEED]
"""

import sys
from collections.abc import Callable
from statistics import geometric_mean

import numpy as np
from numpy.random import Generator

from app.parsing import problem_to_json
from benchmarks import peers
from benchmarks.server import running_server
from benchmarks.small import post_each, timed
from model import families
from solver.problem import Problem

SIZES = (20, 30, 40, 50, 60)
LIMIT = 20  # seconds
FAMILIES: dict[str, Callable[[Generator, int], Problem]] = {
    "dense": lambda rng, n: families.dense(rng, n, n // 2),
    "knapsack, 5 rows": lambda rng, n: families.knapsack(rng, n, 5),
    "knapsack, 10 rows": lambda rng, n: families.knapsack(rng, n, 10),
    "cover": lambda rng, n: families.cover(rng, n, n, 0.15),
    "independent set": lambda rng, n: families.independent_set(rng, n),
    "auction": lambda rng, n: families.auction(rng, n, n // 2),
    "assignment": lambda rng, n: families.assignment(rng, n // 5, 5),
}


def race(url: str, problems: list[Problem]) -> list[tuple[float, float, float, float]]:
    """For each problem the seconds of ours, HiGHS and CBC, and ours over the faster of those."""
    ours, replies = post_each(url, [problem_to_json(problem) | {"time_limit": LIMIT} for problem in problems])
    highs, points = timed(lambda problem: peers.highs(problem, LIMIT).x, problems)
    cbc, _ = timed(lambda problem: peers.cbc(problem, LIMIT), problems)
    for problem, reply, x in zip(problems, replies, points, strict=True):
        expected = ("infeasible", None) if x is None else ("optimal", problem.objective(np.round(x).astype(np.int8)))
        if (reply["status"], reply["objective"]) != expected:
            raise SystemExit(f"we say {reply['status']} {reply['objective']} where HiGHS says {expected}")
    return [(a, b, c, a / min(b, c)) for a, b, c in zip(ours, highs, cbc, strict=True)]


def main(seed: int = 0) -> None:
    rng = np.random.default_rng(seed)
    with running_server() as url:
        results = {name: race(url, [family(rng, n) for n in SIZES]) for name, family in FAMILIES.items()}
    results["all"] = [result for family in results.values() for result in family]
    print("| Family | ltmn, ms | HiGHS, ms | CBC, ms | Ours over the faster | Worst |\n|---|---|---|---|---|---|")
    for name, family in results.items():
        *seconds, ratio = map(geometric_mean, zip(*family, strict=True))
        worst = max(result[-1] for result in family)
        print(f"| {name} |", *(f"{1000 * mean:.1f} |" for mean in seconds), f"{ratio:.3f} | {worst:.2f} |")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
