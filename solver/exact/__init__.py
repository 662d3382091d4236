"""Proofs: our exact branch and bound, and HiGHS where it can be trusted."""

import math

from solver.exact.conflict import conflict
from solver.exact.proofs import prove
from solver.exact.tree import Tree
from solver.options import Options
from solver.pool import Pool
from solver.presolve import presolve
from solver.presolve.reduced import Board
from solver.problem import Problem
from solver.searcher import Searcher, Steps
from solver.stop import Stop

__all__ = ["Tree", "conflict", "provers", "solve_at_once", "warm_up"]

AT_ONCE = 1_500_000  # work
SMALL = 6_000  # rows times variables, above which so little work proves nothing


def solve_at_once(pool: Pool) -> None:
    """Try for about a millisecond to settle the pool. What is found on the way stays there."""
    problem, options = pool.problem, pool.options
    if (problem.m + 4) * problem.n > SMALL:
        return
    if options.samples == 1:
        tree = Tree(problem)
        if (x := tree.improve(AT_ONCE)) is not None:
            pool.offer(x, "exact")
        pool.raise_bound(tree.bound)
    else:
        Steps(prove(Board(presolve(problem, options, Stop(math.inf)), pool))).step(AT_ONCE)


def provers(board: Board, stop: Stop) -> dict[str, Searcher]:
    """What can prove the board's problem, by name."""
    return {"tree": Steps(prove(board))}


def warm_up() -> None:
    """Compile or load every kernel."""
    problem = Problem.build([1, 2, 3], [[2, 3, 4]], upper=5, sense="max")
    for options in Options(), Options(samples=2):
        solve_at_once(Pool(problem, options, Stop(math.inf)))
    Tree(problem).relax(AT_ONCE)
