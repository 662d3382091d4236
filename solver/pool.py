"""The checked solutions and the proved bound of one solve."""

import math
import threading
from dataclasses import dataclass
from typing import Literal

import numpy as np

from solver.check import is_feasible
from solver.options import Options
from solver.problem import Bits, Problem
from solver.stop import Stop

Source = Literal["network", "repair", "memory", "start", "search", "exact"]
Status = Literal["optimal", "feasible", "infeasible", "unknown"]


@dataclass(frozen=True, eq=False)
class Solution:
    x: Bits
    cost: float
    source: Source


@dataclass(frozen=True)
class Improvement:
    seconds: float
    cost: float
    source: Source


class Pool:
    """What a solve has found, in the request's own variables. Any thread may use it.

    An assignment enters only through `offer`, which checks it against the problem as it was sent.
    """

    def __init__(self, problem: Problem, options: Options, stop: Stop) -> None:
        self.problem = problem
        self.options = options
        self.solutions: list[Solution] = []  # best first, `min_distance` apart, at most `samples`
        self.trace: list[Improvement] = []
        self.bound = -math.inf  # no feasible point costs less; infinite when there is none
        self._stop = stop
        self._lock = threading.Lock()

    @property
    def best(self) -> Solution | None:
        return self.solutions[0] if self.solutions else None

    @property
    def cost(self) -> float:
        return self.solutions[0].cost if self.solutions else math.inf

    def offer(self, x: Bits, source: Source) -> bool:
        """Keep a copy of `x` if it is among the best, and say whether it is feasible."""
        if not is_feasible(self.problem, x):
            return False
        found = Solution(x.copy(), self.problem.cost(x), source)
        with self._lock:
            if found.cost < self.cost:
                self.trace.append(Improvement(self._stop.elapsed, found.cost, source))
            near = [s for s in self.solutions if np.count_nonzero(s.x != x) < self.options.min_distance]
            if all(found.cost < s.cost for s in near):
                kept = [s for s in self.solutions if s not in near]
                self.solutions = sorted([*kept, found], key=lambda s: s.cost)[: self.options.samples]
        return True

    def raise_bound(self, bound: float) -> None:
        """Record the proof that no feasible point is better than both the best one so far and `bound`."""
        with self._lock:
            self.bound = max(self.bound, min(bound, self.cost))

    @property
    def status(self) -> Status:
        if self.bound >= self.cost:
            return "optimal" if self.solutions else "infeasible"
        return "feasible" if self.solutions else "unknown"

    @property
    def gap(self) -> float | None:
        if not self.solutions or self.bound == -math.inf:
            return None
        return max(self.cost - self.bound, 0.0) / max(abs(self.problem.objective_of(self.cost)), 1e-9)

    @property
    def settled(self) -> bool:
        """Whether the request has all that it asked for."""
        gap = self.gap
        enough = gap is not None and gap <= self.options.gap and len(self.solutions) == self.options.samples
        return enough or self.status == "infeasible"
