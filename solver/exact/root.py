"""The LP of a whole scope: its bound, the cuts that raise it, and the variables that it fixes."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from solver.exact.branching import INTEGRAL
from solver.exact.cuts import Separator
from solver.exact.domain import bound_and_fix, fix_all, propagate, undo
from solver.exact.lp import inherit, new_lp, solve
from solver.exact.revised import carry_over
from solver.exact.scope import Scope
from solver.exact.simplex import PAUSED, SOLVED
from solver.exact.space import CALL, SLICE, Space
from solver.pool import Exact
from solver.presolve.integers import FREE, NO_BOUND
from solver.problem import Bits, Floats, Problem
from solver.stop import Stop

MOST_ROUNDS = 60
PATIENCE = 8  # times the work of the first LP, for all those after cuts
REBUILDING = 100  # the most work of changing the rows, for each non-zero
IDLE_ROUNDS = 2  # after which a slack cut is dropped
TAILING = 0.02  # cutting ends when three rounds close less than this share of the gap
WORTHWHILE = 0.05  # the share of the gap that cuts must close for each time that they double the matrix, and once more
LIKELY_GAP = 0.05  # of the bound: about the most that an optimum is expected to lie above it


class Root:
    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.least = -NO_BOUND  # proved, in the steps of the grid
        self.solved = False  # the LP, to its optimum
        self._objective, self._work = -math.inf, 0  # of the LP
        self._build(scope.problem, np.full(scope.problem.n, FREE, np.int8))

    @property
    def gap(self) -> int:
        """The number of integer costs that a wanted point may have, once the scope's latest cutoff is taken in."""
        self.space.lower_cutoff(self.scope.cutoff)
        return max(int(self.space.tally["limit"]) + 1 - self.least, 0)

    @property
    def likely_gap(self) -> float:
        """That to the optimum, which the incumbent may lie far above."""
        size = max(abs(self.least), np.abs(self.space.domain.columns.lines["cost"]).max(initial=0))
        return min(self.gap, max(LIKELY_GAP * float(size), 1.0))

    @property
    def fixed_share(self) -> float:
        return int(self.space.tally["fixed"]) / max(self.scope.problem.n, 1)

    def price(self, prices: Floats) -> None:
        """Take the bound of prices from elsewhere, in the problem's own units, and fix what they allow."""
        grid, rows = self.space.grid, self.space.domain.rows.lines
        self._lp.prices[:] = prices * (grid.scale / grid.step) / rows["scale"]
        self._bound()

    def solve(self) -> Iterator[int]:
        """Solve the LP and fix variables by its prices, until that fixes no more."""
        space, fixed = self.space, -1
        while self._propagate() and fixed < space.tally["fixed"]:
            fixed, outcome = space.tally["fixed"], PAUSED
            inherit(self._lp, space.domain, 0, 0)
            while outcome == PAUSED:
                space.lower_cutoff(self.scope.cutoff)
                before = space.work
                outcome, self._objective = solve(self._lp, space.domain, 0, before + SLICE, NO_BOUND)
                self._work += space.work - before
                yield space.work - before + CALL
            self.solved, values = outcome == SOLVED, self._values()
            x = np.where(values == FREE, self._lp.x, values)
            if (np.minimum(x, 1 - x) < INTEGRAL).all():
                self.scope.offer((x > 0.5).view(np.int8))
            self._bound()
        self.scope.raise_bound(space.grid.bound(self.least) if self.gap else math.inf)

    def cut(self, stop: Stop) -> Iterator[int]:
        """Add rounds of cuts until they tail off. In the end keep the tight ones, or none if they did little."""
        plain, prices, objectives = self.space.problem, self._lp.prices.copy(), [self._objective]
        separator, idle = Separator(plain.n, plain.m), np.zeros(0, np.int64)
        patience = PATIENCE * self._work + 100 * SLICE
        while self.solved and self.gap and self._work < patience and len(objectives) <= MOST_ROUNDS:
            if len(objectives) > 3 and objectives[-1] - objectives[-4] < TAILING * self.likely_gap:
                break
            cuts, upper = yield from separator.separate(self.space, self._lp, 1000 + plain.A.nnz // 2)
            if not (len(upper) and stop.affords(REBUILDING * plain.A.nnz)):
                break
            idle = (idle + 1) * self._slack[plain.m :]
            self._change_rows(np.r_[np.ones(plain.m, np.bool_), idle <= IDLE_ROUNDS], cuts, upper)
            idle = np.r_[idle[idle <= IDLE_ROUNDS], np.zeros(len(upper), np.int64)]
            yield 10 * CALL + REBUILDING * plain.A.nnz // 5
            yield from self.solve()
            objectives.append(self._objective)
        if len(idle) and self.gap and stop.affords(REBUILDING * plain.A.nnz):
            self._change_rows(np.r_[np.ones(plain.m, np.bool_), ~self._slack[plain.m :]], plain.A[:0], np.zeros(0))
            gain, growth = objectives[-1] - objectives[0], self.space.problem.A.nnz / plain.A.nnz
            if not self.solved or gain < WORTHWHILE * growth * (self.likely_gap + gain):
                self._build(plain, self._values())
                self._lp.prices[:], self.solved = prices, True

    def narrowed(self, stop: Stop, target: Exact = math.inf) -> Scope:
        """What is left of the scope by the last prices, when only points cheaper here than `target` are wanted."""
        space, possible = self.space, self._propagate()
        limit, fixed = space.tally["limit"], int(space.tally["fixed"])
        space.tally["limit"] = min(limit, space.grid.limit(target))
        least = bound_and_fix(space.domain, self._lp.prices, np.empty(space.problem.n))
        values = self._values() if possible and least <= space.tally["limit"] else None
        undo(space.domain, fixed)
        space.tally["limit"] = limit
        scope = self.scope if target == math.inf else replace(self.scope, target=target + self.scope.offset)
        return scope.narrowed(space.problem, values, stop)

    @property
    def _slack(self) -> NDArray[np.bool_]:
        return np.asarray(self._lp.bases.members["way"][0, self.scope.problem.n :] == 0)

    def _values(self) -> Bits:
        return self.space.domain.columns.lines["value"].copy()

    def _propagate(self) -> bool:
        until = self.space.work + SLICE + 10 * self.space.problem.A.nnz  # the LP does without the end of a long chain
        if not (self.gap and propagate(self.space.domain, until)):
            self.least = NO_BOUND
        return self.gap > 0

    def _bound(self) -> None:
        self.space.lower_cutoff(self.scope.cutoff)
        self.least = max(self.least, bound_and_fix(self.space.domain, self._lp.prices, np.empty(self.scope.problem.n)))

    def _build(self, problem: Problem, values: Bits) -> None:
        self.space = Space(problem, self.scope.cutoff)
        self._lp = new_lp(self.space.domain, 1, revised=True)
        fix_all(self.space.domain, values)

    def _change_rows(self, kept: NDArray[np.bool_], cuts: csr_array, upper: Floats) -> None:
        """Keep the basis through dropping slack rows and adding cuts."""
        old, problem, rows = self._lp, self.space.problem, np.flatnonzero(kept).astype(np.int32)
        A = vstack([problem.A[rows], cuts], format="csr")
        lower, upper = np.r_[problem.lower[rows], np.full(len(upper), -np.inf)], np.r_[problem.upper[rows], upper]
        self._build(replace(problem, A=A, lower=lower, upper=upper), self._values())
        carry_over(old.bases, self._lp.bases, rows, cuts @ old.bases.members["value"][0, : problem.n])
        self._lp.prices[: len(rows)] = old.prices[rows]
