"""The one budget of CPUs, and the warm processes that spend it.

There are `solves_per_cpu` places for each CPU, and as many again that only small requests may take. A solve starts
with an equal share of the CPUs as its threads: all of them if it is alone.
"""

import asyncio
import os
import time
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager, suppress
from typing import Any

from app import metrics, tasks
from app.errors import Busy, Unavailable
from app.processes.forks import ForkServer
from app.processes.process import Process
from app.processes.session import Session

WARM_PROCESSES = 2  # more are forked, and then kept, when a crowd comes
SHORT_SOLVE_SECONDS = 0.1  # a solve that has run this long is unlikely to end soon, so nobody waits for it
FORK_SECONDS = 2.0  # a fork takes milliseconds, unless the fork server itself has died
WIND_UP_SECONDS = 1.0  # from being cancelled to being killed


class Solvers:
    def __init__(self, forks: ForkServer, cpus: int, solves_per_cpu: int) -> None:
        self.cpus = cpus
        self._forks = forks
        self._common = cpus * solves_per_cpu  # the places below this number are open to all
        self._taken: dict[int, float] = {}  # since when
        self._freed = asyncio.Event()
        self._idle: list[Process] = []
        self._leased: set[Process] = set()
        self._chores: set[asyncio.Task[None]] = set()
        self._closing = False

    @property
    def share(self) -> int:
        """The threads of a solve that starts now, in a place that it has already taken."""
        return max(1, self.cpus // len(self._taken))

    @property
    def unused(self) -> int:
        """The CPUs that would be left if each solve had one."""
        return max(0, self.cpus - len(self._taken))

    async def start(self) -> None:
        await asyncio.gather(*(self._add_warm() for _ in range(WARM_PROCESSES)))

    @asynccontextmanager
    async def lease(self, small: bool, patience: Callable[[], float]) -> AsyncIterator[Process]:
        """A process, or `Busy`. A call that is still running at the end of the block is cancelled, then killed."""
        place = await self._take_place(small, patience)
        process = None
        try:
            self._idle = [idle for idle in self._idle if idle.alive]
            process = self._idle.pop() if self._idle else await self._fork_promptly()
            self._leased.add(process)
            yield process
        finally:
            if process and not process.idle.is_set():
                self._in_background(self._wind_up(place, process))
            else:
                self._release(place, process)

    @asynccontextmanager
    async def aside(self, niceness: int = 19) -> AsyncIterator[Process]:
        """A process for background work, killed at the end of the block. It gets the CPU time that solves leave."""
        process = await Process.fork(self._forks)
        try:
            await process.call(_yield_to_others, niceness)
            yield process
        finally:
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
        for process in [*self._idle, *self._leased]:
            process.kill()
        self._forks.close()

    async def _take_place(self, small: bool, patience: Callable[[], float]) -> int:
        """If none is free, wait only while the places turn over quickly, and for at most `patience()` seconds."""
        places = range(self._common * (2 if small else 1))[::-1]
        give_up = None
        while (place := next((place for place in places if place not in self._taken), None)) is None:
            stalled = max(self._taken[place] for place in places) + SHORT_SOLVE_SECONDS
            if stalled > time.monotonic():
                give_up = give_up or time.monotonic() + patience()
            if give_up is None or (wait := min(stalled, give_up) - time.monotonic()) <= 0:
                raise Busy("all CPUs are taken; try again shortly")
            with suppress(TimeoutError):
                await asyncio.wait_for(self._freed.wait(), wait)
        if self._closing:
            raise Unavailable("the server is shutting down")
        self._taken[place] = time.monotonic()
        metrics.SOLVES_RUNNING.set(len(self._taken))
        return place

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
        del self._taken[place]
        metrics.SOLVES_RUNNING.set(len(self._taken))
        self._freed.set()
        self._freed.clear()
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

    def _in_background(self, work: Coroutine[Any, Any, None]) -> None:
        chore = asyncio.create_task(work)
        self._chores.add(chore)
        chore.add_done_callback(self._chores.discard)


def _yield_to_others(_: Session, niceness: int) -> None:
    os.nice(niceness)
