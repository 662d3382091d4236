"""What the two kinds of job have in common."""

import asyncio
import time
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, TypeVar

from app.errors import Unavailable
from app.processes.process import Process
from app.service import Service
from app.store.jobs import Report, read_request

T = TypeVar("T")

NICENESS = 14  # added to that of the solves, so a job gets about 4% of a CPU that a request wants too
RETRY_SECONDS = 0.5


@dataclass
class Work(ABC):
    """One try of a job, in a process that does nothing else meanwhile."""

    service: Service
    job: Any  # its row
    threads: int
    process: Process | None = None  # once it has been forked
    started: float = field(default_factory=time.monotonic)  # the time limit runs from here

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self.started

    @property
    def latest(self) -> Any:
        """What the process has reported last, if anything."""
        return self.process and self.process.progress

    async def do(self) -> None:
        if request := await persistently(self.service.database.run, read_request, self.job.id):
            async with self.service.solvers.aside(NICENESS, self.is_light) as self.process:
                await self.run(self.process, request)

    @property
    def is_light(self) -> bool:
        """Whether its process will hold no more than a solver process does, and so may be kept for the next job."""
        return False

    @abstractmethod
    async def run(self, process: Process, request: bytes) -> None:
        """Do the job. After `process.cancel()`, return soon."""

    @abstractmethod
    def report(self) -> Report | None:
        """How it stands, at any time. An unchanged result is the same object as before."""

    def ended(self) -> None:  # noqa: B027
        """Called once for a job, if this try is the one that ended it."""


async def persistently(call: Callable[..., Awaitable[T]], *arguments: Any) -> T:
    """Call until the database answers. A call whose answer was lost may have taken effect."""
    while True:
        with suppress(Unavailable):
            return await call(*arguments)
        await asyncio.sleep(RETRY_SECONDS)
