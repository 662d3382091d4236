"""The namespaces of each tenant."""

from dataclasses import dataclass, field
from uuid import uuid4

from sqlalchemy import Connection, bindparam, delete, func, insert, select

from app.store.keys import lock_tenant
from app.store.tables import banks, namespaces
from model.bank import Core
from solver.problem import BadInput

HEADS = (  # built once, since building it takes longer than running it
    select(namespaces.c.id, banks.c.model, banks.c.version, banks.c.checkpoint_id)
    .outerjoin(banks)
    .where(namespaces.c.tenant == bindparam("tenant"), namespaces.c.name == bindparam("name"))
)


@dataclass(frozen=True)
class Namespace:
    """By core, for each bank that has been written: its version, and its checkpoint unless that is the shipped one."""

    id: str
    versions: dict[Core, int] = field(default_factory=dict)
    checkpoints: dict[Core, str | None] = field(default_factory=dict)


def find_namespace(connection: Connection, tenant: str, name: str) -> Namespace | None:
    rows = connection.execute(HEADS, {"tenant": tenant, "name": name}).all()
    if not rows:
        return None
    written = [row for row in rows if row.model]
    return Namespace(rows[0].id, {r.model: r.version for r in written}, {r.model: r.checkpoint_id for r in written})


def open_namespace(connection: Connection, tenant: str, name: str, most: int) -> Namespace:
    """Find the namespace, or make it if the tenant has fewer than `most`."""
    if found := find_namespace(connection, tenant, name):
        return found
    lock_tenant(connection, tenant)
    if found := find_namespace(connection, tenant, name):
        return found
    if connection.execute(select(func.count()).where(namespaces.c.tenant == tenant)).scalar_one() >= most:
        raise BadInput(f"namespace: over the limit of {most:,} namespaces; delete one, or turn memory off")
    new = Namespace(uuid4().hex)
    connection.execute(insert(namespaces).values(id=new.id, tenant=tenant, name=name))
    return new


def hold_namespace(connection: Connection, namespace_id: str) -> bool:
    """Say whether it still exists, and if so keep other writers, and erasure, out until the transaction ends."""
    held = namespaces.update().filter_by(id=namespace_id).values(name=namespaces.c.name)
    return connection.execute(held).rowcount > 0


def erase_namespace(connection: Connection, tenant: str, name: str) -> None:
    """Delete it with all that it owns."""
    connection.execute(delete(namespaces).filter_by(tenant=tenant, name=name))
