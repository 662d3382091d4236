"""The checked solutions and the proved bound of one solve."""

import math
import threading
from bisect import bisect_left, bisect_right, insort
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from operator import attrgetter
from typing import Literal, NamedTuple

import numpy as np

from solver.check import ROUNDING, is_feasible
from solver.options import Options
from solver.problem import Bits, Problem
from solver.stop import Stop

Source = Literal["network", "repair", "memory", "start", "search", "exact"]
Status = Literal["optimal", "feasible", "infeasible", "unknown"]
Exact = Fraction | float  # a float stands for its exact value, and may be infinite

BY_COST = attrgetter("exact")
BOUND_SPACING = 1.1  # two bounds are kept each time that the clock grows by this factor: under 500 in a day


def exact_cost(problem: Problem, x: Bits) -> Exact:
    """`problem.cost(x)` to twice the precision of a float, which holds any sum of integer costs."""
    terms = problem.costs.compress(x).tolist()
    cost = math.fsum(terms)
    rest = math.fsum([*terms, -cost])
    return Fraction(cost) + Fraction(rest) if rest else cost


def cost_rounding(problem: Problem) -> float:
    """The most by which a point may cost less and yet not count as better: 0 if the costs are integers."""
    return ROUNDING * float(np.abs(problem.c).sum()) if (problem.c % 1).any() else 0.0


@dataclass(eq=False)
class Solution:
    x: Bits
    exact: Exact
    source: Source

    @property
    def cost(self) -> float:
        return float(self.exact)

    @cached_property
    def bits(self) -> int:
        """`x` as one number, for quick distances."""
        return int.from_bytes(np.packbits(self.x).tobytes())


class Improvement(NamedTuple):
    seconds: float
    cost: float
    source: Source


class Pool:
    """What a solve has found, in the request's own variables. Any thread may use it.

    An assignment enters only through `offer` or `close`, which check it against the problem as it was sent.
    """

    def __init__(self, problem: Problem, options: Options, stop: Stop) -> None:
        self.problem = problem
        self.options = options
        self.solutions: list[Solution] = []  # best first, `min_distance` apart, at most `samples`
        self.trace: list[Improvement] = []
        self.bounds: list[tuple[float, float]] = []  # the seconds, and the bound from then on
        self.finds = Counter[int]()  # how many steps of the trace each thread has made
        self._bound: Exact = -math.inf
        self._closed = False
        self._stop = stop
        self._lock = threading.Lock()

    @property
    def best(self) -> Solution | None:
        return self.solutions[0] if self.solutions else None

    @property
    def cost(self) -> float:
        return float(self.cost_of_rank(0))

    def cost_of_rank(self, rank: int) -> Exact:
        """The exact cost of the solution that `rank` others come before; infinite if there are not so many."""
        solutions = self.solutions
        return solutions[rank].exact if rank < len(solutions) else math.inf

    def offer(self, x: Bits, source: Source) -> bool:
        """Keep a copy of `x` if it is among the best, and say whether it is feasible."""
        if not is_feasible(self.problem, x):
            return False
        found, distance = Solution(x.copy(), exact_cost(self.problem, x), source), self.options.min_distance
        with self._lock:
            if self._closed or found.exact >= self.cost_of_rank(self.options.samples - 1):
                return True
            if found.exact < self.cost_of_rank(0):
                self.trace.append(Improvement(self._stop.elapsed, found.cost, source))
                self.finds[threading.get_ident()] += 1
                self._stop.note_answer()
            kept = rivals = self.solutions
            if distance == 1:  # only `x` itself is too near, and that has its cost
                rivals = kept[
                    bisect_left(kept, found.exact, key=BY_COST) : bisect_right(kept, found.exact, key=BY_COST)
                ]
            near = {s for s in rivals if (s.bits ^ found.bits).bit_count() < distance}
            if all(found.exact < s.exact for s in near):
                kept = [s for s in kept if s not in near] if near else kept.copy()
                insort(kept, found, key=BY_COST)
                self.solutions = kept[: self.options.samples]
        return True

    def close(self, points: Sequence[Bits] | None = None) -> None:
        """Record the proof that `points`, or else the present solutions, are all that the request can be given."""
        with self._lock:
            if points is not None:
                problem, known = self.problem, {s.bits: s for s in self.solutions}
                proved = [Solution(x, exact_cost(problem, x), "exact") for x in points if is_feasible(problem, x)]
                self.solutions = sorted((known.get(s.bits, s) for s in proved), key=BY_COST)
            self._closed = True
            self._bound = math.inf
            self._record_bound()

    def raise_bound(self, bound: Exact) -> None:
        """Record the proof that no feasible point is better than both the best one so far and `bound`."""
        with self._lock:
            if (bound := min(bound, self.cost_of_rank(0))) > self._bound:
                self._bound = bound
                self._record_bound()

    def _record_bound(self) -> None:
        """Make a new list, so that a copy of the pool keeps its own."""
        kept, now, bound = self.bounds, self._stop.elapsed, self.bound
        if math.isfinite(bound) and not (kept and kept[-1][1] == bound):
            crowded = len(kept) > 1 and now < BOUND_SPACING * kept[-2][0]
            self.bounds = [*(kept[:-1] if crowded else kept), (now, bound)]

    @property
    def _proved(self) -> bool:
        """Below 2**53 a float holds any integer, and rounds any other cost by less than a proof may overlook."""
        bound, exact = self._bound, self.cost_of_rank(0)
        return bound >= exact or (bound >= float(exact) and abs(float(exact)) < 2**53)

    @property
    def bound(self) -> float:
        """No feasible point costs less; infinite when there is none."""
        if self._proved:
            return self.cost
        nearest = float(self._bound)
        return nearest if nearest <= self._bound else math.nextafter(nearest, -math.inf)

    @property
    def status(self) -> Status:
        if self._proved:
            return "optimal" if self.solutions else "infeasible"
        return "feasible" if self.solutions else "unknown"

    @property
    def gap(self) -> float | None:
        if not self.solutions or self._bound == -math.inf:
            return None
        return max(self.cost - self.bound, 0.0) / max(abs(self.problem.objective_of(self.cost)), 1e-9)

    @property
    def settled(self) -> bool:
        """Whether the request has all that it asked for: with several samples and no `gap`, the best there are."""
        wanted = self.options
        if self._closed or (self._proved and (wanted.samples == 1 or not self.solutions)):
            return True
        gap = self.gap if wanted.gap > 0 and len(self.solutions) == wanted.samples else None
        return gap is not None and gap <= wanted.gap
