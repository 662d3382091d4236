"""A guide made of the prices of earlier solves of like problems. It is ready before any other."""

import numpy as np

from solver.guide import Guide
from solver.problem import Floats, Problem
from solver.search.belief import Belief
from solver.search.relaxation import leaning

PRICED = 1e-3  # the share of the dearest price from which a row counts as binding


def fitting(problem: Problem, prices: Floats | None) -> Floats | None:
    """The prices, if they bound the costs better than none do. Those of other rows, or in other units, do not."""
    if prices is None:
        return None
    sides = np.where(prices > 0, problem.upper, problem.lower)
    prices, sides = np.where(np.isfinite(sides), prices, 0.0), np.where(np.isfinite(sides), sides, 0.0)
    with np.errstate(all="ignore"):
        bound = np.minimum(problem.c + prices @ problem.A, 0).sum() - prices @ sides
    return prices if bound > np.minimum(problem.c, 0).sum() else None


def by_prices(problem: Problem, prices: Floats, ones: int) -> Belief:
    """What the relaxation would believe if these were its prices. It has a fractional variable for each binding row."""
    binding = min(int(np.count_nonzero(np.abs(prices) > PRICED * np.abs(prices).max())), problem.n)
    return Belief(Guide(leaning(problem.c + prices @ problem.A), prices), binding, min(binding + ones, problem.n))
