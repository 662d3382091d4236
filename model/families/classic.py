"""The paper's distribution, and the six families of the benchmarks at their usual sizes."""

import numpy as np
from numpy.random import Generator

from model.families.rows import Table, grid, random_edges, random_sets, rows_of, stacked
from solver.problem import Problem

WITNESS_BITS = 12  # a draw is known to be feasible from this many bits of points: all of them, when it is small


def paper(rng: Generator, n: int | None = None, m: int | None = None) -> Problem:
    """A feasible problem of integers in [-99, 99]. Unless they are given, n is in 3..10 and m in 1..5."""
    n, m = n or int(rng.integers(3, 11)), m or int(rng.integers(1, 6))
    every_point = np.arange(2 ** min(n, WITNESS_BITS))[:, None] >> np.arange(min(n, WITNESS_BITS)) & 1
    points = every_point if n <= WITNESS_BITS else rng.integers(0, 2, (2**WITNESS_BITS, n))
    while True:
        A, b = _paper_matrix(rng, n, m), rng.integers(-99, 100, m)
        if (points @ A.T <= b).all(axis=1).any():
            return Problem.build(rng.integers(-99, 100, n), A, upper=b, sense="max")


def dense(rng: Generator, n: int = 1000, m: int = 350) -> Problem:
    """The paper's A and c, with bounds that a hidden point satisfies."""
    A = _paper_matrix(rng, n, m)
    room = (2 if m > n else 1) * rng.random(m) * np.linalg.norm(A, axis=1)
    return Problem.build(rng.integers(-99, 100, n), A, upper=A @ rng.integers(0, 2, n) + np.floor(room), sense="max")


def _paper_matrix(rng: Generator, n: int, m: int) -> Table:
    """Integers in [-99, 99], with up to a third of each row zero."""
    values = rng.integers(1, 100, (m, n)) * rng.choice([-1, 1], (m, n))
    places = rng.permuted(np.tile(np.arange(n), (m, 1)), axis=1)
    return np.where(places < rng.integers(0, n // 3 + 1, (m, 1)), 0, values)


def knapsack(rng: Generator, n: int = 400, m: int = 20, tightness: float = 0.25) -> Problem:
    """Chu and Beasley's multidimensional knapsack."""
    weights = rng.integers(1, 1001, (m, n))
    values = np.floor(weights.mean(axis=0) + 500 * rng.random(n))
    return Problem.build(values, weights, upper=np.floor(tightness * weights.sum(axis=1)), sense="max")


def cover(rng: Generator, n: int = 6000, m: int = 800, density: float = 0.02) -> Problem:
    """Weighted set covering."""
    sets = random_sets(rng, np.maximum(rng.binomial(n, density, m), 2), n)
    return Problem.build(rng.integers(1, 101, n), sets, lower=1)


def independent_set(rng: Generator, n: int = 3000, degree: float = 10) -> Problem:
    """The heaviest set of nodes with no edge inside it."""
    return Problem.build(rng.integers(1, 101, n), rows_of(random_edges(rng, n, degree), n), upper=1, sense="max")


def auction(rng: Generator, bids: int = 3000, items: int = 600, largest: int = 10) -> Problem:
    """The winners of a combinatorial auction, where a bid is within 30% of its items' value."""
    bundles = random_sets(rng, rng.integers(2, largest + 1, bids), items)
    prices = np.ceil(bundles @ rng.integers(1, 101, items) * rng.uniform(0.7, 1.3, bids))
    return Problem.build(prices, bundles.T, upper=1, sense="max")


def assignment(rng: Generator, jobs: int = 200, agents: int = 20) -> Problem:
    """Generalised assignment of Chu and Beasley's type D, where a job is cheap for the agents that it loads most."""
    x = grid(agents, jobs)
    loads = rng.integers(1, 101, x.shape)
    costs = 111 - loads + rng.integers(-10, 11, x.shape)
    capacities = np.floor(0.8 * loads.sum(axis=1) / agents)
    return stacked(costs, (rows_of(x, x.size, loads), -np.inf, capacities), (rows_of(x.T, x.size), 1, 1))
