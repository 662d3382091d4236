"""Why a problem is infeasible: a few rows that cannot all hold."""

from contextlib import ExitStack, closing
from dataclasses import replace

import numpy as np

from solver.exact.proofs import provers
from solver.exact.space import SLICE
from solver.options import Options
from solver.pool import Pool, Status
from solver.presolve import presolve
from solver.presolve.reduced import Board
from solver.problem import Indices, Problem
from solver.stop import Stop

FIRST_BUDGET = 40_000_000  # work to decide one set of rows
TREE_ALONE = 5_000_000  # of that, since starting HiGHS costs as much


def conflict(problem: Problem, stop: Stop) -> list[int]:
    """Rows of an infeasible problem that cannot all hold. If time allows, without any one of them the rest can.

    It tries to do without ever shorter runs of rows. A trial that is too hard is passed over, and met again with a
    larger budget, by when it has often become easier.
    """
    rows, budget, minimal = np.arange(problem.m, dtype=np.int32), FIRST_BUDGET, False
    while not (minimal or stop()):
        size, minimal = len(rows), True
        while size > 1:
            size, kept = (size + 1) // 2, 0
            while kept < len(rows) and not stop():
                rest = np.delete(rows, slice(kept, kept + size))
                status = _decide(problem, rest, budget, stop)
                rows, kept = (rest, kept) if status == "infeasible" else (rows, kept + size)
                minimal &= size > 1 or status != "unknown"
        budget *= 8
    return list(rows.tolist())


def _decide(problem: Problem, rows: Indices, budget: int, stop: Stop) -> Status:
    """Whether these rows can all hold."""
    pool = Pool(replace(problem.with_rows(rows), c=np.zeros(problem.n)), Options(), stop)
    A = pool.problem.A
    board, began = Board(presolve(pool.problem, pool.options, stop), pool), stop.work
    stop.spend(SLICE + 50 * A.nnz)
    with ExitStack() as stack:
        proofs = [stack.enter_context(closing(proof)) for proof in provers(board, stop).values()]
        while not (pool.settled or stop() or stop.work > began + budget + 50 * A.nnz):
            for proof in proofs if stop.work > began + TREE_ALONE else proofs[:1]:
                stop.spend(proof.step(SLICE) or SLICE)
    return pool.status
