"""Solved problems, kept for retraining and for the slots that came from them. A repeated one is kept once."""

import time
from collections.abc import Mapping

from sqlalchemy import Connection, delete, exists, func, select, tuple_

from app.store.database import insert
from app.store.tables import fragments, namespaces, problems
from app.submission import Submission
from model.bank import Core

ROW_BYTES = 250  # what a row and its indices take beside the data
EXPIRED_AT_A_TIME = 5_000  # so that other writers do not wait long

KEY = problems.primary_key.columns.values()
UNUSED = ~exists().where(*(fragments.c[column.name] == column for column in KEY))


def store_problems(connection: Connection, namespace_id: str, core: Core, by_digest: Mapping[str, bytes]) -> None:
    """Each value is from `Submission.to_bytes`."""
    common = {"namespace_id": namespace_id, "model": core, "solved_at": time.time()}
    rows = [common | {"digest": key, "size": len(data) + ROW_BYTES, "data": data} for key, data in by_digest.items()]
    upsert = insert(connection, problems)
    newer = {"solved_at": upsert.excluded.solved_at}
    connection.execute(upsert.on_conflict_do_update(index_elements=KEY, set_=newer), rows)


def read_problem(connection: Connection, namespace_id: str, core: Core, digest: str) -> Submission | None:
    data = connection.scalar(select(problems.c.data).filter_by(namespace_id=namespace_id, model=core, digest=digest))
    return None if data is None else Submission.from_bytes(data)


def list_problems(connection: Connection, namespace_id: str) -> dict[str, Core]:
    """The digests, newest first, each with a core that it is stored under."""
    listed = select(problems.c.digest, problems.c.model).filter_by(namespace_id=namespace_id)
    return dict(connection.execute(listed.order_by(problems.c.solved_at.desc())).all())


def expire_problems(connection: Connection, days: float, tenant_bytes: int) -> bool:
    """Delete some that are too old, or past their tenant's newest `tenant_bytes`, and that no bank needs.

    Say whether there may be more.
    """
    newer_bytes = func.sum(problems.c.size).over(
        partition_by=namespaces.c.tenant, order_by=problems.c.solved_at.desc(), rows=(None, 0)
    )
    oldest_kept = time.time() - days * 86_400
    over = select(namespaces.c.tenant).join(problems).group_by(namespaces.c.tenant)
    over = over.having((func.sum(problems.c.size) > tenant_bytes) | (func.min(problems.c.solved_at) < oldest_kept))
    if not (tenants := connection.scalars(over).all()):
        return False
    ranked = select(*KEY, problems.c.solved_at, newer_bytes.label("newer"), UNUSED.label("unused")).join(namespaces)
    row = ranked.where(namespaces.c.tenant.in_(tenants)).subquery().c
    expired = select(row.namespace_id, row.model, row.digest).where(
        row.unused, (row.newer > tenant_bytes) | (row.solved_at < oldest_kept)
    )
    keys = connection.execute(expired.limit(EXPIRED_AT_A_TIME)).all()
    if keys:
        connection.execute(delete(problems).where(tuple_(*KEY).in_(keys), UNUSED))
    return len(keys) == EXPIRED_AT_A_TIME
