"""Sharing threads among searchers."""

import math
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from solver.pool import Pool
from solver.searcher import Searcher
from solver.stop import WORK_A_SECOND, Stop

SLICE = 1_500_000  # work between looks at the deadline
FRESH = 0.02  # the share of the work so far after which idle arms are weighed again


@dataclass(eq=False)
class Arm:
    """A searcher, and what it has cost and earned. Time goes to each in proportion to its `share`."""

    name: str
    searcher: Searcher
    share: Callable[["Arm"], float]
    next_slice: float = 0.0  # the work expected; at first, that of setting up
    last_slice: float = SLICE
    weight: float = 0.0  # the latest share
    spent: float = 0.0
    wins: int = 0  # slices in which it improved the incumbent
    spent_at_win: float = 0.0
    due: float = 0.0  # what it has spent, each slice divided by its share then
    busy: bool = False
    unweighed: bool = True  # since its last slice


class Schedule:
    """Weighted fair queueing. Under a work limit it reads no clock, so that a run repeats."""

    def __init__(self, arms: list[Arm], pool: Pool, stop: Stop) -> None:
        self._arms, self._pool, self._stop = arms, pool, stop
        self._now = self._fresh_until = 0.0
        self._failed = False
        self.wins: list[tuple[str, float]] = [("", pool.cost)]  # who improved the incumbent, and to what cost
        self.settled_by: str | None = None
        self._lock = threading.Lock()

    def run(self, threads: int) -> None:
        try:
            with ThreadPoolExecutor(max(threads - 1, 1)) as executor:
                others = [executor.submit(self._work) for _ in range(threads - 1)]
                self._work()
            for other in others:
                other.result()
        finally:
            for arm in self._arms:
                arm.searcher.close()

    def _work(self) -> None:
        try:
            while not (self._failed or self._pool.settled or self._stop()):
                if arm := self._take():
                    self._step(arm)
                elif any(arm.busy for arm in self._arms):
                    time.sleep(SLICE / WORK_A_SECOND)
                else:
                    return
        except BaseException:
            self._failed = True
            raise

    def _take(self) -> Arm | None:
        """The arm whose next slice would be paid off soonest, among those that could end it by the deadline."""
        chosen, soonest = None, math.inf
        room = math.inf if self._stop.counted else max(self._stop.remaining * WORK_A_SECOND, 5 * SLICE)
        with self._lock:
            stale = self._stop.work >= self._fresh_until
            if stale:
                self._fresh_until = (1 + FRESH) * self._stop.work
            for arm in self._arms:
                if arm.busy or arm.searcher.finished or arm.next_slice > room:
                    continue
                if stale or arm.weight <= 0 or arm.unweighed:
                    arm.weight, arm.unweighed = arm.share(arm), False
                if arm.weight <= 0:
                    arm.due = max(arm.due, self._now)
                elif arm.due + arm.next_slice / arm.weight < soonest:
                    chosen, soonest = arm, arm.due + arm.next_slice / arm.weight
            if chosen:
                chosen.busy = True
                self._now = max(self._now, chosen.due)
                chosen.due = max(chosen.due, self._now - (SLICE + chosen.next_slice) / chosen.weight)
        return chosen

    def _step(self, arm: Arm) -> None:
        finds, began = self._pool.finds[threading.get_ident()], time.monotonic()
        work = max(arm.searcher.step(SLICE), 1000)
        with self._lock:
            self._stop.spend(work)
            spent = work if self._stop.counted else (time.monotonic() - began) * WORK_A_SECOND
            arm.next_slice = min(spent, arm.last_slice)  # a long one now and then sets something up
            arm.last_slice = spent
            arm.spent += spent
            arm.due += spent / arm.weight
            if self._pool.finds[threading.get_ident()] > finds:
                arm.wins, arm.spent_at_win = arm.wins + 1, arm.spent
                self.wins.append((arm.name, self._pool.cost))
            if self.settled_by is None and self._pool.settled:
                self.settled_by = arm.name
            arm.busy, arm.unweighed = False, True
