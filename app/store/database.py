"""The connection to the database, and its migration."""

import asyncio
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import copy_context
from pathlib import Path
from sqlite3 import Connection as SqliteConnection
from typing import Concatenate, ParamSpec, TypeVar

from sqlalchemy import URL, Connection, Engine, Table, create_engine, event, exc, func, make_url, select
from sqlalchemy.dialects import postgresql, sqlite

from app.errors import Unavailable
from app.locks import alone_in
from app.logs import log
from app.store.tables import tenants
from solver.problem import BadInput

P = ParamSpec("P")
T = TypeVar("T")

CONNECTIONS = 8
PING_SECONDS = 2
MIGRATION_LOCK = int.from_bytes(b"ltmn")
FULL_DISK_WORDS = "disk is full", "No space left"  # as SQLite and PostgreSQL say it
SQLITE_OPTIONS = {"timeout": 20}  # seconds to wait for another writer
POSTGRESQL_OPTIONS = {"connect_timeout": 3, "tcp_user_timeout": 10_000, "keepalives_idle": 10}  # notice a lost host


class Database:
    def __init__(self, url: str) -> None:
        self.url = _checked_url(url)
        self.is_sqlite = self.url.get_backend_name() == "sqlite"
        self.engine: Engine = create_engine(
            self.url,
            connect_args=SQLITE_OPTIONS if self.is_sqlite else POSTGRESQL_OPTIONS,
            pool_size=CONNECTIONS,
            pool_pre_ping=not self.is_sqlite,
            hide_parameters=True,
        )
        if self.is_sqlite:
            event.listen(self.engine, "connect", _configure_sqlite)
        self._threads = ThreadPoolExecutor(CONNECTIONS, "database")

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        """Statements see what others commit in between, so one that reads in order to write takes a lock first."""
        try:
            with self.engine.begin() as connection:
                yield connection
        except (exc.DBAPIError, exc.TimeoutError) as error:
            cause = str(getattr(error, "orig", error)).partition("\n")[0]
            log.warning("the database failed", extra={"fields": {"cause": cause}})
            full = any(words in cause for words in FULL_DISK_WORDS)
            raise Unavailable(
                f"the database {'is out of disk space' if full else 'cannot be reached, or has failed'}"
            ) from error

    async def in_thread(self, work: Callable[[], T]) -> T:
        """Call what makes transactions of its own, off the event loop."""
        return await asyncio.get_running_loop().run_in_executor(self._threads, copy_context().run, work)

    async def run(self, work: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Call `work` in a transaction, off the event loop."""

        def transact() -> T:
            with self.transaction() as connection:
                return work(connection, *args, **kwargs)

        return await self.in_thread(transact)

    async def ping(self) -> None:
        try:
            await asyncio.wait_for(self.run(lambda connection: connection.scalar(select(tenants))), PING_SECONDS)
        except TimeoutError:
            raise Unavailable("the database does not answer") from None

    def migrate(self) -> None:
        """Bring the schema up to date, all or nothing. Any number of processes may do so at once."""
        from alembic import command, config

        with ExitStack() as stack:
            if self.is_sqlite:  # the switch to WAL does not wait for other connections
                stack.enter_context(alone_in(Path(str(self.url.database)).parent))
            connection = stack.enter_context(self.transaction())
            if self.is_sqlite:
                connection.exec_driver_sql("PRAGMA journal_mode = WAL")
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            else:
                connection.execute(select(func.pg_advisory_xact_lock(MIGRATION_LOCK)))
            alembic = config.Config(attributes={"connection": connection})
            alembic.set_main_option("script_location", "migrations:.")
            command.upgrade(alembic, "head")

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        self.engine.dispose()


def insert(connection: Connection, table: Table) -> postgresql.Insert | sqlite.Insert:
    """An insert with `on_conflict_do_*`, which both databases spell alike."""
    return sqlite.insert(table) if connection.dialect.name == "sqlite" else postgresql.insert(table)


def _checked_url(text: str) -> URL:
    try:
        url = make_url(text)
    except (exc.ArgumentError, ValueError):
        raise BadInput("LTMN_DATABASE_URL: is not a database URL") from None
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() == "sqlite" and url.database and url.database != ":memory:":
        return url.set(drivername="sqlite", database=str(Path(url.database).absolute()))
    raise BadInput("LTMN_DATABASE_URL: must name a SQLite file or a PostgreSQL database")


def _configure_sqlite(connection: SqliteConnection, _: object) -> None:
    connection.execute("PRAGMA foreign_keys = ON")
