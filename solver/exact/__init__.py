"""Proofs: our exact branch and bound, and HiGHS where it can be trusted."""

import math
from contextlib import closing

import numpy as np

from solver.exact.conflict import conflict
from solver.exact.enumeration import FOUND, enumerate_best
from solver.exact.highs import Highs
from solver.exact.proofs import prove, prove_with_highs
from solver.exact.tree import Tree
from solver.options import Options
from solver.pool import Pool
from solver.presolve import presolve
from solver.presolve.reduced import Board
from solver.problem import Problem
from solver.searcher import Searcher, Steps
from solver.stop import Stop

__all__ = ["Tree", "conflict", "provers", "solve_at_once", "warm_up", "warm_up_highs"]

AT_ONCE = 1_500_000  # work
SMALL = 6_000  # rows times variables, above which so little work proves nothing
HIGHS_NONZEROS = 3_000_000  # handing it more would take longer than a deadline's margin


def solve_at_once(pool: Pool) -> None:
    """Try for about a millisecond to settle the pool. What is found on the way stays there."""
    problem, options = pool.problem, pool.options
    if (problem.m + 4) * problem.n > SMALL:
        return
    if options.samples > 1:
        Steps(prove(Board(presolve(problem, options, Stop(math.inf)), pool))).step(AT_ONCE)
    elif outcome := enumerate_best(problem, point := np.empty(problem.n, np.int8)):
        if outcome == FOUND:
            pool.offer(point, "exact")
        pool.close()
    else:
        tree = Tree(problem)
        if (x := tree.improve(AT_ONCE)) is not None:
            pool.offer(x, "exact")
        pool.raise_bound(tree.bound)


def provers(board: Board, stop: Stop) -> dict[str, Searcher]:
    """What can prove the board's problem, by name."""
    proofs = {"tree": prove(board)}
    if not stop.counted and board.problem.m > 0 and board.problem.A.nnz <= HIGHS_NONZEROS:
        proofs["highs"] = prove_with_highs(board)
    return {name: Steps(proof) for name, proof in proofs.items()}


def warm_up() -> None:
    """Compile or load every kernel."""
    rows = [[1, 1, 0, 0], [0, 1, 1, 0], [0, 0, 1, 1], [1, 0, 1, 1], [2, 3, 4, 5]]
    problem = Problem.build([2, 3, 4, 5], rows, upper=[1, 1, 1, 1, 8], sense="max")
    presolve(problem, Options(), Stop(math.inf))
    solve_at_once(Pool(problem, Options(), Stop(math.inf)))
    tree = Tree(problem)
    tree.relax(AT_ONCE)
    tree.improve(AT_ONCE)


def warm_up_highs() -> None:
    """Start the fork server of HiGHS, unless it runs, and wait until it answers."""
    with closing(Highs(Problem.build([1], [[1]], upper=1), relaxed=True)) as highs:
        highs.advance(60)
