"""Handing the backlog to the scribe, in a process of its own, so that no reply waits for a network or a commit."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress

from app import metrics
from app.errors import Refusal, Unavailable
from app.logs import log
from app.memory import scribe
from app.memory.backlog import Backlog, Lesson
from app.memory.scribe import BankId
from app.processes.process import Process
from app.processes.solvers import Solvers
from app.settings import Settings
from solver.problem import BadInput

GATHER_SECONDS = 0.02  # a stream of requests then shares its commits
STEPS_A_COMMIT = 32
EXPIRE_EVERY_SECONDS = 60
RESTART_SECONDS = 0.5


class Writer:
    def __init__(
        self, settings: Settings, solvers: Solvers, backlog: Backlog, written: Callable[[BankId, int], Awaitable[None]]
    ) -> None:
        """`written` is told the bank of each commit, and its new version."""
        self._settings = settings
        self._solvers = solvers
        self._backlog = backlog
        self._written = written
        self.started = asyncio.Event()

    async def run(self) -> None:
        """Until cancelled. A scribe that dies is replaced."""
        while True:
            try:
                async with self._solvers.aside() as process:
                    await self._keep_busy(process)
            except Exception:
                log.exception("the memory's writer failed, and starts again")
                self._backlog.finish()
            await asyncio.sleep(RESTART_SECONDS)

    async def _keep_busy(self, process: Process) -> None:
        while process.alive:
            more = False
            with suppress(Unavailable):
                more = await process.call(scribe.expire, self._settings)
            self.started.set()
            until = time.monotonic() + (1 if more else EXPIRE_EVERY_SECONDS)
            while process.alive and (left := until - time.monotonic()) > 0:
                if self._backlog.filled.is_set():
                    await self._apply(process, self._backlog.take(STEPS_A_COMMIT))
                else:
                    with suppress(TimeoutError):
                        await asyncio.wait_for(self._backlog.filled.wait(), left)
                    await asyncio.sleep(GATHER_SECONDS)

    async def _apply(self, process: Process, lessons: list[Lesson]) -> None:
        """A commit that fails may have happened all the same, so it is not tried again: no step is applied twice."""
        version = None
        with suppress(Refusal, BadInput):
            steps = []
            for lesson in lessons:
                steps.append(lesson.step)
                await asyncio.sleep(0)  # making a fragment may take a millisecond
            version = await process.call(scribe.apply, self._settings, lessons[0].bank_id, steps)
        metrics.STEPS["applied" if version else "dropped"].inc(len(lessons))
        if version:
            await self._written(lessons[0].bank_id, version)
        self._backlog.finish()
