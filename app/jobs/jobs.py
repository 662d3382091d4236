"""Jobs as requests see them."""

import asyncio
import hashlib
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from functools import partial
from typing import Any

import msgspec
from sqlalchemy import Connection
from xxhash import xxh3_128_hexdigest

from app.errors import NotFound, Unavailable
from app.jobs.retraining import order_retrain
from app.jobs.runner import Runner
from app.jobs.solving import order_solve
from app.jobs.sweeper import Sweeper
from app.jobs.tickets import Tickets
from app.jobs.views import Job, JobPage, JobSummary, job_of, summary_of
from app.service import Service
from app.store import jobs as store
from app.store.jobs import Idempotency, Order, State
from app.submission import Submission

POLL_SECONDS = (0.004, 0.25)  # the least and the most between two looks of a stream of events
POLL_SHARE = 0.08  # of the time that it has been open, so that a short job's end is told soon
CANCEL_SECONDS, CANCEL_POLL_SECONDS = 2.5, 0.05  # for a worker to hand in its last word


class Jobs:
    def __init__(self, service: Service, works: bool) -> None:
        """`works` is whether this process runs jobs too."""
        self.closing = False  # then streams of events end
        self._service = service
        self._run = service.database.run
        self._works = works
        self._tickets = Tickets(service.database)
        self._tickets.migrate()
        self._runner = Runner(service, self._tickets)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            if self._works:
                await stack.enter_async_context(self._runner.running())
            sweeper = Sweeper(self._service.settings, self._service.database, self._tickets)
            stack.callback(asyncio.create_task(sweeper.run()).cancel)
            yield

    async def solve(self, tenant: str, submission: Submission, key: str | None) -> JobSummary:
        once = _idempotency(key, submission.data, submission.kind, submission.file_name, submission.query)
        return await self._submit(tenant, partial(order_solve, self._service, submission), once)

    async def retrain(self, tenant: str, body: bytes, key: str | None) -> JobSummary:
        once = _idempotency(key, body, "retrain")
        return await self._submit(tenant, partial(order_retrain, self._service, tenant, body), once)

    async def _submit(self, tenant: str, check: Callable[[], Awaitable[Order]], once: Idempotency | None) -> JobSummary:
        """The job, once it is durable."""
        if once and (earlier := await self._run(store.find_repeat, tenant, once)):
            return summary_of(earlier)
        order = await check()
        job = await self._run(self._add, tenant, order, once)
        self._runner.wake(order.kind)
        return summary_of(job)

    def _add(self, connection: Connection, tenant: str, order: Order, once: Idempotency | None) -> Any:
        settings = self._service.settings
        job, new = store.add_job(connection, tenant, order, once, settings.max_queued_jobs, settings.max_namespaces)
        if new:
            self._tickets.issue(connection, job)
        return job

    async def summary(self, tenant: str, job_id: str) -> JobSummary:
        return summary_of(await self._run(_found, tenant, job_id))

    async def get(self, tenant: str, job_id: str) -> Job:
        """The result is read last, so that of a job that has ended is final."""
        return await self._run(lambda c: job_of(_found(c, tenant, job_id), store.read_result(c, job_id)))

    async def page(
        self, tenant: str, namespace: str | None, state: State | None, before: str | None, limit: int
    ) -> JobPage:
        rows = await self._run(store.list_jobs, tenant, namespace, state, before, limit + 1)
        return JobPage([summary_of(row) for row in rows[:limit]], rows[limit - 1].id if len(rows) > limit else None)

    async def follow(self, tenant: str, job: JobSummary) -> AsyncIterator[JobSummary]:
        """The job each time that it has changed, and with its result when it has ended. An outage only delays this."""
        told, began, (least, most) = None, time.monotonic(), POLL_SECONDS
        with suppress(NotFound):  # it has been erased
            while not self.closing:
                with suppress(Unavailable):
                    if job.ended_at:
                        yield await self.get(tenant, job.id)
                        return
                    if job != told:
                        yield (told := job)
                pause = min(least + POLL_SHARE * (time.monotonic() - began), most)
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._runner.ended(job.id), pause)
                with suppress(Unavailable):
                    job = await self.summary(tenant, job.id)

    async def cancel(self, tenant: str, job_id: str) -> Job:
        """The job, which has ended by then. If its worker does not answer, it keeps the result that was saved last."""
        give_up = time.monotonic() + CANCEL_SECONDS
        void = await self._run(store.cancel_job, tenant, job_id, at_once=False)
        while not (await self.summary(tenant, job_id)).ended_at:
            await asyncio.sleep(CANCEL_POLL_SECONDS)
            if time.monotonic() > give_up:
                void = await self._run(store.cancel_job, tenant, job_id, at_once=True)
        if void:
            await self._run(self._tickets.discard, [void])
        return await self.get(tenant, job_id)

    async def erase(self, tenant: str, name: str) -> None:
        """Erase a namespace, which takes its jobs with it, and then their tickets. Their workers stop within a beat."""
        namespace = await self._service.memory.find(tenant, name)
        await self._service.memory.erase(tenant, name)
        await self._run(self._tickets.discard_namespace, namespace.id)


def _found(connection: Connection, tenant: str, job_id: str) -> Any:
    if job := store.find_job(connection, tenant, job_id):
        return job
    raise NotFound(f"there is no job {job_id}")


def _idempotency(key: str | None, data: bytes, *meaning: object) -> Idempotency | None:
    """A tenant can only confuse its own requests, so their fingerprint may be a quick one."""
    if not key:
        return None
    fingerprint = xxh3_128_hexdigest(msgspec.json.encode([xxh3_128_hexdigest(data), *meaning]))
    return Idempotency(hashlib.sha256(key.encode()).hexdigest(), fingerprint)
