"""Running the jobs that this process takes from the queues."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from typing import Any
from weakref import WeakValueDictionary

from app.errors import Refusal, Unavailable
from app.jobs.retraining import Retraining
from app.jobs.solving import Solving
from app.jobs.tickets import Tickets
from app.jobs.work import Work, persistently
from app.logs import log, request_id
from app.processes.solvers import WIND_UP_SECONDS
from app.service import Service
from app.store.jobs import Kind, Report, State, claim_job, end_job, save_report
from solver.problem import BadInput

WORK: dict[Kind, type[Work]] = {"solve": Solving, "retrain": Retraining}
BEAT_SECONDS = 0.5
OVERDUE_SECONDS = 60  # past its time limit, after which a job's process is taken to hang
FREED_SECONDS = 0.02  # from the end of a try until DBOS counts its place as free


class Runner:
    def __init__(self, service: Service, tickets: Tickets) -> None:
        self._service = service
        self._tickets = tickets
        self._run = service.database.run
        self._tries: set[asyncio.Task[Any]] = set()
        self._listening = False
        self._endings: WeakValueDictionary[str, asyncio.Event] = WeakValueDictionary()  # by job, while one is awaited

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Take jobs during the block. At its end, hand back those that are running, each with its best so far."""
        loop = asyncio.get_running_loop()

        def work(ticket: str) -> None:
            asyncio.run_coroutine_threadsafe(self._take(ticket), loop).result()

        self._listening = True
        await asyncio.to_thread(self._tickets.listen, work, self._service.settings.jobs_at_once)
        try:
            yield
        finally:
            await asyncio.to_thread(self._tickets.stop_listening)
            self._listening = False
            if self._tries:
                await asyncio.wait(self._tries, timeout=BEAT_SECONDS + 3 * WIND_UP_SECONDS)
            for unfinished in self._tries:  # the database is away, so a sweeper must see to these
                unfinished.cancel()

    def wake(self, kind: Kind) -> None:
        if self._listening:
            self._tickets.wake(kind)

    async def ended(self, job_id: str) -> None:
        """Return when this process ends the job, which may be never."""
        await self._endings.setdefault(job_id, asyncio.Event()).wait()

    async def _take(self, ticket: str) -> None:
        task = asyncio.current_task()
        assert task
        self._tries.add(task)
        try:
            if job := await persistently(self._run, claim_job, ticket):
                request_id.set(job.id)
                log.info("job begun", extra={"fields": {"kind": job.kind, "tenant": job.tenant}})
                await self._try(job)
                asyncio.get_running_loop().call_later(FREED_SECONDS, self.wake, job.kind)
        except asyncio.CancelledError:
            pass
        except Exception:  # its beats stop, so a sweeper counts the failure
            log.exception("a job could not be run")
        finally:
            self._tries.remove(task)

    async def _try(self, job: Any) -> None:
        threads = max(1, self._service.solvers.cpus // len(self._tries))
        work = WORK[job.kind](self._service, job, threads)
        working = asyncio.create_task(work.do())
        try:
            interruption = await self._watch(work, working)
            if interruption and work.process and not working.done():
                work.process.cancel()
                await asyncio.wait([working], timeout=WIND_UP_SECONDS)
            error = working.exception() if working.done() else None
        finally:
            working.cancel()  # which kills its process
        report = work.report()
        if interruption == "cancelled":
            await self._end(work, "cancelled", report)
        elif isinstance(error, BadInput | Refusal) and not isinstance(error, Unavailable):
            await self._end(work, "failed", report, str(error))
        elif not (error or interruption) or (interruption == "overdue" and report and report.result):
            await self._end(work, "done", report)
        else:
            log.warning("job handed back", exc_info=error, extra={"fields": {"cause": interruption or "failure"}})
            await persistently(self._run, self._tickets.release, job.ticket, report, interruption != "shutdown")

    async def _watch(self, work: Work, working: asyncio.Task[None]) -> str | None:
        """Save the work's reports until it is done, or until there is a reason to interrupt it."""
        saved = None
        while not (await asyncio.wait([working], timeout=BEAT_SECONDS))[0]:
            if not self._listening:
                return "shutdown"
            if work.elapsed > work.job.time_limit + OVERDUE_SECONDS:
                return "overdue"
            report = work.report()
            news = replace(report, result=None) if report and report.result is saved else report
            with suppress(Unavailable):  # the work goes on through an outage
                job = await self._run(save_report, work.job.ticket, news)
                if job is None or job.cancelling:
                    return "cancelled"
                saved = report.result if report else None
        return None

    async def _end(self, work: Work, state: State, report: Report | None, error: str | None = None) -> None:
        if await persistently(self._run, end_job, work.job.ticket, state, report, error):
            work.ended()
            if ending := self._endings.pop(work.job.id, None):
                ending.set()
            log.info("job ended", extra={"fields": {"state": state, "seconds": round(work.elapsed, 3)}})
