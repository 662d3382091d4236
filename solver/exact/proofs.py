"""Proofs for a board. Each is a generator that yields its work wherever it can be paused."""

import math
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array, vstack

from solver.check import is_feasible
from solver.exact.blocks import independent_groups, prove_by_blocks
from solver.exact.highs import Highs
from solver.exact.tree import CALL, SLICE, Tree
from solver.pool import Exact, exact_cost
from solver.presolve.reduced import Board
from solver.problem import Bits, Problem
from solver.stop import WORK_A_SECOND

HIGHS_SLICE = 0.004  # seconds; stopping it more often wastes its caches
MOST_CUTS = 5  # from one of its solves, as each is a dense row


def prove(board: Board) -> Iterator[int]:
    """With our tree, find the best point, or the best few, and prove that they are."""
    options = board.pool.options
    if options.samples > 1 and options.min_distance > 1:
        yield from _prove_spread(board)
    elif options.samples == 1 and board.reduced.exact and len(groups := independent_groups(board.problem)) > 1:
        yield from prove_by_blocks(board, groups)
    else:
        yield from _prove_best(board)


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
        tree, best = Tree(problem), None
        cost: Exact = math.inf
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


def prove_with_highs(board: Board) -> Iterator[int]:
    """Bound the best point with HiGHS.

    It solves a rounded problem, so its optimum may fail the check, or fall short of a proof by the rounding of the
    costs. The points that it gave are then cut off, and it is asked for any other that could be better.
    """
    problem = board.problem
    cutoff: Exact = math.inf
    while True:
        given, suggested = {}, None
        with closing(Highs(problem, cutoff)) as highs:
            while not highs.finished:
                if (best := board.pool.best) is not suggested and best is not None:
                    suggested = best
                    if is_feasible(problem, y := board.reduced.project(best.x)):
                        highs.suggest(y)
                        board.offer(y, best.source)  # with presolve's fixings it may be better still
                        given[y.tobytes()] = y
                for y in highs.advance(HIGHS_SLICE):
                    board.offer(y, "exact")
                    given[y.tobytes()] = y
                board.raise_bound(highs.bound)
                yield int(HIGHS_SLICE * WORK_A_SECOND)
        if board.pool.status in ("optimal", "infeasible") or not highs.solved or not given:
            return
        cutoff = board.cost_of_rank(0)
        for y in list(given.values())[-MOST_CUTS:]:
            problem = away_from(problem, y, 1)


def away_from(problem: Problem, x: Bits, distance: int) -> Problem:
    """The problem with one more row, which asks for at least `distance` differences from `x`."""
    A = vstack([problem.A, csr_array(1.0 - 2 * x[None])], format="csr")
    lower, upper = np.append(problem.lower, distance - int(x.sum())), np.append(problem.upper, np.inf)
    return replace(problem, A=A, lower=lower, upper=upper)
