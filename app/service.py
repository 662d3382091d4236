"""The way of a request through the server. What happens to the problem itself is in `model.pipeline`."""

import asyncio
import math
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

from app import metrics, tasks
from app.errors import Busy, Unavailable
from app.instant import Instant, answer_at_once, fragment_of
from app.lag import Lag
from app.memory.backlog import Lesson
from app.memory.memory import Memory, Visit
from app.memory.recollection import core_of
from app.parsing import FileOptions, SolveOptions, skim
from app.processes.forks import ForkServer
from app.processes.places import SHORT_SOLVE_SECONDS
from app.processes.process import Process
from app.processes.solvers import Solvers
from app.replies import MemoryUse, amended
from app.settings import Settings
from app.store.database import Database
from app.submission import Submission
from app.tasks import Outcome

# A reply may leave 5% + 20 ms late. This much of that is the solver's to wind up in; the rest is for sending.
LATE_SHARE, LATE_SECONDS = 0.04, 0.012
LAGS = 6  # how often a request and its reply wait for the event loop
SKIMMED_BYTES = 2**21  # finding the time limit in more than this would hold up the event loop


class Service:
    def __init__(self, settings: Settings, database: Database, forks: ForkServer) -> None:
        self.settings = settings
        self.database = database
        self.solvers = Solvers(forks, settings.cpus, settings.solves_per_cpu)
        self.memory = Memory(settings, database, self.solvers)
        self._lag = Lag()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        timing = asyncio.create_task(self._lag.run())
        try:
            await self.solvers.start()
            async with self.memory.running():
                yield
        finally:
            timing.cancel()
            self.solvers.close()
            self.database.close()

    async def solve(self, visit: Visit, submission: Submission, started: float) -> bytes:
        """The reply. A small problem that can be proved at once is; any other goes to a solver process."""
        small = submission.small and submission.kind != "file"  # a small file may inflate to a large one
        if small and (instant := answer_at_once(submission.parse(self.settings.limits), started)):
            return amended(await self.accept(visit, submission, instant), seconds=time.monotonic() - started)
        return await self.search(visit, submission, started)

    async def accept(self, visit: Visit, submission: Submission, instant: Instant) -> bytes:
        """Remember a problem that was proved at once, and give its reply."""
        patience = _with_the_database(instant.time_limit)
        namespace = await self.memory.namespace(visit, instant.namespace, instant.memory == "on", patience)
        metrics.SOLVES[instant.status].inc()
        if namespace is None:
            return instant.reply
        reply, retrained_id = instant.reply, namespace.checkpoints.get(instant.core)
        if retrained_id and instant.guided:
            reply = amended(reply, checkpoint=retrained_id)
        known = (
            set() if instant.memory == "off" else await self.memory.digests(visit, namespace, instant.core, patience)
        )
        if instant.digest in known:
            reply = amended(reply, memory=MemoryUse(slots_read=0, repeat=True))
        if instant.memory == "on":
            known.add(instant.digest)
            bank_id, fragment = (namespace.id, instant.core), partial(fragment_of, submission, self.settings.limits)
            self.memory.remember(Lesson(bank_id, submission, fragment, retrained_id, instant.digest, instant=True))
        return reply

    async def search(
        self, visit: Visit, submission: Submission, started: float, most_seconds: float = math.inf
    ) -> bytes:
        """The reply of a solver process, within the budget of CPUs."""
        try:
            async with self.solvers.lease(submission.size, partial(_patience, submission)) as process:
                outcome = await self.solve_in(process, visit, submission, started, most_seconds)
        except Busy:
            if not submission.small:
                raise
            outcome = await self._briefly(visit, submission, started, most_seconds)
        metrics.SOLVES[outcome.status].inc()
        return outcome.reply

    async def _briefly(self, visit: Visit, submission: Submission, started: float, most_seconds: float) -> Outcome:
        """A short turn for a small request that found long ones in every place. Most need no more.

        One that does is refused if it has time to come again, and otherwise gets what was found.
        """
        options = _options(submission)
        async with self.solvers.lease("brief", lambda: 0.6 * options.time_limit) as process:
            cut = time.monotonic() - started + SHORT_SOLVE_SECONDS
            outcome = await self.solve_in(process, visit, submission, started, min(cut, most_seconds))
        cut_short = cut < min(options.time_limit, time.monotonic() - started)
        if outcome.status == "unknown" or (
            cut_short and (options.time_limit > Busy.RETRY_SECONDS or options.work_limit)
        ):
            raise Busy("all CPUs are taken; try again shortly")
        return outcome

    async def solve_in(
        self, process: Process, visit: Visit, submission: Submission, started: float, most_seconds: float = math.inf
    ) -> Outcome:
        """Have the process read the request, give it the memory, and wait for its reply until the deadline."""
        heading = await process.call(tasks.read, submission, self.settings.limits, visit.tenant)
        time_limit = min(self._to_solve_in(heading.options.time_limit), most_seconds)
        deadline = started + time_limit
        patience = _with_the_database(deadline - time.monotonic())
        namespace = await self.memory.namespace(visit, heading.namespace, heading.memory == "on", patience)
        patience = _with_the_database(deadline - time.monotonic())
        recollection = await self.memory.recall(namespace, heading.options, heading.memory != "off", patience)
        parcel = recollection.parcel(process.holds)
        bank_id = (namespace.id, core_of(heading.options)) if namespace and heading.memory == "on" else None
        solving = process.call(tasks.solve, parcel, started, time_limit, self.solvers.places.share)

        def remember(_: object) -> None:
            if not solving.exception() and (fragment := solving.result().fragment) and bank_id:
                self.memory.remember(Lesson.of_search(bank_id, submission, fragment, parcel.retrained_id))

        solving.add_done_callback(remember)  # even if the reply has left without it
        wait = max(0, deadline + LATE_SHARE * time_limit - time.monotonic()) + LATE_SECONDS
        outcome = await _final_or_latest(solving, process, started, wait)
        if bank_id and not solving.done():
            self.memory.expect(bank_id, solving)
        return outcome

    def _to_solve_in(self, time_limit: float) -> float:
        """In a crowd, requests and replies queue for the event loop, and that comes out of the limit."""
        return time_limit - min(LAGS * self._lag.seconds, time_limit / 4) * (len(self.solvers.places) > 1)

    async def compare(self, visit: Visit, body: bytes, started: float) -> bytes:
        submission = Submission(body, "compare")
        ours = await self.solve(visit, submission, started)
        async with self.solvers.lease(submission.size, lambda: math.inf) as process:
            return await process.call(tasks.compare, submission, self.settings.limits, ours)

    async def convert(self, submission: Submission) -> bytes:
        async with self.solvers.lease(submission.size, lambda: 1) as process:
            return await process.call(tasks.convert, submission, self.settings.limits)


