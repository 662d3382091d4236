"""Sharing threads among searchers."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from solver.pool import Pool
from solver.searcher import Searcher
from solver.stop import WORK_A_SECOND, Stop

SLICE = 1_000_000  # work between looks at the deadline


@dataclass(eq=False)
class Arm:
    """A searcher, and what it has cost and earned. Time goes to each in proportion to its `share`."""

    name: str
    searcher: Searcher
    share: Callable[["Arm"], float]
    spent: float = 0.0  # work
    wins: int = 0  # slices in which the incumbent improved
    spent_at_win: float = 0.0
    due: float = 0.0  # the arm that is due soonest runs next
    busy: bool = False


class Schedule:
    """Stride scheduling. Under a work limit it reads no clock, so that a run repeats."""

    def __init__(self, arms: list[Arm], pool: Pool, stop: Stop) -> None:
        self._arms, self._pool, self._stop = arms, pool, stop
        self._now = 0.0
        self._failed = False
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
        with self._lock:
            idle = sorted((arm for arm in self._arms if not arm.busy), key=lambda arm: arm.due)
            for arm in idle:
                if not arm.searcher.finished and arm.share(arm) > 0:
                    arm.busy = True
                    self._now = arm.due = max(arm.due, self._now)
                    return arm
            return None

    def _step(self, arm: Arm) -> None:
        share, cost, began = max(arm.share(arm), 1e-3), self._pool.cost, time.monotonic()
        work = max(arm.searcher.step(SLICE), 1000)
        with self._lock:
            self._stop.spend(work)
            spent = work if self._stop.counted else (time.monotonic() - began) * WORK_A_SECOND
            arm.spent += spent
            arm.due += spent / share
            if self._pool.cost < cost:
                arm.wins, arm.spent_at_win = arm.wins + 1, arm.spent
            arm.busy = False
