"""Presolve: a smaller problem with the same answer."""

import numpy as np

from solver.options import Options
from solver.presolve.reduced import Reduced
from solver.problem import Problem
from solver.stop import Stop


def presolve(problem: Problem, options: Options, stop: Stop) -> Reduced:
    """Turn the problem into one that is minimised."""
    minimised = Problem(problem.costs, problem.A, problem.lower, problem.upper, tolerance=problem.tolerance)
    variables, rows = np.arange(problem.n, dtype=np.int32), np.arange(problem.m, dtype=np.int32)
    return Reduced(minimised, variables, rows, np.zeros(problem.n, np.int8))
