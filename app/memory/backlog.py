"""The solves that wait for their controller step."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from operator import attrgetter

from app import metrics
from app.memory.scribe import BankId, Step
from app.submission import Submission
from model.fragment import Fragment

INSTANT = attrgetter("instant")
LATE_SECONDS = 1.0
FEW = 32  # so many are soon written, once the scribe gets its turn


@dataclass(eq=False)
class Lesson:
    """Under load most lessons are shed, so the fragment is made only when it is needed."""

    bank_id: BankId
    submission: Submission
    make_fragment: Callable[[], Fragment]
    keyed_by: str | None
    digest: str  # of the problem
    instant: bool  # whether it was proved at once, and so is the least loss
    learnt_at: float = field(default_factory=time.monotonic)

    @classmethod
    def of_search(cls, bank_id: BankId, submission: Submission, fragment: Fragment, keyed_by: str | None) -> "Lesson":
        return cls(bank_id, submission, lambda: fragment, keyed_by, fragment.signature.digest, instant=False)

    @cached_property
    def step(self) -> Step:
        return Step(self.make_fragment(), self.submission, self.keyed_by)


class Backlog:
    """A queue with a bound. Past that it sheds the oldest instant lesson, or if there is none the oldest.

    While it is long, instant lessons that are late are shed too, so that they do not keep the others from the disk.
    """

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
            self._shed(self._oldest_instant() or self._waiting[0])
        late = lesson.learnt_at - LATE_SECONDS
        while len(self._waiting) > FEW and (oldest := self._oldest_instant()) and oldest.learnt_at < late:
            self._shed(oldest)
        self.filled.set()

    def _oldest_instant(self) -> Lesson | None:
        return next(filter(INSTANT, self._waiting), None)

    def _shed(self, lesson: Lesson) -> None:
        self._waiting.remove(lesson)
        self._bytes -= len(lesson.submission.data)
        metrics.STEPS["shed"].inc()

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
