"""Parts of a problem that share no row, each proved by a tree of its own."""

import math
from collections.abc import Iterator
from fractions import Fraction
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from solver.check import is_feasible
from solver.exact.space import CALL, SLICE
from solver.exact.tree import Tree
from solver.pool import Exact, exact_cost
from solver.presolve.reduced import Board
from solver.problem import Bits, Indices, Longs, Problem

BUNDLE = 20  # variables; a tree for fewer takes longer to build than to search

Group = tuple[Indices, Indices]  # variables and rows, each in rising order


def independent_groups(problem: Problem) -> list[Group]:
    """The connected parts of a problem that has no empty row, smallest first, with the tiny ones bundled."""
    A, n, size = problem.A, problem.n, problem.n + problem.m
    graph = csr_array((A.data, A.indices, np.concatenate([np.zeros(n, np.int32), A.indptr])), shape=(size, size))
    parts = connected_components(graph, directed=False)[1]
    sizes = np.bincount(parts[:n])
    by_size, bundles = sizes.argsort(kind="stable"), np.empty_like(sizes)
    bundles[by_size] = sizes[by_size].cumsum() // BUNDLE
    bundles = np.unique(bundles, return_inverse=True)[1]

    def split(labels: Longs) -> list[Indices]:
        order = labels.argsort(kind="stable").astype(np.int32)
        ends = np.bincount(labels, minlength=bundles.max(initial=0) + 1).cumsum().tolist()
        return [order[start:end] for start, end in pairwise([0, *ends])]

    return list(zip(split(bundles[parts[:n]]), split(bundles[parts[n:]]), strict=True))


class Block:
    """One part, and its best point so far, which it keeps in its share of `point`."""

    def __init__(self, whole: Problem, group: Group, point: Bits) -> None:
        self._variables, rows = group
        self._point = point
        part = whole.A[rows]
        entries = part.data, self._variables.searchsorted(part.indices).astype(np.int32), part.indptr
        A = csr_array(entries, shape=(len(rows), len(self._variables)))
        self.tree = Tree(Problem(whole.costs[self._variables], A, whole.lower[rows], whole.upper[rows]))
        self.cost: Exact = math.inf

    def step(self, incumbent: Bits | None) -> int:
        before = self.tree.work
        if incumbent is not None and is_feasible(self.tree.problem, part := incumbent[self._variables]):
            self._take(part)
        if (found := self.tree.improve(SLICE)) is not None:
            self._take(found)
        return self.tree.work - before + CALL

    def _take(self, part: Bits) -> None:
        if self.tree.lower_cutoff(cost := exact_cost(self.tree.problem, part)):
            self.cost, self._point[self._variables] = cost, part


def prove_by_blocks(board: Board, groups: list[Group]) -> Iterator[int]:
    """Give each unfinished block a slice in turn. The board's problem must accept only feasible points."""
    point, proved_cost = np.zeros(board.problem.n, np.int8), board.reduced.offset
    blocks: Iterator[Block] | list[Block] = (Block(board.problem, group, point) for group in groups)
    while blocks:
        incumbent, unfinished = board.incumbent, []
        for block in blocks:
            yield block.step(incumbent) + 4 * CALL
            if not block.tree.finished:
                unfinished.append(block)
            elif block.cost == math.inf:
                board.pool.close()
                return
            else:
                proved_cost += Fraction(block.cost)
        blocks = unfinished
        if all(block.cost < math.inf for block in blocks):
            board.offer(point, "exact")
        # Not through the board, which would overlook a rounding error in the costs for the second time.
        board.pool.raise_bound(proved_cost + sum(Fraction(min(block.cost, block.tree.bound)) for block in blocks))
    board.pool.close()
