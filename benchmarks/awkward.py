"""Random problems that tempt a solver into a wrong claim, each with the truth about it from an exact oracle.

The oracles work in Python's unbounded integers, and share no code with the solver.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.linalg import block_diag

from solver.problem import MAX_MAGNITUDE, Floats, Problem


@dataclass(frozen=True)
class Case:
    problem: Problem
    optimum: Fraction | None  # the least cost


def _whole(numbers: Sequence[Fraction]) -> tuple[list[int], int]:
    denominator = math.lcm(*(number.denominator for number in numbers))
    return [number.numerator * (denominator // number.denominator) for number in numbers], denominator


def _subset_sums(numbers: list[int]) -> NDArray[Any]:
    sums = np.zeros(1, np.int64 if sum(map(abs, numbers)) < 2**62 else object)
    for number in numbers:
        sums = np.concatenate([sums, sums + number])
    return sums


def brute_force(problem: Problem) -> tuple[NDArray[np.int64], NDArray[Any], int]:
    """Every feasible point, as a number whose bit j is x[j]; its cost times a denominator; and that denominator."""
    feasible = np.ones(2**problem.n, np.bool_)
    for row, lower, upper in zip(problem.A.toarray().tolist(), problem.lower, problem.upper, strict=True):
        for sign, bound in (1, float(upper)), (-1, float(lower)):
            if math.isfinite(bound):
                terms = [sign * Fraction(a) for a in [*row, -bound]]
                if any(term.denominator > 1 for term in terms):
                    terms = [term - abs(term) / 10**15 for term in terms]
                    terms[-1] -= Fraction(problem.tolerance)
                *weights, constant = _whole(terms)[0]
                feasible &= _subset_sums(weights) <= -constant
    costs, denominator = _whole([Fraction(cost) for cost in problem.costs.tolist()])
    return np.flatnonzero(feasible), _subset_sums(costs)[feasible], denominator


def solved(problem: Problem) -> Case:
    _, costs, denominator = brute_force(problem)
    return Case(problem, Fraction(int(costs.min()), denominator) if len(costs) else None)


def numbers(rng: Generator, n: int) -> Floats:
    """Coefficients or costs in one of many awkward styles."""
    small, big = rng.integers(-9, 10, n).astype(float), 10.0 ** rng.integers(3, 16)
    some = rng.random(n) < 0.3
    styles: list[Callable[[], Any]] = [
        lambda: small,
        lambda: rng.integers(0, 2, n) * rng.choice([1, -1]),
        lambda: rng.integers(-1, 2, n),
        lambda: rng.integers(1, 100, n),
        lambda: small * rng.choice([2, 3, 6]) + (np.arange(n) == rng.integers(n)),
        lambda: np.where(some, np.sign(small) * big + small, small),  # big-Ms
        lambda: np.where(some, np.sign(small) * big, rng.integers(-300, 300, n) / 100),
        lambda: big - rng.integers(0, 60, n),  # near ties
        lambda: np.floor(big / 9) * small + rng.integers(-3, 4, n),
        lambda: np.round(np.abs(small) + rng.integers(0, 40, n) / big, 15),
        lambda: rng.integers(-50, 100, n) / 10.0 ** rng.integers(1, 4),  # decimals
        lambda: small * 0.1,
        lambda: small / rng.choice([3, 7]),
        lambda: small * 10.0 ** -rng.choice([9, 12, 30, 300, 320]),  # tiny
        lambda: np.where(some, small / big, small),
        lambda: rng.normal(size=n),
        lambda: rng.normal(size=n) * 10.0 ** rng.integers(-14, 15, n),
        lambda: rng.integers(-(10**15), 10**15, n),
    ]
    return np.asarray(np.clip(styles[rng.integers(len(styles))](), -MAX_MAGNITUDE, MAX_MAGNITUDE), np.float64)


def _bounds(rng: Generator, row: Floats, x: NDArray[np.bool_]) -> tuple[float, float]:
    """Bounds that `x` meets, just meets or just misses."""
    activity, size = math.fsum(row[x]), math.fsum(np.abs(row[x]))
    edge = 1e-15 * (size + abs(activity))
    slack = [0, 0, 0, 0, 1, -1, 0.5, edge, -edge, -edge / 2, -2 * edge, -1e-6, abs(rng.choice(row))][rng.integers(13)]
    lower, upper = np.clip([activity - slack, activity + slack], -MAX_MAGNITUDE, MAX_MAGNITUDE).tolist()
    senses = [(-np.inf, upper), (-np.inf, upper), (lower, np.inf), (lower, np.inf), (upper, upper)]
    return [*senses, (min(lower, upper), max(lower, upper))][rng.integers(6)]


def small(rng: Generator, n: int | None = None) -> Problem:
    """Up to 12 variables, in rows of mixed styles, some of them copies or near copies of others."""
    n = n or int(rng.integers(1, 13))
    x, logical = rng.random(n) < rng.choice([0.2, 0.5]), rng.random() < 0.25
    A, bounds = np.zeros((rng.integers(0, 9 if logical else 6), n)), []
    for i, row in enumerate(A):
        row[:] = rng.choice([1, 1, 1, 1, -1], n) if logical else numbers(rng, n)
        if i and rng.random() < 0.2:
            row[:] = np.clip(A[rng.integers(i)] * rng.choice([1, -1, 2, 0.1]), -MAX_MAGNITUDE, MAX_MAGNITUDE)
        row[rng.random(n) < rng.choice([0.5, 0.7] if logical else [0, 0, 0.3, 0.6])] = 0
        one = 1.0 - np.count_nonzero(row < 0)
        logic = [(one, np.inf), (-np.inf, one), (one, one)][rng.integers(3)]
        bounds.append(logic if logical and rng.random() < 0.9 else _bounds(rng, row, x))
    lower, upper = np.reshape(bounds, (-1, 2)).T
    sense, tolerance = rng.choice(["min", "max"]), rng.choice([0, 0, 0, 0, 1e-6, 0.01])
    return Problem.build(numbers(rng, n), A, lower, upper, sense=str(sense), tolerance=float(tolerance))


def joined_blocks(rng: Generator, least: int = 30, most: int = 72) -> Case:
    """About `least` to `most` variables in shuffled blocks, tied together by a row that they imply."""
    n, blocks = rng.integers(least, most + 1), list[Case]()
    while sum(block.problem.n for block in blocks) < n:
        drawn = small(rng, int(rng.integers(4, 10)))
        block = solved(Problem(drawn.costs, drawn.A, drawn.lower, drawn.upper))
        if block.optimum is not None or rng.random() < 0.02 * 30 / least:
            blocks.append(block)
    ties, reach = [], 0
    for block in blocks:
        ties.append(tie := rng.integers(0, 5, block.problem.n))
        points = brute_force(block.problem)[0] if rng.random() < 0.1 else slice(None)
        reach += _subset_sums(tie.tolist())[points].max(initial=0)
    A = np.vstack([block_diag(*(block.problem.A.toarray() for block in blocks)), np.concatenate(ties)])
    c, lower, upper = (np.concatenate([getattr(b.problem, name) for b in blocks]) for name in ("c", "lower", "upper"))
    order, optima = rng.permutation(len(c)), [block.optimum for block in blocks]
    problem = Problem.build(c[order], A[:, order], [*lower, -np.inf], [*upper, reach])
    return Case(problem, None if None in optima else sum(filter(None, optima), Fraction(0)))


def knapsack(rng: Generator) -> Case:
    """30 to 80 variables in one row of integers with few distinct sums, solved by dynamic programming."""
    n, big = int(rng.integers(30, 81)), int(10 ** rng.integers(3, 14))
    base = rng.integers(1, 20, n)
    weights = [base, base * 6, big + base // 3, base * big][rng.integers(4)]
    costs = [numbers(rng, n), base * float(big) + rng.integers(0, 40, n), base + rng.integers(0, 40, n) / 1e8]
    c = costs[rng.integers(3)] * rng.choice([1, -1])
    b = min(int(weights[rng.random(n) < 0.25].sum() + rng.integers(-1, 2)), 10**15)
    lower, upper = [(-math.inf, b), (b, math.inf), (b, b)][rng.integers(3)]
    whole, denominator = _whole([Fraction(cost) for cost in c.tolist()])
    cheapest = {0: 0}  # by activity, of which all above `b` count as one
    for weight, cost in zip(weights.tolist(), whole, strict=True):
        for activity, total in list(cheapest.items()):
            reached = min(activity + weight, b + 1)
            cheapest[reached] = min(cheapest.get(reached, total + cost), total + cost)
    totals = [total for activity, total in cheapest.items() if lower <= activity <= upper]
    return Case(Problem.build(c, [weights], lower, upper), Fraction(min(totals), denominator) if totals else None)


def case(seed: int) -> Case:
    """One in twenty is wide."""
    rng = np.random.default_rng(seed)
    wide = {0: joined_blocks, 20: knapsack}.get(seed % 40)
    return wide(rng) if wide else solved(small(rng))
