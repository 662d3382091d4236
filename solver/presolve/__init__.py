"""Presolve: a smaller problem with the same answer, found in exact integers."""

from fractions import Fraction

import numpy as np
from scipy.sparse import csr_array

from solver.options import Options
from solver.pool import exact_cost
from solver.presolve.integers import FREE, NO_BOUND, Matrix, Records, columns_of, integer_costs, integer_rows, to_floats
from solver.presolve.reduced import Reduced
from solver.presolve.rows import INFEASIBLE, simplify_rows
from solver.problem import Problem
from solver.stop import Stop

MOST_SWEEPS = 12  # each is linear in the non-zeros


def presolve(problem: Problem, options: Options, stop: Stop) -> Reduced:
    """Reduce the problem, keeping every feasible point if several samples are wanted, and else an optimal one."""
    rows = integer_rows(problem)
    columns = columns_of(rows, integer_costs(problem.costs)[0])
    for sweep in range(MOST_SWEEPS):
        fixed = simplify_rows(rows, columns.lines, sweep % 2 == 1)
        if fixed == INFEASIBLE:
            return _nothing(problem)
        if fixed == 0 or stop():
            break
    return _what_is_left(problem, rows, columns.lines)


def _what_is_left(problem: Problem, rows: Matrix, variables: Records) -> Reduced:
    kept = np.flatnonzero(variables["value"] == FREE).astype(np.int32)
    fixed = (variables["value"] == 1).view(np.int8)
    offset = Fraction(exact_cost(problem, fixed))
    lines = rows.lines
    kept_rows = np.flatnonzero((lines["lower"] > -NO_BOUND) | (lines["upper"] < NO_BOUND)).astype(np.int32)
    entries, lower, upper, exact = to_floats(rows, kept_rows, variables)
    A = csr_array(entries, shape=(len(kept_rows), len(kept)))
    left = Problem(problem.costs[kept], A, lower, upper, offset=float(offset))
    return Reduced(left, kept, kept_rows, lines["scale"][kept_rows], fixed, offset, exact and not lines["loose"].any())


def _nothing(problem: Problem) -> Reduced:
    none, empty = np.empty(0, np.int32), Problem.build([], (0, 0))
    return Reduced(empty, none, none, np.empty(0), np.zeros(problem.n, np.int8), Fraction(0), True, infeasible=True)
