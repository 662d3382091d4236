"""The memory as requests see it. Without the database, or with one that is too slow, they go on without it."""

import asyncio
import math
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from cachetools import LRUCache

from app.cached import Cached
from app.errors import NotFound
from app.logs import log
from app.memory import scribe
from app.memory.backlog import Backlog, Lesson
from app.memory.recollection import Recollection, core_of
from app.memory.scribe import BankId, Proviso, Scribe, Snapshots
from app.memory.writer import Writer
from app.processes.solvers import Solvers
from app.settings import Settings
from app.store.banks import Snapshot, read_bank
from app.store.database import Database
from app.store.namespaces import Namespace, erase_namespace, find_namespace, open_namespace
from model.bank import WINDOW, Bank, Core
from model.checkpoint import Checkpoint
from solver.options import Options

FRESH_SECONDS = 0.25  # how long what another server writes may go unseen
CACHED_NAMESPACES = 10_000
FLUSH_SECONDS = 10
LATE_SHARE = 0.3  # of a request's patience, for the lessons of solves that ran late


@dataclass(frozen=True)
class Visit:
    """One HTTP request, which may be a whole batch. It never brings back a namespace that is erased while it lasts."""

    tenant: str
    began: float = field(default_factory=time.monotonic)
    namespaces: dict[str, Namespace] = field(default_factory=dict)  # those that it has found
    digests: dict[BankId, set[str]] = field(default_factory=dict)  # of the problems that it knows to be remembered


