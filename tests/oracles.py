"""Slow and plain definitions, independent of the code under test."""

from fractions import Fraction
from itertools import product

import numpy as np
from scipy.optimize import LinearConstraint, milp

from benchmarks.awkward import brute_force


def holds(problem, x):
    """The promise about feasibility, in rational arithmetic."""
    for row, lower, upper in zip(problem.A.toarray().tolist(), problem.lower, problem.upper, strict=True):
        terms = [Fraction(a) for a, chosen in zip(row, x, strict=True) if chosen and a]
        for sign, bound in ((1, upper), (-1, lower)):
            if abs(bound) == np.inf:
                continue
            allowed = (abs(Fraction(bound)) + sum(map(abs, terms))) / 10**15 + Fraction(problem.tolerance)
            if all(float(number).is_integer() for number in [*row, bound]):
                allowed = 0
            if sign * (sum(terms) - Fraction(bound)) > allowed:
                return False
    return True


def feasible_points(problem):
    return [np.array(x, np.int8) for x in product((0, 1), repeat=problem.n) if holds(problem, x)]


def optimum_by_brute_force(problem):
    """The best objective, or None if there is no feasible point."""
    values = [problem.objective(x) for x in feasible_points(problem)]
    return (max if problem.sense == "max" else min)(values, default=None)


def points_by_cost(problem):
    """Every feasible point with its exact cost, cheapest first. Much faster than `feasible_points`."""
    numbers, costs, denominator = brute_force(problem)
    points = (numbers[:, None] >> np.arange(problem.n) & 1).astype(np.int8)
    return sorted(zip((Fraction(int(cost), denominator) for cost in costs), points, strict=True), key=lambda p: p[0])


def optimum_by_highs(problem):
    """The least cost of a feasible problem of small integers."""
    rows = LinearConstraint(problem.A, problem.lower, problem.upper)
    return round(milp(problem.costs, constraints=rows, integrality=1, bounds=(0, 1), options={"mip_rel_gap": 0}).fun)
