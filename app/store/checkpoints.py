"""Retrained checkpoints. A bank names its active one, and `app.store.banks` reads that."""

import time
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, delete, select

from app.store.database import insert
from app.store.tables import banks, checkpoints, namespaces
from model.checkpoint import Checkpoint


def store_checkpoint(connection: Connection, namespace_id: str, checkpoint: Checkpoint, report: dict[str, Any]) -> None:
    row = {"namespace_id": namespace_id, "id": checkpoint.id, "model": checkpoint.core, "report": report}
    new = insert(connection, checkpoints).values(**row, created_at=time.time(), data=checkpoint.to_bytes())
    connection.execute(new.on_conflict_do_nothing())


def list_checkpoints(connection: Connection, tenant: str) -> Sequence[Any]:
    """Newest first, without their weights."""
    its_bank = (banks.c.namespace_id == checkpoints.c.namespace_id) & (banks.c.checkpoint_id == checkpoints.c.id)
    described = [column for column in checkpoints.c if column.name != "data"]
    listed = select(*described, namespaces.c.name.label("namespace"), banks.c.model.is_not(None).label("active"))
    listed = listed.select_from(checkpoints.join(namespaces).outerjoin(banks, its_bank))
    return connection.execute(
        listed.where(namespaces.c.tenant == tenant).order_by(checkpoints.c.created_at.desc())
    ).all()


def list_banks(connection: Connection, tenant: str) -> Sequence[Any]:
    """The namespace and the core of each that has been written."""
    listed = select(namespaces.c.name, banks.c.model).join(banks)
    return connection.execute(listed.where(namespaces.c.tenant == tenant)).all()


def prune_checkpoints(connection: Connection, tenant: str, most: int, spared: str | None) -> None:
    """Keep `most` inactive ones: first the one `spared`, then those that were promoted, then the newest."""
    inactive = [row for row in list_checkpoints(connection, tenant) if not row.active]
    inactive.sort(key=lambda row: (row.id != spared, not row.report["promoted"]))
    for row in inactive[most:]:
        connection.execute(delete(checkpoints).filter_by(namespace_id=row.namespace_id, id=row.id))
