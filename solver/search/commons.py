"""What the searchers of one solve share: the beliefs that guide them, and the best points so far."""

import math
import threading

import numpy as np

from solver.check import is_feasible
from solver.guide import Guide, Hints
from solver.pool import Solution, Source
from solver.presolve.reduced import Board
from solver.problem import Bits, Floats, Problem
from solver.search.belief import Belief
from solver.search.crossover import crossover
from solver.search.prices import by_prices, fitting
from solver.search.rivals import Rivals
from solver.stop import Stop

ELITE = 8
ROUGH = 2e-2  # the error from which the relaxation is a useful guide


class Commons:
    def __init__(self, board: Board, stop: Stop) -> None:
        self.board, self.stop = board, stop
        self.problem: Problem = board.problem
        # The work of reading the whole problem once.
        self.pass_work: int = self.problem.A.nnz + 6 * (self.problem.n + self.problem.m) + 10_000
        self.relaxed: Belief | None = None
        self.relaxed_error = math.inf
        self.proposed: Belief | None = None
        self.remembered: Belief | None = None  # by the prices of earlier solves
        self.habits: Floats | None = None
        self.origin: Bits | None = None  # a start that is not feasible, but may be nearer to the best points than any
        self.rivals = Rivals()  # among the results of runs
        self.elite: list[tuple[float, Bits]] = []  # distinct and checked, cheapest first
        self.confirmations = 0  # independent runs that ended at the cost of the best point
        self.improved_at = 0  # the work done when the best point came
        self._adopted: Solution | None = None
        self._lock = threading.Lock()

    @property
    def belief(self) -> Belief:
        belief = self.relaxed if self.relaxed_error < ROUGH else self.proposed or self.remembered or self.relaxed
        if belief is None:
            c = self.problem.c
            return Belief(Guide(-c / (np.abs(c).max(initial=0) or 1.0), np.zeros(self.problem.m)), len(c), len(c))
        return belief

    @property
    def learnt_belief(self) -> Belief | None:
        """The network's scores, which rank the variables better, with the relaxation's prices once it has any."""
        return self.proposed and self.belief.with_scores(self.proposed.guide.scores)

    @property
    def familiar(self) -> bool:
        """Whether like problems have been solved before."""
        return self.habits is not None

    @property
    def informed(self) -> bool:
        """Whether the belief is good enough, or time short enough, to begin runs of any length."""
        return self.proposed is not None or self.relaxed_error < ROUGH or self.waited > 1

    @property
    def waited(self) -> float:
        """Passes 1 when a quarter of the solve is over, or more work than a relaxation that converges would need."""
        return max(4 * self.stop.progress, self.stop.work / (1e9 + 3000 * self.pass_work))

    @property
    def incumbent(self) -> Bits | None:
        """The best point of this problem. The pool's may be better still, if presolve has cut that one off."""
        return self.elite[0][1] if self.elite else None

    @property
    def cost(self) -> float:
        return self.elite[0][0] if self.elite else math.inf

    def take(self, hints: Hints) -> None:
        """Offer the starts while there is time, and cross those that hold."""
        refused = [x for x in hints.starts if not (self.elite and self.stop()) and not self.offer(x)]
        if len(self.elite) > 1 and not self.stop():
            self.recombine(self.elite[0][1])
        self.origin = next((x for x in refused if self.problem.cost(x) < self.cost), None)
        self.habits = hints.habits
        if (prices := fitting(self.problem, hints.lessons.prices)) is not None and self.problem.m:
            self.remembered = by_prices(self.problem, prices, max((int(x.sum()) for x in hints.starts), default=0))

    def offer(self, x: Bits, source: Source = "search") -> bool:
        """Pass `x` to the pool, keep it if it is among the best, and say whether it is feasible."""
        if not self.board.offer(x, source):
            return False
        self._keep(x)
        return True

    def adopt(self) -> None:
        """Take in the pool's best point, if a prover has found a better one than the elite's."""
        best = self.board.pool.best
        if best is not None and best is not self._adopted:
            self._adopted, x = best, self.board.reduced.project(best.x)
            if self.problem.cost(x) < self.cost and is_feasible(self.problem, x):
                self._keep(x)

    def _keep(self, x: Bits) -> None:
        cost = self.problem.cost(x)
        with self._lock:
            if cost < self.cost:
                self.confirmations, self.improved_at = 0, self.stop.work
            if not any(cost == other and np.array_equal(x, y) for other, y in self.elite):
                self.elite = sorted([*self.elite, (cost, x.copy())], key=lambda member: member[0])[:ELITE]

    def recombine(self, x: Bits) -> int:
        """Cross the feasible point `x` with each of the elite, and return the work done."""
        mates, child = self.elite, x
        with self._lock:
            self.rivals.add(x, self.problem.cost(x))
        for _, mate in mates:
            child = crossover(self.problem, mate, child)
        if self.problem.cost(child) < self.cost:
            self.offer(child)
        return len(mates) * (self.problem.n + self.problem.m)
