"""The way of a request through the server. What happens to the problem itself is in `model.pipeline`."""

import asyncio
import math
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import NamedTuple

from app import metrics, tasks
from app.deadlines import Lag, Turn, brief_end, needs_all_its_time, wait_for_a_place, wait_for_the_database
from app.errors import Busy
from app.instant import Instant, answer_at_once, fragment_of
from app.memory.backlog import Lesson
from app.memory.memory import Memory, Visit
from app.memory.recollection import Recollection, core_of
from app.memory.scribe import BankId
from app.parsing import SolveRequest
from app.processes.forks import ForkServer
from app.processes.places import AGAIN_SECONDS, Size
from app.processes.solvers import Solvers
from app.replies import MemoryUse
from app.replying import amended
from app.settings import Settings
from app.store.database import Database
from app.submission import Submission
from app.tasks import Heading, Outcome
from solver.options import Options


class Ready(NamedTuple):
    """All that a solve needs but a place."""

    request: SolveRequest | None  # None if its solver process has read it
    options: Options
    recalled: Recollection
    bank_id: BankId | None  # the bank that is to remember it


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
        request = submission.parse(self.settings.limits) if submission.light else None
        if request and (instant := answer_at_once(request, started)):
            return amended(await self.accept(visit, submission, instant), seconds=time.monotonic() - started)
        ready = await self._prepare(visit, Heading.of(request), started, math.inf, request) if request else None
        try:
            return await self.search(visit, submission, started, submission.size, ready=ready)
        except Busy:
            if not submission.small or (ready and needs_all_its_time(submission, ready.options.model)):
                raise
        return await self.search(visit, submission, started, "brief", ready=ready)

    async def search(
        self,
        visit: Visit,
        submission: Submission,
        started: float,
        size: Size,
        most_seconds: float = math.inf,
        ready: Ready | None = None,
    ) -> bytes:
        """Take a place, have its process read the request, give it the memory, and wait until the deadline.

        A small request comes `ready`, so that under load its place does not stand idle while the event loop is busy.
        """
        async with self.solvers.lease(size, partial(wait_for_a_place, submission, size, started)) as process:
            if ready is None:
                heading = await process.call(tasks.read, submission, self.settings.limits, visit.tenant)
                most = brief_end(started) if size == "brief" else most_seconds
                ready = await self._prepare(visit, heading, started, most)
            request, options, recalled, bank_id = ready
            places, whole = self.solvers.places, needs_all_its_time(submission, options.model)
            lag = 0 if whole or len(places) == 1 else self._lag.out_of(options.time_limit)
            turn = Turn(started, min(options.time_limit - lag, most_seconds))
            turn = turn.briefly(options, whole) if size == "brief" else turn

            parcel = recalled.parcel(process.holds)
            solving = process.call(tasks.solve, request, parcel, turn.clock, places.share)
            remember = partial(self._remember, bank_id, submission, parcel.retrained_id, turn)
            solving.add_done_callback(remember)  # even if the reply leaves without it
            outcome = await turn.outcome_of(solving, process)
            if not turn.accepts(outcome):
                solving.remove_done_callback(remember)
                raise Busy.of_cpus()
            if bank_id and not solving.done():
                self.memory.expect(bank_id, solving)
        metrics.SOLVES[outcome.status].inc()
        return outcome.reply

    async def _prepare(
        self, visit: Visit, heading: Heading, started: float, most_seconds: float, request: SolveRequest | None = None
    ) -> Ready:
        options, memory = heading.options, heading.memory
        deadline = started + min(options.time_limit, most_seconds)
        namespace = await self.memory.namespace(
            visit, heading.namespace, memory == "on", wait_for_the_database(deadline - time.monotonic())
        )
        recalled = await self.memory.recall(
            namespace, options, memory != "off", wait_for_the_database(deadline - time.monotonic())
        )
        bank_id = (namespace.id, core_of(options)) if namespace and memory == "on" else None
        return Ready(request, options, recalled, bank_id)

    def _remember(
        self,
        bank_id: BankId | None,
        submission: Submission,
        keyed_by: str | None,
        turn: Turn,
        solved: asyncio.Future[Outcome],
    ) -> None:
        if bank_id and not solved.exception() and (outcome := solved.result()).fragment and turn.accepts(outcome):
            self.memory.remember(Lesson.of_search(bank_id, submission, outcome.fragment, keyed_by))

    async def accept(self, visit: Visit, submission: Submission, instant: Instant) -> bytes:
        """Remember a problem that was proved at once, and give its reply."""
        patience = wait_for_the_database(instant.time_limit)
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

    async def compare(self, visit: Visit, body: bytes, started: float) -> bytes:
        submission = Submission(body, "compare")
        ours = await self.solve(visit, submission, started)
        while True:  # a refusal now would waste our half
            with suppress(Busy):
                async with self.solvers.lease(submission.size) as process:
                    return await process.call(tasks.compare, submission, self.settings.limits, ours)
            await asyncio.sleep(AGAIN_SECONDS)

    async def convert(self, submission: Submission) -> bytes:
        async with self.solvers.lease(submission.size) as process:
            return await process.call(tasks.convert, submission, self.settings.limits)
