"""The solves that wait for their controller step."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from app import metrics
from app.memory.scribe import BankId, Step
from app.submission import Submission
from model.fragment import Fragment


@dataclass(frozen=True, eq=False)
class Lesson:
    """Under load most lessons are shed, so the fragment is made only when it is needed."""

    bank_id: BankId
    submission: Submission
    make_fragment: Callable[[], Fragment]
    keyed_by: str | None
    instant: bool  # whether it was proved at once, and so is the least loss

    @cached_property
    def step(self) -> Step:
        return Step(self.make_fragment(), self.submission, self.keyed_by)


class Backlog:
    """A queue with a bound. Past that it sheds the oldest instant lesson, or if there is none the oldest."""

    def __init__(self, most: int, most_bytes: int) -> None:
        self._most, self._most_bytes = most, most_bytes
        self._waiting: list[Lesson] = []
        self._taken: list[Lesson] = []  # being applied
        self._bytes = 0  # of the waiting
        self._changed = asyncio.Event()
        self.filled = asyncio.Event()
        metrics.STEPS_QUEUED.set_function(lambda: len(self._waiting))

    def add(self, lesson: Lesson) -> None:
        self._waiting.append(lesson)
        self._bytes += len(lesson.submission.data)
        while len(self._waiting) > self._most or (self._bytes > self._most_bytes and len(self._waiting) > 1):
            shed = self._waiting.pop(next((k for k, waiting in enumerate(self._waiting) if waiting.instant), 0))
            self._bytes -= len(shed.submission.data)
            metrics.STEPS["shed"].inc()
        self.filled.set()

    def of(self, bank_id: BankId) -> list[Lesson]:
        """Those that are not yet known to be in the bank, oldest first."""
        return [lesson for lesson in (*self._taken, *self._waiting) if lesson.bank_id == bank_id]

    def take(self, most: int) -> list[Lesson]:
        """The oldest lesson, and the next few of its bank. They stay visible until `finish`."""
        self._taken = self.of(self._waiting[0].bank_id)[:most]
        taken = set(self._taken)
        self._waiting = [lesson for lesson in self._waiting if lesson not in taken]
        self._bytes -= sum(len(lesson.submission.data) for lesson in taken)
        if not self._waiting:
            self.filled.clear()
        return self._taken

    def finish(self) -> None:
        self._taken = []
        self._changed.set()
        self._changed.clear()

    async def flush(self, bank_id: BankId | None = None) -> None:
        """Wait until the lessons now here, of one bank or of all, are gone."""
        awaited = set(self.of(bank_id) if bank_id else (*self._taken, *self._waiting))
        while not awaited.isdisjoint((*self._taken, *self._waiting)):
            await self._changed.wait()
