"""Parts of a problem that share no row, each proved by a tree of its own."""

import math
from collections.abc import Iterator
from fractions import Fraction

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from solver.check import is_feasible
from solver.exact.tree import CALL, SLICE, Tree
from solver.pool import Exact, exact_cost
from solver.presolve.reduced import Board
from solver.problem import Bits, Indices, Problem

Group = tuple[Indices, Indices]  # variables and rows, each in rising order


def independent_groups(problem: Problem) -> list[Group]:
    """The connected parts of a problem that has no empty row."""
    A, n, size = problem.A, problem.n, problem.n + problem.m
    graph = csr_array((A.data, A.indices, np.concatenate([np.zeros(n, np.int32), A.indptr])), shape=(size, size))
    count, labels = connected_components(graph, directed=False)

    def split(labels: Indices) -> list[Indices]:
        order = labels.argsort(kind="stable").astype(np.int32)
        return np.split(order, np.bincount(labels, minlength=count).cumsum()[:-1])

    return list(zip(split(labels[:n]), split(labels[n:]), strict=True))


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
        if (cost := exact_cost(self.tree.problem, part)) < self.cost:
            self.cost, self._point[self._variables] = cost, part
            self.tree.lower_cutoff(cost)


def prove_by_blocks(board: Board, groups: list[Group]) -> Iterator[int]:
    """Give each unfinished block a slice in turn. The board's problem must accept only feasible points."""
    point, finished_cost = np.zeros(board.problem.n, np.int8), Fraction(0)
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
                finished_cost += Fraction(block.cost)
        blocks = unfinished
        if all(block.cost < math.inf for block in blocks):
            board.offer(point, "exact")
        board.raise_bound(finished_cost + sum(Fraction(min(block.cost, block.tree.bound)) for block in blocks))
    board.pool.close()
