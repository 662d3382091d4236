"""The warm processes that solve requests, and those for background work."""

import asyncio
import os
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager, suppress
from typing import Any

from app import metrics, tasks
from app.errors import Unavailable
from app.processes.forks import ForkServer
from app.processes.places import Places, Size
from app.processes.process import Process
from app.processes.session import Session

WARM_PROCESSES = 2  # more are forked when a crowd comes
RETIRE_SECONDS = 5.0  # and are ended once no crowd has needed them for this long
FORK_SECONDS = 2.0  # a fork takes milliseconds, unless the fork server itself has died
READ_SECONDS = 1.0  # how long a request that is only to be read waits for a place
NICENESS = 5  # added to that of the solves: below them, but enough to keep up while they fill the CPUs
WIND_UP_SECONDS = 1.0  # from being cancelled to being killed


class Solvers:
    def __init__(self, forks: ForkServer, cpus: int, solves_per_cpu: int) -> None:
        self.cpus = cpus
        self.places = Places(cpus, solves_per_cpu)
        self._forks = forks
        self._idle: list[Process] = []
        self._leased: set[Process] = set()
        self._spares: dict[int, Process] = {}  # for background work, by niceness
        self._crowd = 0  # the most that have been leased at once of late
        self._chores: set[asyncio.Task[None]] = set()
        self._closing = False

    async def start(self) -> None:
        await asyncio.gather(*(self._add_warm() for _ in range(WARM_PROCESSES)))
        self._in_background(self._retire())

    @asynccontextmanager
    async def lease(self, size: Size, patience: Callable[[], float] = lambda: READ_SECONDS) -> AsyncIterator[Process]:
        """A process, or `Busy`. A call that is still running at the end of the block is cancelled, then killed."""
        place = await self.places.take(size, patience)
        process = None
        try:
            if self._closing:
                raise Unavailable("the server is shutting down")
            self._idle = [idle for idle in self._idle if idle.alive]
            process = self._idle.pop() if self._idle else await self._fork_promptly()
            self._leased.add(process)
            self._crowd = max(self._crowd, len(self._leased))
            yield process
        finally:
            if process and not process.idle.is_set():
                self._in_background(self._wind_up(place, process))
            else:
                self._release(place, process)

    @asynccontextmanager
    async def aside(self, niceness: int = NICENESS, reuse: bool = False) -> AsyncIterator[Process]:
        """A process for background work, at a lower priority than the solves.

        It is killed at the end of the block. With `reuse`, one whose block ended well is kept, warm, for the next.
        """
        spare = self._spares.pop(niceness, None) if reuse else None
        process = spare if spare and spare.alive else await Process.fork(self._forks)
        try:
            if process is not spare:
                await process.call(_yield_to_others, niceness)
            yield process
            if reuse:
                process.progress = None  # which the next block, perhaps of another tenant, must never see
                self._spares.setdefault(niceness, process)
        finally:
            if process not in self._spares.values():
                process.kill()

    def hurry(self) -> None:
        """Start nothing more, and have each running solve reply with its best so far."""
        self._closing = True
        for process in self._leased:
            process.cancel()

    def close(self) -> None:
        self._closing = True
        for chore in self._chores:
            chore.cancel()
        for process in [*self._idle, *self._leased, *self._spares.values()]:
            process.kill()
        self._forks.close()

    async def _fork_promptly(self) -> Process:
        try:
            return await asyncio.wait_for(Process.fork(self._forks), FORK_SECONDS)
        except TimeoutError:
            raise Unavailable("the solver processes are starting again; try again shortly") from None

    async def _wind_up(self, place: int, process: Process) -> None:
        process.cancel()
        try:
            await asyncio.wait_for(process.idle.wait(), WIND_UP_SECONDS)
        except TimeoutError:
            process.kill()
            metrics.PROCESSES_LOST.inc()
        self._release(place, process)

    def _release(self, place: int, process: Process | None) -> None:
        self.places.give_back(place)
        if process:
            self._leased.remove(process)
            if process.alive:
                self._idle.append(process)
            elif len(self._idle) < WARM_PROCESSES and not self._closing:
                self._in_background(self._replace())

    async def _add_warm(self) -> None:
        process = await Process.fork(self._forks)
        await process.call(tasks.warm_up)
        self._idle.insert(0, process)

    async def _replace(self) -> None:
        with suppress(Unavailable):  # the next lease tries again
            await self._add_warm()

    async def _retire(self) -> None:
        while True:
            self._crowd = len(self._leased)
            await asyncio.sleep(RETIRE_SECONDS)
            while len(self._idle) > max(WARM_PROCESSES, self._crowd):
                self._idle.pop(0).kill()

    def _in_background(self, work: Coroutine[Any, Any, None]) -> None:
        chore = asyncio.create_task(work)
        self._chores.add(chore)
        chore.add_done_callback(self._chores.discard)


def _yield_to_others(_: Session, niceness: int) -> None:
    os.nice(niceness)
