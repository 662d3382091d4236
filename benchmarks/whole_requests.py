"""Whole requests against exact oracles: network, memory, threads, HiGHS and all options. It fails if a claim is wrong.

python -m benchmarks.whole_requests [SERIES] [FIRST_SEED]
"""

import math
import sys
import warnings
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import combinations

import numpy as np
from numpy.random import Generator

from benchmarks import awkward
from benchmarks.awkward import Case, brute_force
from benchmarks.differential import is_wrong
from model import pipeline
from model.answer import Answer
from model.bank import Bank
from model.checkpoint import shipped
from model.fragment import Fragment
from solver.options import Options
from solver.problem import Problem
from solver.stop import Stop

FEW = 12  # variables, up to which every point is tried
TINY = 2.0**-600  # a change of units that rounds no ordinary cost
TIME_LIMIT = 0.12


def series(rng: Generator) -> Iterator[Case]:
    """A problem, and then others that the memory could take for it."""
    kind = rng.integers(5)
    if kind < 2:
        problem = awkward.small(rng)
        yield awkward.solved(problem)
        yield awkward.solved(replace(problem, tolerance=0.5 - problem.tolerance))
        yield awkward.solved(replace(problem, sense="min" if problem.sense == "max" else "max"))
        yield awkward.solved(replace(problem, c=awkward.numbers(rng, problem.n)))
        yield awkward.solved(problem)
        return
    first = awkward.knapsack(rng) if kind == 2 else awkward.joined_blocks(rng, 100, 400)
    problem, order = first.problem, rng.permutation(first.problem.n)
    yield first
    yield Case(Problem.build(problem.c[order], problem.A[:, order], problem.lower, problem.upper), first.optimum)
    yield Case(replace(problem, c=-problem.c, sense="max", offset=float(awkward.numbers(rng, 1)[0])), first.optimum)
    if first.optimum is not None and np.array_equal(problem.c * TINY / TINY, problem.c):
        yield Case(replace(problem, c=problem.c * TINY), first.optimum * Fraction(TINY))
    yield first


def any_options(rng: Generator, n: int) -> Options:
    return Options(
        TIME_LIMIT,
        gap=(0, 0, 0, 0.01, 0.5)[rng.integers(5)],
        samples=(1, 1, 1, 2, 5)[rng.integers(5)],
        min_distance=(1, 1, 3, 20)[rng.integers(4)],
        method="sample" if rng.random() < 0.15 else "search",
        start=rng.integers(0, 2, n).astype(np.int8) if rng.random() < 0.3 else None,
        seed=int(rng.integers(2**32)),
        work_limit=int(10 ** rng.uniform(6, 8)) if rng.random() < 0.4 else None,
        explain=True,
    )


def faults(found: Answer, truth: Case) -> Iterator[str]:
    pool, problem, options = found.pool, truth.problem, found.pool.options
    if is_wrong(pool, truth):
        yield "status, value or bound"
    if any(np.count_nonzero(a.x != b.x) < options.min_distance for a, b in combinations(pool.solutions, 2)):
        yield "distance"
    if any(s.source == "start" and not np.array_equal(s.x, np.asarray(options.start)) for s in pool.solutions):
        yield "source"
    if problem.n > FEW:
        return
    if (rows := found.conflict) is not None:
        alone = replace(problem, A=problem.A[rows], lower=problem.lower[rows], upper=problem.upper[rows])
        if awkward.solved(alone).optimum is not None:
            yield "conflict"
    if pool.settled and options.gap == 0 and options.min_distance == 1:
        _, costs, denominator = brute_force(problem)
        best = [Fraction(int(cost), denominator) for cost in sorted(costs)[: options.samples]]
        forgiven = Fraction(math.fsum(np.abs(problem.c))) / 10**15
        if len(best) != len(pool.solutions) or any(
            s.exact > b + forgiven for s, b in zip(pool.solutions, best, strict=True)
        ):
            yield "best samples"


def run(seeds: range) -> tuple[Counter[str], list[tuple[int, str]]]:
    """How often each status came, and the seeds that went wrong. A warning is an error."""
    statuses, wrong, network = Counter[str](), list[tuple[int, str]](), shipped("graph").network
    for seed in seeds:
        rng, bank = np.random.default_rng(seed), Bank()
        for truth in series(rng):
            options = any_options(rng, truth.problem.n)
            stop = Stop(TIME_LIMIT) if options.work_limit is None else Stop(math.inf, work_limit=options.work_limit)
            with warnings.catch_warnings(action="error"):
                found = pipeline.answer(truth.problem, options, network, bank, stop, threads=2)
                bank = bank.seen(Fragment.from_bytes(found.fragment().to_bytes()))
            statuses[found.pool.status] += 1
            wrong += [(seed, fault) for fault in faults(found, truth)]
    return statuses, wrong


def main(count: int = 500, first: int = 0) -> None:
    pipeline.warm_up()
    statuses, wrong = run(range(first, first + count))
    print("| Requests | Optimal | Infeasible | Unproved | Wrong |\n|---|---|---|---|---|")
    unproved = statuses["feasible"] + statuses["unknown"]
    cells = statuses.total(), statuses["optimal"], statuses["infeasible"], unproved, len(wrong)
    print("|", *(f"{cell:,} |" for cell in cells))
    if wrong:
        raise SystemExit(f"wrong, by seed: {wrong[:20]}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
