"""Proofs: our exact branch and bound, and HiGHS where it can be trusted."""

import math
from contextlib import closing

import numpy as np

from solver.exact.conflict import conflict
from solver.exact.enumeration import FOUND, enumerate_best
from solver.exact.highs import Highs
from solver.exact.knapsack import prove_by_table
from solver.exact.proofs import TreeProof, provers
from solver.exact.root import Root
from solver.exact.scope import Scope
from solver.exact.tree import Tree
from solver.options import Options
from solver.pool import Pool
from solver.presolve import presolve
from solver.presolve.reduced import Board
from solver.problem import Problem
from solver.stop import Stop

__all__ = ["Tree", "TreeProof", "conflict", "provers", "solve_at_once", "warm_up", "warm_up_highs"]

AT_ONCE = 1_500_000  # work
SMALL = 6_000  # rows times variables, above which so little work proves nothing


def solve_at_once(pool: Pool) -> None:
    """Try for about a millisecond to settle the pool. What is found on the way stays there."""
    problem, options = pool.problem, pool.options
    if (problem.m + 4) * problem.n > SMALL:
        return
    if options.samples > 1:
        TreeProof(Board(presolve(problem, options, stop := Stop(math.inf)), pool), stop).step(AT_ONCE)
    elif outcome := enumerate_best(problem, point := np.empty(problem.n, np.int8)):
        if outcome == FOUND:
            pool.offer(point, "exact")
        pool.close()
    else:
        tree = Tree(problem)
        if (x := tree.improve(AT_ONCE)) is not None:
            pool.offer(x, "exact")
        pool.raise_bound(tree.bound)


def warm_up() -> None:
    """Compile or load every kernel."""
    rows = [[1, 1, 0, 0], [0, 1, 1, 0], [0, 0, 1, 1], [1, 0, 1, 1], [2, 3, 4, 5]]
    problem = Problem.build([2, 3, 4, 5], rows, upper=[1, 1, 1, 1, 8], sense="max")
    presolve(problem, Options(), Stop(math.inf))
    solve_at_once(Pool(problem, Options(), Stop(math.inf)))
    knapsack = Pool(Problem.build([2, 3, 4, 5], rows[-1:], upper=8, sense="max"), Options(), Stop(math.inf))
    list(prove_by_table(Board(presolve(knapsack.problem, knapsack.options, Stop(math.inf)), knapsack)))
    Tree(problem).improve(AT_ONCE)
    Tree(problem).dive(np.ones(problem.n))
    pool = Pool(Problem.build([3, 4, 5, 6], [[3, 4, 6, 8]], upper=10, sense="max"), Options(), stop := Stop(math.inf))
    root = Root(Scope.whole(Board(presolve(pool.problem, Options(samples=2), stop), pool)))
    list(root.solve())
    list(root.cut(stop))
    root.narrowed(stop)


def warm_up_highs() -> None:
    """Start the fork server of HiGHS, unless it runs, and wait until it answers."""
    with closing(Highs(Problem.build([1], [[1]], upper=1))) as highs:
        highs.advance(60)
