"""Proofs, for problems small enough to enumerate."""

import math
from itertools import product

import numpy as np

from solver.options import Options
from solver.pool import Pool
from solver.presolve.reduced import Board
from solver.problem import Problem
from solver.searcher import Searcher
from solver.stop import Stop

MOST_VARIABLES = 10


def solve_at_once(pool: Pool) -> None:
    problem = pool.problem
    if problem.n > MOST_VARIABLES:
        return
    for x in sorted(np.array(list(product((0, 1), repeat=problem.n)), np.int8), key=problem.cost):
        if pool.offer(x, "exact") and len(pool.solutions) == pool.options.samples:
            break
    pool.raise_bound(math.inf)


def provers(board: Board, stop: Stop) -> dict[str, Searcher]:
    return {}


def conflict(problem: Problem, stop: Stop) -> list[int]:
    return list(range(problem.m))


def warm_up() -> None:
    solve_at_once(Pool(Problem.build([1], [[1]], upper=1), Options(), Stop(math.inf)))
