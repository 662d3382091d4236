"""A job that solves a problem, going on from what earlier tries have saved."""

import asyncio
import time
from dataclasses import asdict, dataclass, replace
from typing import Any

import msgspec
from sqlalchemy import Connection

from app import tasks
from app.jobs.views import Progress
from app.jobs.work import Work, persistently
from app.memory.backlog import Lesson
from app.memory.recollection import core_of
from app.parsing import RequestLimits
from app.processes.process import Process
from app.processes.session import Session
from app.service import Service
from app.store.jobs import Order, Report, read_result
from app.store.namespaces import Namespace, find_namespace
from app.submission import Submission
from app.tasks import Heading, Outcome

LIGHT_SECONDS = 600  # the longest limit after which a process is kept
BANK_SECONDS = 10  # how long a job waits for its bank before it goes on without


async def order_solve(service: Service, submission: Submission) -> Order:
    """Check a request. Reading is soon over, so it may take the place of a smaller solve."""
    limits = service.settings.limits
    if submission.light:
        return _order(None, submission, limits)
    async with service.solvers.lease("brief" if submission.small else "small") as process:
        return await process.call(_order, submission, limits)


def _order(_: Session | None, submission: Submission, limits: RequestLimits) -> Order:
    request = submission.parse(limits)
    return Order("solve", request.namespace, request.options.time_limit, submission.to_bytes())


def _read(session: Session, request: bytes, limits: RequestLimits, tenant: str) -> Heading:
    return tasks.read(session, Submission.from_bytes(request), limits, tenant)


def _setting(connection: Connection, job: Any) -> tuple[Namespace | None, bytes | None]:
    """The job's namespace, and what its earlier tries have saved."""
    return find_namespace(connection, job.tenant, job.namespace), read_result(connection, job.id)


@dataclass
class Solving(Work):
    outcome: Outcome | None = None
    lesson: Lesson | None = None

    @property
    def is_light(self) -> bool:
        return bool(self.job.time_limit <= LIGHT_SECONDS)

    async def run(self, process: Process, request: bytes) -> None:
        service, job = self.service, self.job
        heading, (namespace, earlier) = await asyncio.gather(
            process.call(_read, request, service.settings.limits, job.tenant),
            persistently(service.database.run, _setting, job),
        )
        recollection = await service.memory.recall(namespace, heading.options, heading.memory != "off", BANK_SECONDS)
        parcel = recollection.parcel(process.holds)
        self.started = time.monotonic() - Progress(**job.progress).seconds
        clock = tasks.Clock(self.started, job.time_limit)
        self.outcome = await process.call(tasks.solve, None, parcel, clock, self.threads, earlier)
        if fragment := self.outcome.fragment:
            submission = await asyncio.to_thread(Submission.from_bytes, request)
            bank_id = job.namespace_id, core_of(heading.options)
            self.lesson = Lesson.of_search(bank_id, submission, fragment, parcel.retrained_id)

    def report(self) -> Report | None:
        outcome = self.outcome or self.latest
        if outcome is None:
            return None
        best = msgspec.json.decode(outcome.reply, type=Progress)  # the fields that the two share
        return Report(asdict(replace(best, stage="solving", seconds=round(self.elapsed, 3))), outcome.reply)

    def ended(self) -> None:
        if self.lesson:
            self.service.memory.remember(self.lesson)
