"""More families, for training. Each is feasible, by construction or all but surely."""

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array, hstack, vstack

from model.families.rows import grid, random_edges, random_sets, rows_of, stacked
from solver.problem import Problem


def partitioning(rng: Generator, n: int = 1000, m: int = 60) -> Problem:
    """Cover each item exactly once. Lone items are dear, as uncovered flights are in crew pairing."""
    sets = vstack([random_sets(rng, rng.integers(2, 7, n - m), m), rows_of(grid(m, 1), m)])
    costs = np.r_[np.ceil(sets.sum(axis=1)[: n - m] * rng.uniform(20, 100, n - m)), rng.integers(100, 300, m)]
    return Problem.build(costs, sets.T, 1, 1)


def colouring(rng: Generator, nodes: int = 100, colours: int = 8, degree: float = 8) -> Problem:
    """Give neighbours different colours, at a cost for each node and colour."""
    x, edges = grid(nodes, colours), random_edges(rng, nodes, degree)
    clashes = x[edges].transpose(0, 2, 1).reshape(-1, 2)
    costs = rng.integers(1, 20, x.shape) + 5 * np.arange(colours)
    return stacked(costs, (rows_of(x, x.size), 1, 1), (rows_of(clashes, x.size), -np.inf, 1))


def bin_packing(rng: Generator, items: int = 60, bins: int = 15) -> Problem:
    """Pack all items into the cheapest of bins that differ in size and price."""
    x, n = grid(bins, items), bins * items + bins
    sizes = rng.integers(10, 60, items)
    room = np.maximum(np.ceil(rng.uniform(1.2, 2.2, bins) * sizes.sum() / bins), 60)
    loads = rows_of(np.c_[x, x.size + np.arange(bins)], n, np.c_[np.tile(sizes, (bins, 1)), -room])
    costs = np.r_[np.zeros(x.size), np.ceil(room * rng.uniform(0.7, 1.3, bins))]
    return stacked(costs, (rows_of(x.T, n), 1, 1), (loads, -np.inf, 0))


def scheduling(rng: Generator, jobs: int = 30, machines: int = 2) -> Problem:
    """Start each job once, on identical machines, for the least weighted lateness."""
    lengths = rng.integers(1, 5, jobs)
    horizon = int(1.15 * lengths.sum() / machines) + 2
    x, starts = grid(jobs, horizon), np.arange(horizon)
    since = starts[:, None, None] - starts  # (period, 1, start)
    running = ((since >= 0) & (since < lengths[:, None])).reshape(horizon, x.size)
    late = np.maximum(starts + lengths[:, None] - rng.integers(0, horizon, (jobs, 1)), 0)
    costs = rng.integers(1, 10, (jobs, 1)) * late + starts
    return stacked(costs, (rows_of(x, x.size), 1, 1), (csr_array(running), -np.inf, machines))


def precedence(rng: Generator, n: int = 1000, budgets: int = 3, degree: float = 3) -> Problem:
    """Choose projects within budgets, each only together with those that it needs."""
    weights = rng.integers(1, 100, (budgets, n))
    needs = rows_of(random_edges(rng, n, degree), n, [-1, 1])
    limits = np.floor(rng.uniform(0.2, 0.5) * weights.sum(axis=1))
    return stacked(rng.integers(-40, 100, n), (csr_array(weights), -np.inf, limits), (needs, -np.inf, 0), sense="max")


def facility_location(rng: Generator, clients: int = 60, sites: int = 15) -> Problem:
    """Serve each client from one open site, within the sites' capacities."""
    x, n = grid(sites, clients), sites * clients + sites
    opened = x.size + np.arange(sites)
    demands = rng.integers(5, 36, clients)
    room = np.ceil(rng.uniform(1.5, 6) * rng.uniform(0.6, 1.4, sites) * demands.sum() / sites) + 35
    distances = np.linalg.norm(rng.random((sites, 1, 2)) - rng.random((clients, 2)), axis=2)
    costs = np.ceil(np.r_[(10 * distances * demands).ravel(), rng.uniform(10, 40, sites) * np.sqrt(room)])
    loads = rows_of(np.c_[x, opened], n, np.c_[np.tile(demands, (sites, 1)), -room])
    links = rows_of(np.c_[x.ravel(), np.repeat(opened, clients)], n, [1, -1])
    return stacked(costs, (rows_of(x.T, n), 1, 1), (loads, -np.inf, 0), (links, -np.inf, 0))


def max_sat(rng: Generator, atoms: int = 200, clauses: int = 900, length: int = 3) -> Problem:
    """Break the lightest set of clauses. Atoms have small costs of their own."""
    literals = random_sets(rng, np.full(clauses, length), atoms)
    literals.data = rng.choice([-1.0, 1.0], literals.nnz)
    A = hstack([literals, rows_of(grid(clauses, 1), clauses)])
    return Problem.build(np.r_[rng.integers(-20, 21, atoms), rng.integers(1, 101, clauses)], A, 1 - (A < 0).sum(axis=1))


def multicover(rng: Generator, n: int = 1000, m: int = 100, density: float = 0.1) -> Problem:
    """Meet demands with items that each supply several of them, in varying amounts."""
    supplies = random_sets(rng, np.maximum(rng.binomial(n, density, m), 4), n)
    supplies.data = rng.integers(1, rng.choice([2, 10, 100]), supplies.nnz).astype(np.float64)
    costs = np.ceil(50 * rng.random(n) + 50 * rng.random() * supplies.sum(axis=0) / supplies.sum() * n) + 1
    return Problem.build(costs, supplies, lower=np.ceil(rng.uniform(0.05, 0.4) * supplies.sum(axis=1)))


def multiple_choice(rng: Generator, groups: int = 100, choices: int = 10, m: int = 10) -> Problem:
    """Take one item of each group, within shared capacities."""
    x = grid(groups, choices)
    weights = rng.integers(1, 100, (m, x.size))
    values = np.ceil(weights.mean(axis=0) * 4 + 100 * rng.random(x.size))
    lightest = weights[:, x[np.arange(groups), weights.sum(axis=0)[x].argmin(axis=1)]].sum(axis=1)
    room = np.maximum(lightest, np.floor(groups * rng.uniform(40, 52)))
    return stacked(values, (rows_of(x, x.size), 1, 1), (csr_array(weights), -np.inf, room), sense="max")


def max_coverage(rng: Generator, sets: int = 300, items: int = 700, budget: float = 0.1) -> Problem:
    """Cover the most valuable items with sets bought from a budget."""
    covers = random_sets(rng, rng.integers(2, 9, items), sets)
    prices = np.ceil(rng.uniform(5, 15, sets) * (1 + covers.sum(axis=0)))
    A = vstack([hstack([-covers, rows_of(grid(items, 1), items)]), np.r_[prices, np.zeros(items)][None]])
    limits = np.r_[np.zeros(items), np.ceil(budget * prices.sum())]
    return Problem.build(np.r_[np.zeros(sets), rng.integers(1, 101, items)], A, upper=limits, sense="max")
