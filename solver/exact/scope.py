"""What is left of a board's problem for a proof to look at."""

import math
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from solver.exact.space import CALL, SLICE
from solver.exact.tree import Tree
from solver.options import Options
from solver.pool import Exact
from solver.presolve import presolve
from solver.presolve.groundwork import Groundwork
from solver.presolve.reduced import Board
from solver.problem import Bits, Indices, Problem, overlaid
from solver.stop import Stop

NO_POINT = Problem.build([], (1, 0), lower=1)


@dataclass(frozen=True, eq=False)
class Scope:
    """If any point of the board is cheaper than both the incumbent and `target`, then a best one is a point here."""

    board: Board
    problem: Problem
    kept: Indices  # for each variable here, the board's
    fixed: Bits  # right for all the board's variables that are not kept
    offset: Fraction = Fraction(0)  # their cost
    target: Exact = math.inf  # in the board's costs

    @classmethod
    def whole(cls, board: Board) -> "Scope":
        return cls(board, board.problem, np.arange(board.problem.n, dtype=np.int32), np.zeros(board.problem.n, np.int8))

    @property
    def cutoff(self) -> Exact:
        cutoff = min(self.board.cost_of_rank(0), self.target)
        return cutoff if cutoff == math.inf else Fraction(cutoff) - self.offset

    def offer(self, y: Bits) -> None:
        self.board.offer(overlaid(self.fixed, self.kept, y), "exact")

    def raise_bound(self, bound: Exact) -> None:
        """Record the proof that no point here is cheaper than both the cutoff and `bound`."""
        reached = bound if bound == math.inf else Fraction(bound) + self.offset
        if self.target < self.board.cost_of_rank(0):  # a search may overlook a rounding error, and so may the board
            reached = min(reached, Fraction(self.target) - self.board.rounding)
        self.board.raise_bound(reached)

    def advance(self, tree: Tree) -> int:
        """Give a slice to a tree of this problem, and return the work done."""
        before = tree.work
        tree.lower_cutoff(self.cutoff)
        if (point := tree.improve(SLICE)) is not None:
            self.offer(point)
        self.raise_bound(tree.bound)
        return tree.work - before + CALL

    def narrowed(self, problem: Problem, values: Bits | None, stop: Stop) -> "Scope":
        """Presolve this problem, or one with more rows, under `values`; None stands for no point at all."""
        reduced = None if values is None else presolve(problem, Options(), stop, Groundwork.of(problem, stop, values))
        if reduced is None or reduced.infeasible:
            return replace(self, problem=NO_POINT, kept=self.kept[:0])
        fixed, offset = overlaid(self.fixed, self.kept, reduced.fixed), self.offset + reduced.offset
        return replace(self, problem=reduced.problem, kept=self.kept[reduced.kept], fixed=fixed, offset=offset)
