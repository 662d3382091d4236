"""`ltmn keys`. A change returns only when every running server has had to notice it."""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime

from sqlalchemy import Connection

from app.logs import configure_logs
from app.parsing import NAMESPACE_PATTERN
from app.settings import load_settings
from app.store import keys
from app.store.database import Database
from solver.problem import BadInput


def create(tenant: str) -> None:
    if not re.fullmatch(NAMESPACE_PATTERN, tenant):
        raise BadInput("--tenant: must be 1 to 64 letters, digits, hyphens or underscores")
    with _transaction() as connection:
        key = keys.create_key(connection, tenant)
    print(key, flush=True)
    time.sleep(keys.TRUSTED_SECONDS)


def show() -> None:
    with _transaction() as connection:
        rows = keys.list_keys(connection)
    print(f"{'id':14}{'created':18}{'revoked':18}tenant")
    for row in rows:
        print(f"{row.id:14}{_date(row.created_at):18}{_date(row.revoked_at):18}{row.tenant}")


def revoke(id_or_key: str) -> None:
    with _transaction() as connection:
        if not keys.revoke_key(connection, id_or_key):
            raise BadInput("there is no such key; `ltmn keys list` has the ids")
    time.sleep(keys.TRUSTED_SECONDS)


@contextmanager
def _transaction() -> Iterator[Connection]:
    configure_logs("warning")
    database = Database(load_settings().database_url)
    try:
        database.migrate()
        with database.transaction() as connection:
            yield connection
    finally:
        database.close()


def _date(seconds: float | None) -> str:
    return "-" if seconds is None else f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%d %H:%M}"