async def _final_or_latest(solving: asyncio.Future[Outcome], process: Process, started: float, wait: float) -> Outcome:
    """The outcome of a solve. If that is late, or its process fails, the best so far that it has reported."""
    await asyncio.wait([solving], timeout=wait)
    while not (solving.done() or process.progress):  # it has yet to begin, or is writing a long reply
        await asyncio.wait([solving], timeout=0.002)
    latest: Outcome = process.progress
    if solving.done() and not (isinstance(solving.exception(), Unavailable) and latest and latest.status != "unknown"):
        return solving.result()
    metrics.OVERRUNS.inc()
    return Outcome(latest.status, amended(latest.reply, seconds=time.monotonic() - started))


def _patience(submission: Submission) -> float:
    """How long a request may wait for a solver process: half of its time, or less if a brief turn is open to it."""
    if submission.small:
        return min(_options(submission).time_limit / 4, SHORT_SOLVE_SECONDS)
    skimmed = submission.kind == "file" or len(submission.data) <= SKIMMED_BYTES
    return _options(submission).time_limit / 2 if skimmed else 0


def _options(submission: Submission) -> SolveOptions:
    """As far as they can be told without reading the problem."""
    return FileOptions.checked(submission.query) if submission.kind == "file" else skim(submission.data)


def _with_the_database(remaining: float) -> float:
    """How long a request waits for its memory before it goes on without."""
    return min(max(remaining / 2, LATE_SECONDS / 2), 1)
