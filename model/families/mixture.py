"""The problems that the graph core is trained on: every family, in random shapes."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from model.families import classic, structured
from solver.problem import Problem


def spread(rng: Generator, low: float, high: float) -> float:
    """A number whose logarithm is uniform."""
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def count(rng: Generator, low: float, high: float) -> int:
    return max(round(spread(rng, low, high)), 1)


def _blocks(rng: Generator, n: int, low: float, high: float) -> tuple[int, int]:
    """The lines and the width of a block of about `n` variables, with `low` to `high` times more lines than width."""
    width = max(round(np.sqrt(n / spread(rng, low, high))), 2)
    return n // width, width


def _cover(rng: Generator, n: int) -> Problem:
    m = count(rng, n / 5, n)
    return classic.cover(rng, 2 * n, m, min(spread(rng, 3, 24) / m, 0.2))


def _colouring(rng: Generator, n: int) -> Problem:
    colours = count(rng, 5, 8)
    return structured.colouring(rng, n // colours // 2 + 4, colours, spread(rng, 2, colours))


# For each family, its weight in the mixture and a way to draw a problem of about n variables.
SHAPES: dict[str, tuple[float, Callable[[Generator, int], Problem]]] = {
    "paper": (0.5, lambda rng, n: classic.paper(rng, n // 10)),
    "dense": (5, lambda rng, n: classic.dense(rng, n // 3, count(rng, n / 14, n / 2))),
    "knapsack": (2, lambda rng, n: classic.knapsack(rng, n // 2, count(rng, 2, 30), spread(rng, 0.15, 0.75))),
    "cover": (3, _cover),
    "independent set": (3, lambda rng, n: classic.independent_set(rng, n // 2, spread(rng, 4, 16))),
    "auction": (3, lambda rng, n: classic.auction(rng, n, count(rng, n / 7, n / 2) + 8, count(rng, 5, 12))),
    "assignment": (3, lambda rng, n: classic.assignment(rng, *_blocks(rng, n + 100, 5, 15))),
    "partitioning": (1, lambda rng, n: structured.partitioning(rng, n, count(rng, n / 20, n / 6) + 6)),
    "colouring": (0.7, _colouring),
    "bin packing": (0.5, lambda rng, n: structured.bin_packing(rng, *_blocks(rng, n // 2, 2, 5))),
    "scheduling": (0.7, lambda rng, n: structured.scheduling(rng, round(n**0.5 * 0.8), count(rng, 1, 4))),
    "precedence": (1, lambda rng, n: structured.precedence(rng, n // 2, count(rng, 1, 6), spread(rng, 1, 6))),
    "facility location": (1, lambda rng, n: structured.facility_location(rng, *_blocks(rng, n // 2 + 20, 1.5, 6))),
    "max-sat": (1, lambda rng, n: structured.max_sat(rng, n // 8, count(rng, n / 3, n * 0.8), count(rng, 2, 3))),
    "multicover": (1, lambda rng, n: structured.multicover(rng, n // 2, count(rng, 5, n / 3), spread(rng, 0.03, 0.5))),
    "multiple choice": (1, lambda rng, n: structured.multiple_choice(rng, *_blocks(rng, n, 2, 12), count(rng, 2, 12))),
    "max coverage": (0.7, lambda rng, n: structured.max_coverage(rng, n // 4, n // 2, spread(rng, 0.04, 0.2))),
}
SIZES = 150, 1600
EVEN_COSTS = 0.06  # the share of problems whose costs are all of one size


def random_family(rng: Generator) -> Callable[[Generator], Problem]:
    """One of the families, at one size."""
    weights, draws = zip(*SHAPES.values(), strict=True)
    draw, n = draws[rng.choice(len(draws), p=np.divide(weights, sum(weights)))], count(rng, *SIZES)
    even = rng.random() < EVEN_COSTS

    def family(rng: Generator) -> Problem:
        problem: Problem = draw(rng, n)
        return replace(problem, c=np.sign(problem.c)) if even else problem

    return family
