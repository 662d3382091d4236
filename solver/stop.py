"""When a solve must end."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field

WORK_A_SECOND = 1e9  # roughly, on one core
IMPROVING_SECONDS = 0.05  # the least that `answered_limit` leaves for improving a first answer


@dataclass
class Stop:
    """A deadline, a limit on counted work, and a way to be called off.

    Times are on `time.monotonic`, which all processes of a machine share. A unit of work is about one visit to one
    matrix entry.
    """

    time_limit: float
    started: float = field(default_factory=time.monotonic)
    work_limit: float = math.inf
    cancelled: Callable[[], bool] = lambda: False
    answered_limit: float = math.inf  # takes the place of a later `time_limit` once there is an answer
    work: int = 0

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self.started

    @property
    def remaining(self) -> float:
        return self.time_limit - self.elapsed

    @property
    def progress(self) -> float:
        """The share of the solve that is over. Under a work limit the clock plays no part, so that runs repeat."""
        return self.share_of(self.work) if self.counted else self.elapsed / self.time_limit

    @property
    def counted(self) -> bool:
        return self.work_limit < math.inf

    def share_of(self, work: float) -> float:
        """The progress that this much work stands for."""
        return work / (self.work_limit if self.counted else self.time_limit * WORK_A_SECOND)

    def affords(self, work: float) -> bool:
        """Whether this much work would end before the deadline. Under a work limit, anything may begin."""
        return self.counted or work < self.remaining * WORK_A_SECOND

    def note_answer(self) -> None:
        self.time_limit = min(self.time_limit, max(self.answered_limit, self.elapsed + IMPROVING_SECONDS))

    def spend(self, work: int) -> None:
        self.work += work

    def __call__(self) -> bool:
        return self.remaining <= 0 or self.work >= self.work_limit or self.cancelled()
