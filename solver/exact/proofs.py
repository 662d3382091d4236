"""Proofs for a board, written as generators that yield their work wherever they can be paused."""

import math
from collections import deque
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from solver.check import is_feasible
from solver.exact.blocks import independent_groups, prove_by_blocks
from solver.exact.highs import Highs
from solver.exact.knapsack import prove_by_table
from solver.exact.lp import suits_tableau
from solver.exact.passes import BUILDING, Passes
from solver.exact.revised import WIDEST
from solver.exact.scope import Scope
from solver.exact.space import CALL, SLICE
from solver.exact.tree import Tree
from solver.pool import Exact, exact_cost
from solver.presolve.reduced import Board
from solver.problem import Bits, Floats, Problem
from solver.searcher import Searcher, Steps
from solver.stop import WORK_A_SECOND, Stop

HIGHS_SLICE = 0.004  # seconds; stopping it more often wastes its caches
HIGHS_NONZEROS = 3_000_000  # handing it more would take longer than a deadline's margin
MAIN_BLOCK = 0.7  # the share of the variables from which one independent part is not worth setting apart
PLAIN_TRIAL = 2e7  # work, in which a tree on tableaux ends most small problems
NEAR = 2  # times the work so far
MOST_CUTS = 5  # from one of its solves, as each is a dense row


def provers(board: Board, stop: Stop) -> dict[str, Searcher]:
    """What can prove the board's problem, by name. HiGHS's work cannot be counted, so it has no part under a limit."""
    found: dict[str, Searcher] = {"tree": TreeProof(board, stop)}
    if board.problem.m == 1 and board.pool.options.samples == 1:
        found["table"] = Steps(prove_by_table(board))
    if not stop.counted and board.problem.m > 0 and board.problem.A.nnz <= HIGHS_NONZEROS:
        found["highs"] = Steps(prove_with_highs(board))
    return found


class TreeProof(Steps):
    """With our trees, find the best point, or the best few, and prove that they are."""

    def __init__(self, board: Board, stop: Stop) -> None:
        super().__init__(self._prove())
        self.prices: Floats | None = None  # the best known, which may fix variables before any LP is solved
        self._board, self._stop = board, stop
        self._search: Tree | Passes | None = None

    @property
    def work_left(self) -> float:
        return self._search.work_left if self._search else math.inf

    def _prove(self) -> Iterator[int]:
        board, options, problem = self._board, self._board.pool.options, self._board.problem
        if options.samples > 1 and options.min_distance > 1:
            yield from self._prove_spread()
        elif options.samples > 1 or not board.reduced.exact:
            yield from self._prove_best(math.inf)
        elif len((groups := independent_groups(problem))[-1][0]) < MAIN_BLOCK * problem.n:
            yield from prove_by_blocks(board, groups)
        else:
            if suits_tableau(problem.m, problem.n, problem.A.nnz):
                yield from self._prove_best(PLAIN_TRIAL)
            if board.stays_exact and not board.pool.settled:
                self._search = Passes(Scope.whole(board), self._stop, self.prices)
                yield from self._search
            hopeless = min(problem.m, problem.n) > WIDEST and not self._stop.counted  # HiGHS has it, and has an LP
            if not (board.pool.settled or hopeless) and self._stop.affords(BUILDING * problem.A.nnz):
                yield from self._prove_best(math.inf)

    def _prove_best(self, trial: float) -> Iterator[int]:
        """By one plain tree. After `trial` work it goes on only while its end seems near."""
        board, last = self._board, self._board.pool.options.samples - 1
        tree = self._search = Tree(board.problem)
        search = tree.improve if board.reduced.exact and last == 0 else tree.next_point
        while not tree.finished:
            if tree.work > trial and tree.work_left > NEAR * tree.work:
                return
            before = tree.work
            tree.lower_cutoff(board.cost_of_rank(last))
            if (point := search(SLICE)) is not None:
                board.offer(point, "exact")
            board.raise_bound(tree.bound)
            yield tree.work - before + CALL
        board.pool.close()

    def _prove_spread(self) -> Iterator[int]:
        """Take the best point, then the best at `min_distance` from it, and so on."""
        board, problem, options = self._board, self._board.problem, self._board.pool.options
        chosen: list[Bits] = []
        while len(chosen) < options.samples:
            tree, best = Tree(problem), None
            yield 8 * CALL + 10 * problem.A.nnz
            while not tree.finished:
                before, point = tree.work, tree.next_point(SLICE)
                if point is not None and board.offer(point, "exact") and tree.lower_cutoff(exact_cost(problem, point)):
                    best = point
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
    costs. Its last points are then cut off, a feasible one with all that differ from it only in variables of no cost,
    and it is asked for any other that could be better.
    """
    problem, priced = board.problem, board.problem.c != 0
    cutoff: Exact = math.inf
    while True:
        seen, suggested = deque[tuple[Bits, bool]](maxlen=MOST_CUTS), None
        with closing(Highs(problem, cutoff)) as highs:
            while not highs.finished:
                if (best := board.pool.best) is not None and best is not suggested:
                    suggested, y = best, board.reduced.project(best.x)
                    if is_feasible(problem, y):
                        highs.suggest(y)
                        seen.append((y, board.offer(y, "exact")))  # presolve's fixings may have bettered it
                seen.extend((y, board.offer(y, "exact")) for y in highs.advance(HIGHS_SLICE))
                board.raise_bound(highs.bound)
                yield int(HIGHS_SLICE * WORK_A_SECOND)
        if board.pool.status in ("optimal", "infeasible") or not highs.solved:
            return
        cutoff = board.cost_of_rank(0)
        for y, feasible in {y.tobytes(): (y, feasible) for y, feasible in seen}.values():
            problem = away_from(problem, y, 1, priced | (not feasible))


def away_from(problem: Problem, x: Bits, distance: int, among: NDArray[np.bool_] | bool = True) -> Problem:
    """The problem with one more row, which asks for at least `distance` differences from `x` among those variables."""
    A = vstack([problem.A, csr_array((1.0 - 2 * x[None]) * among)], format="csr")
    lower, upper = np.append(problem.lower, distance - float((x * among).sum())), np.append(problem.upper, np.inf)
    return replace(problem, A=A, lower=lower, upper=upper)