class Memory:
    def __init__(self, settings: Settings, database: Database, solvers: Solvers) -> None:
        self._settings = settings
        self._database = database
        self._solvers = solvers
        self._namespaces: LRUCache[tuple[str, str, bool], Cached[Namespace | None]] = LRUCache(CACHED_NAMESPACES)
        self._written: LRUCache[BankId, int] = LRUCache(CACHED_NAMESPACES)  # the versions that this server made
        self._erased_at: LRUCache[tuple[str, str], float] = LRUCache(CACHED_NAMESPACES)
        self._snapshots = Snapshots(settings.cached_bank_bytes)
        self._backlog = Backlog(settings.queued_steps, settings.max_bytes_in_flight)
        self._late: dict[asyncio.Future[Any], BankId] = {}
        self.remember = self._backlog.add

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Apply lessons during the block, and those that are left at its end."""
        writer = Writer(self._settings, self._solvers, self._backlog, self._note_written)
        writing = asyncio.create_task(writer.run())
        try:
            await writer.started.wait()
            yield
        finally:
            await self.flush()
            writing.cancel()
            await asyncio.wait([writing])

    def expect(self, bank_id: BankId, solving: asyncio.Future[Any]) -> None:
        """Note a solve whose reply has left without it. Its lesson is about to come, and readers wait a little."""
        self._late[solving] = bank_id
        solving.add_done_callback(self._late.pop)

    async def _await_late(self, bank_id: BankId | None, patience: float) -> None:
        if late := [solving for solving, its_bank in self._late.items() if bank_id in (None, its_bank)]:
            await asyncio.wait(late, timeout=patience)

    async def namespace(self, visit: Visit, name: str, create: bool, patience: float) -> Namespace | None:
        """None if there is no such namespace, or if that is not known within `patience` seconds."""
        tenant = visit.tenant
        if self._erased_at.get((tenant, name), -math.inf) > visit.began:
            return None
        if name in visit.namespaces:
            return visit.namespaces[name]
        cached = self._namespaces.get((tenant, name, create))
        if cached is None:
            read = partial(open_namespace, most=self._settings.max_namespaces) if create else find_namespace
            cached = Cached(partial(self._database.run, read, tenant, name), FRESH_SECONDS)
            self._namespaces[tenant, name, create] = cached
        if create and cached.age > FRESH_SECONDS:  # it may be about to be made, so forget that it was missing
            self._namespaces.pop((tenant, name, False), None)
        if await cached.refresh(patience) and cached.value:
            return visit.namespaces.setdefault(name, cached.value)
        return None

    async def recall(self, namespace: Namespace | None, options: Options, read: bool, patience: float) -> Recollection:
        """The namespace's checkpoint and, if it is to be `read`, its bank with this server's latest answers."""
        core = core_of(options)
        nothing = Recollection(None if options.model == "none" else core)
        if namespace is None:
            return replace(nothing, bank=Bank(core) if read else None)
        if not (read or (nothing.core and namespace.checkpoints.get(core))):
            return nothing
        if read:
            await self._await_late((namespace.id, core), LATE_SHARE * patience)
        snapshot, pending = await self._latest(namespace, core, (1 - LATE_SHARE) * patience)
        return Recollection(nothing.core, _with_window(snapshot.bank, pending) if read else None, snapshot.retrained)

    async def digests(self, visit: Visit, namespace: Namespace, core: Core, patience: float) -> set[str]:
        """Of the problems that a bank holds or is about to. The set is the visit's own, so that it may add to it."""
        bank_id = namespace.id, core
        if bank_id not in visit.digests:
            snapshot, pending = await self._latest(namespace, core, patience)
            visit.digests.setdefault(bank_id, snapshot.digests | {lesson.digest for lesson in pending})
        return visit.digests[bank_id]

    async def _latest(self, namespace: Namespace, core: Core, patience: float) -> tuple[Snapshot, list[Lesson]]:
        """A bank, and the lessons that it may yet lack."""
        bank_id = namespace.id, core
        pending = self._backlog.of(bank_id)
        snapshot = self._snapshots[bank_id]
        if snapshot.version < max(namespace.versions.get(core, 0), self._written.get(bank_id, 0)):
            with suppress(TimeoutError):
                snapshot = await asyncio.wait_for(asyncio.shield(self._catch_up(bank_id)), patience)
        return snapshot, pending

    async def find(self, tenant: str, name: str) -> Namespace:
        if namespace := await self._database.run(find_namespace, tenant, name):
            return namespace
        raise NotFound(f"there is no namespace {name}")

    async def inspect(self, tenant: str, name: str, core: Core) -> Snapshot:
        """The bank as it is once the steps that wait now have been applied."""
        bank_id = (await self.find(tenant, name)).id, core
        await self.flush(bank_id)
        return await self._database.run(read_bank, self._snapshots[bank_id])

    async def activate(
        self, tenant: str, name: str, core: Core, retrained: Checkpoint | None, provided: Proviso | None = None
    ) -> None:
        """Switch a bank to one of its namespace's stored checkpoints, or to the shipped one."""
        switch = ((await self.find(tenant, name)).id, core), retrained, provided
        if core == "graph":  # its fragments have no keys, so no network has to run
            version = await self._database.in_thread(partial(Scribe(self._settings, self._database).activate, *switch))
        else:
            async with self._solvers.aside() as process:
                version = await process.call(scribe.activate, self._settings, *switch)
        if version is None:
            raise NotFound(f"there is no namespace {name}")
        self._forget(tenant, name)

    async def erase(self, tenant: str, name: str) -> None:
        namespace = await self.find(tenant, name)
        await self._database.run(erase_namespace, tenant, name)
        self._erased_at[tenant, name] = time.monotonic()
        self._forget(tenant, name)
        for core in namespace.versions:
            self._snapshots.pop((namespace.id, core), None)

    def _forget(self, tenant: str, name: str) -> None:
        """Have the next request ask the database about a namespace."""
        for create in (False, True):
            self._namespaces.pop((tenant, name, create), None)

    async def _catch_up(self, bank_id: BankId) -> Snapshot:
        snapshot = self._snapshots[bank_id]
        try:
            snapshot = await self._database.run(read_bank, snapshot)
        except Exception:  # whatever is wrong with a bank, requests can do without it
            log.exception("a bank could not be read")
        self._snapshots.keep(snapshot)
        return snapshot

    async def _note_written(self, bank_id: BankId, version: int) -> None:
        """Until this returns, requests find the lessons in the backlog, and so need not wait for the new version."""
        await self._catch_up(bank_id)
        self._written[bank_id] = version

    async def flush(self, bank_id: BankId | None = None) -> None:
        await self._await_late(bank_id, FLUSH_SECONDS)
        with suppress(TimeoutError):
            await asyncio.wait_for(self._backlog.flush(bank_id), FLUSH_SECONDS)


def _with_window(bank: Bank, pending: list[Lesson]) -> Bank:
    for fragment in [lesson.step.fragment for lesson in pending[-WINDOW:]]:
        if fragment.id not in bank.fragments:
            bank = bank.seen(fragment)
    return bank
