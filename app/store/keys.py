"""API keys, of which only digests are kept, and their tenants."""

import hashlib
import secrets
import time
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, func, select, update

from app.store.database import insert
from app.store.tables import keys, tenants

DEFAULT_TENANT = "default"
TRUSTED_SECONDS = 0.5  # how long a server trusts what it has read of a key, while the database answers


def digest_of(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()


def lock_tenant(connection: Connection, tenant: str) -> None:
    """Make the tenant if it is new, and hold its row until the transaction ends."""
    new = insert(connection, tenants).values(name=tenant)
    connection.execute(new.on_conflict_do_update(index_elements=["name"], set_={"name": tenant}))


def create_key(connection: Connection, tenant: str, key: str | None = None) -> str:
    """Store `key`, or a random one. A key that is already there stays as it is, revoked or not."""
    key = key or f"ltmn_{secrets.token_urlsafe(32)}"
    lock_tenant(connection, tenant)
    row = {"id": secrets.token_hex(6), "digest": digest_of(key), "tenant": tenant, "created_at": time.time()}
    connection.execute(insert(connection, keys).values(row).on_conflict_do_nothing())
    return key


def create_first_key(connection: Connection) -> str | None:
    """A key for the default tenant, unless any key was ever made."""
    lock_tenant(connection, DEFAULT_TENANT)
    return create_key(connection, DEFAULT_TENANT) if tenant_of(connection, None) else None


def tenant_of(connection: Connection, digest: str | None) -> str | None:
    """Whose key this is, if it is valid. Having no key is valid until the first one is made."""
    if digest is None:
        return None if connection.scalar(select(keys.c.id).limit(1)) else DEFAULT_TENANT
    tenant: str | None = connection.scalar(select(keys.c.tenant).filter_by(digest=digest, revoked_at=None))
    return tenant


def list_keys(connection: Connection) -> Sequence[Any]:
    listed = select(keys.c.id, keys.c.tenant, keys.c.created_at, keys.c.revoked_at).order_by(keys.c.created_at)
    return connection.execute(listed).all()


def revoke_key(connection: Connection, id_or_key: str) -> bool:
    """Say whether there is such a key."""
    named = (keys.c.id == id_or_key) | (keys.c.digest == digest_of(id_or_key))
    revoked = update(keys).where(named).values(revoked_at=func.coalesce(keys.c.revoked_at, time.time()))
    return connection.execute(revoked).rowcount > 0
