"""Why a problem is infeasible: a few rows that cannot all hold."""

from dataclasses import replace

import numpy as np

from solver.exact.proofs import prove
from solver.options import Options
from solver.pool import Pool
from solver.presolve import presolve
from solver.presolve.reduced import Board
from solver.problem import Indices, Problem
from solver.stop import Stop


def conflict(problem: Problem, stop: Stop) -> list[int]:
    """Rows of an infeasible problem that cannot all hold. If time allows, without any one of them the rest can."""
    rows, size = np.arange(problem.m, dtype=np.int32), problem.m
    while size > 1:
        size, kept = (size + 1) // 2, 0
        while kept < len(rows) and not stop():
            rest = np.delete(rows, slice(kept, kept + size))
            if _is_infeasible(problem, rest, stop):
                rows = rest
            else:
                kept += size
    return list(rows.tolist())


def _is_infeasible(problem: Problem, rows: Indices, stop: Stop) -> bool:
    part = replace(
        problem, c=np.zeros(problem.n), A=problem.A[rows], lower=problem.lower[rows], upper=problem.upper[rows]
    )
    pool = Pool(part, Options(), stop)
    for work in prove(Board(presolve(part, pool.options, stop), pool)):
        stop.spend(work)
        if pool.settled or stop():
            break
    return pool.status == "infeasible"
