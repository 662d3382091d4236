"""Presolve: a smaller problem with the same answer, found in exact integers."""

from fractions import Fraction

import numpy as np
from scipy.sparse import csr_array

from solver.options import Options
from solver.pool import exact_cost
from solver.presolve.columns import fix_by_costs
from solver.presolve.groundwork import Groundwork
from solver.presolve.integers import FREE, NO_BOUND, Matrix, Records, to_floats
from solver.presolve.overlaps import drop_implied_rows, merge_parallel_rows
from solver.presolve.reduced import Reduced
from solver.presolve.rows import INFEASIBLE, simplify_rows
from solver.problem import Problem
from solver.stop import Stop

MOST_ROUNDS = 20
ROUND_BUDGET = 500_000  # non-zeros visited by all the rounds after the first


def presolve(problem: Problem, options: Options, stop: Stop, groundwork: Groundwork | None = None) -> Reduced:
    """Reduce the problem, keeping every feasible point if several samples are wanted, and else an optimal one.

    It goes on from `groundwork`, if given, and uses it up.
    """
    rows, variables, pinned, changes = groundwork or Groundwork.of(problem, stop)
    visited = 0
    for turn in range(MOST_ROUNDS):
        if changes == INFEASIBLE or visited > ROUND_BUDGET or stop():
            break
        if turn:
            changes += merge_parallel_rows(rows) + drop_implied_rows(rows, variables)
        if options.samples == 1:
            changes += fix_by_costs(rows, variables, problem.costs, pinned)
        if changes == 0:
            break
        changes = simplify_rows(rows, variables, turn % 2 == 0)
        visited += int((rows.lines["end"] - rows.lines["start"]).sum())
    return _nothing(problem) if changes == INFEASIBLE else _what_is_left(problem, rows, variables)


def _what_is_left(problem: Problem, rows: Matrix, variables: Records) -> Reduced:
    kept = np.flatnonzero(variables["value"] == FREE).astype(np.int32)
    fixed = (variables["value"] == 1).view(np.int8)
    offset = Fraction(exact_cost(problem, fixed))
    lines = rows.lines
    kept_rows = np.flatnonzero((lines["lower"] > -NO_BOUND) | (lines["upper"] < NO_BOUND)).astype(np.int32)
    entries, lower, upper, exact = to_floats(rows, kept_rows, variables)
    A = csr_array(entries, shape=(len(kept_rows), len(kept)))
    if not (filled := np.diff(A.indptr) > 0).all():  # the last round fixed all of a row's variables after its turn
        if (lower[~filled] > 0).any() or (upper[~filled] < 0).any():
            return _nothing(problem)
        A, lower, upper, kept_rows = A[filled], lower[filled], upper[filled], kept_rows[filled]
    left = Problem(problem.costs[kept], A, lower, upper, offset=float(offset))
    return Reduced(left, kept, kept_rows, lines["scale"][kept_rows], fixed, offset, exact and not lines["loose"].any())


def _nothing(problem: Problem) -> Reduced:
    none, empty = np.empty(0, np.int32), Problem.build([], (0, 0))
    return Reduced(empty, none, none, np.empty(0), np.zeros(problem.n, np.int8), Fraction(0), True, infeasible=True)
