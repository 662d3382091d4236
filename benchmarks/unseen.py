"""Families that were first run after the search was tuned, with structure unlike any that it was tuned on."""

from collections.abc import Callable
from itertools import combinations

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.random import Generator
from scipy.sparse import csr_array, eye_array, hstack, kron
from scipy.sparse.csgraph import shortest_path

from model.families.rows import grid, rows_of, stacked
from solver.problem import Problem


def routing(rng: Generator, nodes: int, demands: int) -> Problem:
    """Send each demand along one path, on arcs that must be opened and have capacities."""
    places = rng.random((nodes, 2))
    distances = np.linalg.norm(places[:, None] - places, axis=2)
    linked = distances <= np.sort(distances, axis=1)[:, [4]]
    linked[np.arange(nodes), np.roll(np.arange(nodes), 1)] = True
    tails, heads = np.nonzero((linked | linked.T) & (distances > 0))
    ends, sizes = np.array([rng.choice(nodes, 2, replace=False) for _ in range(demands)]), rng.integers(5, 26, demands)

    loads = np.zeros((nodes, nodes))  # of some routing, for which the capacities leave room
    before = shortest_path(csr_array((rng.uniform(1, 3, len(tails)), (tails, heads))), return_predecessors=True)[1]
    for (source, node), size in zip(ends, sizes, strict=True):
        while node != source:
            loads[before[source, node], node] += size
            node = before[source, node]
    room = np.maximum(loads[tails, heads], rng.integers(40, 120, len(tails)))

    x, lengths = grid(demands + 1, len(tails)), 100 * distances[tails, heads] + 5  # the last line opens the arcs
    incidence = rows_of(np.c_[tails, heads], nodes, [1, -1]).T
    flows = hstack([kron(eye_array(demands), incidence), csr_array((demands * nodes, len(tails)))])
    supplies = rows_of(ends, nodes, [1, -1]).toarray().ravel()
    capacities = rows_of(x.T, x.size, np.c_[np.tile(sizes, (len(tails), 1)), -room])
    return stacked(
        np.ceil(np.outer(np.r_[sizes / 10, 6], lengths)), (flows, supplies, supplies), (capacities, -np.inf, 0)
    )


def rostering(rng: Generator, nurses: int, days: int) -> Problem:
    """Staff three shifts a day, with limits on the runs of work and of rest, and no quick return after a night."""
    x = np.arange(nurses * days * 3).reshape(nurses, days, 3)
    needs = np.floor(nurses * np.array([0.28, 0.22, 0.14]) * rng.uniform(0.85, 1.1, (days, 3))).ravel()

    def windows(length: int, weights: list[int]) -> csr_array:
        members = sliding_window_view(x, length, axis=1).reshape(-1, 3 * length)
        return rows_of(members, x.size, np.tile(weights, 3))

    returns = np.concatenate([x[:, :-1, 2:], x[:, 1:, :2]], axis=2).reshape(-1, 3)
    return stacked(
        rng.integers(1, 21, x.shape) + rng.integers(0, 10, (nurses, 1, 3)),
        (rows_of(x.reshape(nurses, -1).T, x.size), needs, np.inf),
        (windows(1, [1]), -np.inf, 1),
        (windows(6, [1] * 6), -np.inf, 5),
        (windows(3, [1, -1, 1]), 0, 1),  # no day of work or of rest stands alone
        (rows_of(returns, x.size), -np.inf, 1),
        (rows_of(x.reshape(nurses, -1), x.size), np.floor(0.55 * days), np.ceil(0.7 * days)),
    )


def ordering(rng: Generator, items: int) -> Problem:
    """The ranking that agrees best with pairwise preferences. A variable says that one item comes before another."""
    pair = np.zeros((items, items), np.int64)
    pair[np.triu_indices(items, 1)] = np.arange(n := items * (items - 1) // 2)
    i, j, k = np.array(list(combinations(range(items), 3))).T
    votes = rng.integers(0, 100, (2, n))
    A = rows_of(np.c_[pair[i, j], pair[j, k], pair[i, k]], n, [1, 1, -1])
    return Problem.build(votes[0] - votes[1], A, 0, 1, sense="max", offset=float(votes[1].sum()))


ROUNDS: dict[str, dict[Callable[..., Problem], list[tuple[int, ...]]]] = {
    "unseen-1": {
        routing: [(20, 20), (30, 40), (50, 80)],
        rostering: [(20, 14), (40, 28), (80, 56)],
        ordering: [(30,), (45,), (70,)],
    },
}
