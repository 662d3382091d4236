"""What our tree proves for a pool. Each proof is a generator that yields its work wherever it can be paused."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array, vstack

from solver.exact.tree import Tree
from solver.pool import exact_cost
from solver.presolve.reduced import Board
from solver.problem import Bits, Problem

SLICE = 500_000  # of work between looks at the pool
CALL = 50_000  # the work that stands for handling one point in Python


def prove(board: Board) -> Iterator[int]:
    """Find the best point, or the best few, and prove that they are."""
    options = board.pool.options
    if options.samples > 1 and options.min_distance > 1:
        return _prove_spread(board)
    return _prove_best(board)


def _prove_best(board: Board) -> Iterator[int]:
    tree, last = Tree(board.problem), board.pool.options.samples - 1
    search = tree.improve if board.reduced.exact and last == 0 else tree.next_point
    while not tree.finished:
        before = tree.work
        tree.lower_cutoff(board.cost_of_rank(last))
        if (point := search(SLICE)) is not None:
            board.offer(point, "exact")
        board.raise_bound(tree.bound)
        yield tree.work - before + CALL
    board.pool.close()


def _prove_spread(board: Board) -> Iterator[int]:
    """Take the best point, then the best at `min_distance` from it, and so on."""
    problem, options = board.problem, board.pool.options
    chosen: list[Bits] = []
    while len(chosen) < options.samples:
        tree, best, cost = Tree(problem), None, math.inf
        yield 8 * CALL + 10 * problem.A.nnz
        while not tree.finished:
            before, point = tree.work, tree.next_point(SLICE)
            if point is not None and board.offer(point, "exact") and exact_cost(problem, point) < cost:
                best, cost = point, exact_cost(problem, point)
                tree.lower_cutoff(cost)
            if not chosen:
                board.raise_bound(tree.bound)
            yield tree.work - before + CALL
        if best is None:
            break
        chosen.append(best)
        problem = away_from(problem, best, options.min_distance)
    board.pool.close([board.reduced.restore(point) for point in chosen])


def away_from(problem: Problem, x: Bits, distance: int) -> Problem:
    """The problem with one more row, which asks for at least `distance` differences from `x`."""
    A = vstack([problem.A, csr_array(1.0 - 2 * x[None])], format="csr")
    lower, upper = np.append(problem.lower, distance - int(x.sum())), np.append(problem.upper, np.inf)
    return replace(problem, A=A, lower=lower, upper=upper)
