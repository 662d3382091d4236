"""The checkpoints that a tenant can choose among, and the choice."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any, get_args

from sqlalchemy import Connection

from app.errors import Conflict, NotFound
from app.replies import Described
from app.service import Service
from app.store.banks import read_checkpoint
from app.store.checkpoints import list_banks, list_checkpoints, prune_checkpoints
from app.store.namespaces import find_namespace
from model.bank import Core
from model.checkpoint import shipped


@dataclass
class CheckpointEntry(Described):
    id: str
    """A digest of the weights, so a shipped checkpoint has the same in every namespace."""
    namespace: str
    model: Core
    active: bool
    shipped: bool
    created_at: datetime | None = None
    report: dict[str, Any] | None = None
    """The result of the retrain that made it."""


@dataclass
class CheckpointList(Described):
    checkpoints: list[CheckpointEntry]
    """The retrained ones, newest first, and then the shipped ones."""


def find_checkpoints(connection: Connection, tenant: str, namespace: str | None) -> list[CheckpointEntry]:
    """Those of one namespace, or of all. Without a name, a shipped one is listed where its model has been used."""
    retrained = [
        CheckpointEntry(
            r.id, r.namespace, r.model, r.active, False, datetime.fromtimestamp(r.created_at, UTC), r.report
        )
        for r in list_checkpoints(connection, tenant)
        if namespace in (None, r.namespace)
    ]
    if namespace is None:
        banks = [*list_banks(connection, tenant), *((entry.namespace, entry.model) for entry in retrained)]
    elif find_namespace(connection, tenant, namespace):
        banks = [(namespace, core) for core in get_args(Core)]
    else:
        raise NotFound(f"there is no namespace {namespace}")
    switched = {(entry.namespace, entry.model) for entry in retrained if entry.active}
    return retrained + [
        CheckpointEntry(shipped(core).id, name, core, (name, core) not in switched, True)
        for name, core in sorted({(name, core) for name, core in banks})
    ]


async def activate(service: Service, tenant: str, checkpoint_id: str, namespace: str | None) -> CheckpointEntry:
    """The namespace need be named only if there are several that this checkpoint could become active in."""
    run = service.database.run
    entries = await run(find_checkpoints, tenant, namespace)
    named = [entry for entry in entries if entry.id == checkpoint_id]
    inactive = [entry for entry in named if not entry.active]
    if not named:
        raise NotFound(f"there is no checkpoint {checkpoint_id}")
    if len(inactive) > 1:
        raise Conflict("namespace: must be given, as this checkpoint could become active in several")
    if not inactive:
        return named[0]
    chosen, retrained = inactive[0], None
    if not chosen.shipped:
        owner = await service.memory.find(tenant, chosen.namespace)
        if (retrained := await run(read_checkpoint, owner.id, chosen.id)) is None:
            raise Conflict(f"the stored checkpoint {checkpoint_id} is damaged")
    await service.memory.activate(tenant, chosen.namespace, chosen.model, retrained)
    replaced = next(e for e in entries if e.active and (e.namespace, e.model) == (chosen.namespace, chosen.model))
    await run(prune_checkpoints, tenant, service.settings.max_checkpoints, replaced.id)
    return replace(chosen, active=True)
