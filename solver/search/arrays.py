"""The bundles and the random numbers that the kernels share."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array, csr_array

from solver.kernel import hot, kernel, signed
from solver.problem import Bits, Floats, Indices, Problem

Seed = NDArray[np.uint64]

# Exponential draws, read in a stride from a random place: an annealer needs one for every move that it tries.
NOISE = np.random.default_rng(0).permutation(-np.log((np.arange(8192) + 0.5) / 8192))
NOISE_MASK = len(NOISE) - 1

DRIFT = 1e-12  # of a row's largest entry: what running sums of decimals may be off by


class Sparse(NamedTuple):
    """A matrix by rows or by columns."""

    start: Indices
    indices: Indices
    value: Floats


class Linear(NamedTuple):
    """A problem as kernels read it. The bounds of rows with decimals are loosened for rounding."""

    rows: Sparse
    columns: Sparse
    lower: Floats
    upper: Floats
    largest: Floats  # magnitude in each row
    cost: Floats


class Members(NamedTuple):
    """A set of small integers with constant-time insertion, removal and random choice."""

    items: Indices
    place: Indices  # in `items`, or -1
    size: Indices  # one element


class Record(NamedTuple):
    """The best feasible point that a kernel has seen."""

    x: Bits
    cost: Floats  # one element
    changed: Indices  # the first is a count of the flips since `x`, and the rest are those flips while they fit


def sparse(matrix: csr_array | csc_array) -> Sparse:
    return Sparse(matrix.indptr.astype(np.int32, copy=False), matrix.indices.astype(np.int32, copy=False), matrix.data)


def linear(problem: Problem) -> Linear:
    rows = sparse(problem.A)
    return Linear(rows, sparse(problem.columns), *loose_bounds(problem), problem.c)


def loose_bounds(problem: Problem) -> tuple[Floats, Floats, Floats]:
    """The lower and upper bounds that searchers hold rows to, and each row's largest magnitude."""
    return _loosen(sparse(problem.A), problem.lower, problem.upper, problem.tolerance)


def cost_grain(problem: Problem) -> float:
    """By how much a point must be cheaper to count as better."""
    return 1e-9 * float(np.abs(problem.c).max()) if (problem.c % 1).any() else 0.5


def members(capacity: int) -> Members:
    return Members(np.zeros(capacity, np.int32), np.full(capacity, -1, np.int32), np.zeros(1, np.int32))


def record(n: int) -> Record:
    return Record(np.zeros(n, np.int8), np.array([np.inf]), np.full(n // 16 + 1, n, np.int32))


def seed_from(rng: np.random.Generator) -> Seed:
    return rng.integers(1, 2**63, size=1, dtype=np.uint64)


@kernel
def _loosen(rows: Sparse, lower: Floats, upper: Floats, tolerance: float) -> tuple[Floats, Floats, Floats]:
    low, high, largest = np.empty(len(lower)), np.empty(len(lower)), np.empty(len(lower))
    for i in range(len(lower)):
        size, integers = 0.0, True
        for k in range(rows.start[i], rows.start[i + 1]):
            size = max(size, abs(rows.value[k]))
            integers &= rows.value[k] == np.floor(rows.value[k])
        margin = DRIFT * size + tolerance
        low[i] = lower[i] if integers and lower[i] == np.floor(lower[i]) else lower[i] - margin
        high[i] = upper[i] if integers and upper[i] == np.floor(upper[i]) else upper[i] + margin
        largest[i] = size if size > 0 else 1.0
    return low, high, largest


@hot
def below(seed: Seed, limit: int) -> int:
    """A random integer in [0, limit), by xorshift."""
    state = seed[0]
    state ^= state << np.uint64(13)
    state ^= state >> np.uint64(7)
    state ^= state << np.uint64(17)
    seed[0] = state
    return signed(((state >> np.uint64(32)) * np.uint64(limit)) >> np.uint64(32))


@hot
def set_member(group: Members, item: int, inside: bool) -> None:
    place = group.place[item]
    if inside and place < 0:
        group.items[group.size[0]] = item
        group.place[item] = group.size[0]
        group.size[0] += 1
    elif not inside and place >= 0:
        group.size[0] -= 1
        last = group.items[group.size[0]]
        group.items[place] = last
        group.place[last] = place
        group.place[item] = -1


@hot
def note_flip(best: Record, j: int) -> None:
    count = best.changed[0] = min(best.changed[0] + 1, len(best.changed))
    if count < len(best.changed):
        best.changed[count] = j


@hot
def keep(best: Record, x: Bits, cost: float) -> None:
    """Record x, whose flips have all been noted. A long run of records costs no more than its flips."""
    if best.changed[0] < len(best.changed):
        for j in best.changed[1 : best.changed[0] + 1]:
            best.x[j] = x[j]
    else:
        for j in range(len(best.x)):
            best.x[j] = x[j]
    best.cost[0], best.changed[0] = cost, 0
