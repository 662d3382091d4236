"""Looking after the queues. Every server and every worker does."""

import asyncio
import time
from contextlib import suppress

from app import metrics
from app.errors import Unavailable
from app.jobs.tickets import Tickets
from app.logs import log
from app.settings import Settings
from app.store.database import Database
from app.store.jobs import beats_of, count_unended, expire_jobs

SWEEPS_A_SILENCE = 5


class Sweeper:
    """Silence is timed on this process's own clock, and only while the database answers.

    So neither an outage nor another machine's clock makes a living worker look dead.
    """

    def __init__(self, settings: Settings, database: Database, tickets: Tickets) -> None:
        self._settings = settings
        self._database = database
        self._tickets = tickets
        self._since: dict[tuple[str, int | None], float] = {}  # when a ticket was first seen with so many beats

    async def run(self) -> None:
        """Until cancelled."""
        while True:
            try:
                await self.sweep()
            except Unavailable:
                self._since = {}
            except Exception:
                log.exception("a sweep of the jobs failed")
            await asyncio.sleep(self._settings.take_over_seconds / SWEEPS_A_SILENCE)

    async def sweep(self) -> None:
        """Queue the jobs of silent workers again, and delete spent tickets and expired jobs."""
        run = self._database.run
        taken = await run(self._tickets.taken)
        beats = await run(beats_of, taken) if taken else {}
        now = time.monotonic()
        self._since = {sign: self._since.get(sign, now) for sign in zip(taken, map(beats.get, taken), strict=True)}
        silent = [key for (key, _), since in self._since.items() if now - since >= self._settings.take_over_seconds]
        for ticket in beats.keys() & silent:
            await run(self._tickets.take_over, ticket)
        if silent:
            await run(self._tickets.discard, silent)
        await run(expire_jobs, self._settings.keep_jobs_days)
        for state, count in (await run(count_unended)).items():
            metrics.JOBS.labels(state).set(count)
        if self._settings.health_file:
            with suppress(OSError):  # the health check then says so
                self._settings.health_file.touch()
