"""Jobs. One that has not ended has a ticket, which stands for its present try.

A worker writes by ticket, so one that was given up for dead changes nothing, and a job ends only once.
"""

import secrets
import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import zstandard
from sqlalchemy import ColumnElement, Connection, Select, delete, func, select, update

from app.errors import Busy, Conflict
from app.store.database import insert
from app.store.keys import lock_tenant
from app.store.namespaces import hold_namespace, open_namespace
from app.store.tables import job_requests, job_results, jobs, namespaces

Kind = Literal["solve", "retrain"]
State = Literal["queued", "running", "done", "failed", "cancelled"]

UNENDED = "queued", "running"
TRIES = 3
LAST_TURN = 2**31 - 1  # DBOS's lowest priority; turns start again whenever a tenant's jobs have all ended
EXPIRED_AT_A_TIME = 1_000  # so that other writers do not wait long


@dataclass(frozen=True)
class Order:
    """A request for a job, once it has been checked."""

    kind: Kind
    namespace: str
    time_limit: float
    request: bytes


@dataclass(frozen=True)
class Idempotency:
    key: str  # both are digests
    fingerprint: str


@dataclass(frozen=True)
class Report:
    """What a worker has to say of its job."""

    progress: dict[str, Any]
    result: bytes | None = None  # JSON; None leaves the saved one


def add_job(
    connection: Connection, tenant: str, order: Order, once: Idempotency | None, most_queued: int, most_namespaces: int
) -> tuple[Any, bool]:
    """The job, and whether it is new. A new one's ticket must be issued in the same transaction."""
    lock_tenant(connection, tenant)
    if earlier := find_repeat(connection, tenant, once):
        return earlier, False
    ahead = select(func.count().filter(jobs.c.state == "queued"), func.coalesce(func.max(jobs.c.turn), 0))
    queued, latest = connection.execute(ahead.where(_of(tenant), jobs.c.state.in_(UNENDED))).one()
    if queued >= most_queued:
        raise Busy(f"over the limit of {most_queued:,} queued jobs; wait for some, or cancel some")
    namespace = open_namespace(connection, tenant, order.namespace, most_namespaces)
    while not hold_namespace(connection, namespace.id):  # it has just been erased
        namespace = open_namespace(connection, tenant, order.namespace, most_namespaces)
    job_id = f"{time.time_ns():016x}{secrets.token_hex(8)}"  # so that ids sort by age
    owner = {"id": job_id, "tenant": tenant, "namespace_id": namespace.id, "ticket": _new_ticket(namespace.id)}
    work = {"kind": order.kind, "time_limit": order.time_limit, "created_at": time.time()}
    turn = {"turn": min(latest + 1, LAST_TURN)}
    repeat = {"idempotency_key": once.key, "fingerprint": once.fingerprint} if once else {}
    connection.execute(jobs.insert().values(owner | work | turn | repeat))
    connection.execute(job_requests.insert().values(job_id=job_id, data=order.request))
    return find_job(connection, tenant, job_id), True


def find_repeat(connection: Connection, tenant: str, once: Idempotency | None) -> Any:
    """The job that this very request has made before, if any."""
    if once is None:
        return None
    earlier = connection.execute(_jobs(_of(tenant), jobs.c.idempotency_key == once.key)).first()
    if earlier and earlier.fingerprint != once.fingerprint:
        raise Conflict("Idempotency-Key: was used for another request")
    return earlier


def find_job(connection: Connection, tenant: str, job_id: str) -> Any:
    return connection.execute(_jobs(_of(tenant), jobs.c.id == job_id)).first()


def list_jobs(
    connection: Connection, tenant: str, namespace: str | None, state: State | None, before: str | None, most: int
) -> Sequence[Any]:
    """Newest first."""
    listed = _jobs(_of(tenant)).order_by(jobs.c.id.desc()).limit(most)
    listed = listed.where(namespaces.c.name == namespace) if namespace else listed
    listed = listed.where(jobs.c.state == state) if state else listed
    return connection.execute(listed.where(jobs.c.id < before) if before else listed).all()


def read_request(connection: Connection, job_id: str) -> bytes | None:
    data: bytes | None = connection.scalar(select(job_requests.c.data).filter_by(job_id=job_id))
    return data


def read_result(connection: Connection, job_id: str) -> bytes | None:
    data = connection.scalar(select(job_results.c.data).filter_by(job_id=job_id))
    return None if data is None else zstandard.decompress(data)


def claim_job(connection: Connection, ticket: str) -> Any:
    """Begin the try, and give its job. None if the ticket is void."""
    started_at = func.coalesce(jobs.c.started_at, time.time())
    connection.execute(update(jobs).filter_by(ticket=ticket).values(state="running", started_at=started_at))
    return connection.execute(_jobs(jobs.c.ticket == ticket)).first()


def save_report(connection: Connection, ticket: str, report: Report | None) -> Any:
    """Record a sign of life, and hold the job until the transaction ends. None if the ticket is void."""
    changes = {"beats": jobs.c.beats + 1} | ({"progress": report.progress} if report else {})
    result = report and report.result and zstandard.compress(report.result, level=1)
    job = connection.execute(update(jobs).filter_by(ticket=ticket).values(changes).returning(jobs)).first()
    if job and result:
        upsert = insert(connection, job_results).values(job_id=job.id, data=result)
        connection.execute(upsert.on_conflict_do_update(index_elements=["job_id"], set_={"data": upsert.excluded.data}))
    return job


def end_job(connection: Connection, ticket: str, state: State, report: Report | None, error: str | None = None) -> bool:
    """Say whether the ticket was valid."""
    job = save_report(connection, ticket, report)
    if job:
        ended = {"state": state, "error": error, "ended_at": time.time(), "ticket": None}
        connection.execute(update(jobs).filter_by(id=job.id).values(ended))
        connection.execute(delete(job_requests).filter_by(job_id=job.id))
    return job is not None


def release_job(connection: Connection, ticket: str, report: Report | None, failed: bool) -> Any:
    """End a try that did not finish. Gives the job if it is to be tried again, with a ticket that must be issued."""
    job = save_report(connection, ticket, report)
    if job is None:
        return None
    failures = job.failures + (failed and job.state == "running")
    connection.execute(update(jobs).filter_by(id=job.id).values(failures=failures))
    if job.cancelling:
        end_job(connection, ticket, "cancelled", None)
    elif failures >= TRIES:
        end_job(connection, ticket, "failed", None, f"its process died or failed {TRIES} times")
    else:
        again = update(jobs).filter_by(id=job.id).values(state="queued", ticket=_new_ticket(job.namespace_id))
        return connection.execute(again.returning(jobs)).one()
    return None


def cancel_job(connection: Connection, tenant: str, job_id: str, at_once: bool) -> str | None:
    """Ask the job's worker to end it. If it has none, or `at_once`, end it here and give the ticket that is void."""
    asked = update(jobs).filter_by(tenant=tenant, id=job_id, ended_at=None).values(cancelling=True)
    job = connection.execute(asked.returning(jobs)).first()
    if job and (at_once or job.state == "queued"):
        end_job(connection, job.ticket, "cancelled", None)
        return str(job.ticket)
    return None


def beats_of(connection: Connection, tickets: Collection[str]) -> dict[str, int]:
    """For those of the tickets that are valid, how many signs of life their jobs have given."""
    return dict(connection.execute(select(jobs.c.ticket, jobs.c.beats).where(jobs.c.ticket.in_(tickets))).all())


def count_unended(connection: Connection) -> dict[str, int]:
    counts = dict.fromkeys(UNENDED, 0)
    by_state = select(jobs.c.state, func.count()).where(jobs.c.state.in_(counts)).group_by(jobs.c.state)
    return counts | dict(connection.execute(by_state).all())


def expire_jobs(connection: Connection, days: float) -> None:
    """Delete some that ended more than `days` ago."""
    old = select(jobs.c.id).where(jobs.c.ended_at < time.time() - days * 86_400).limit(EXPIRED_AT_A_TIME)
    if ids := connection.scalars(old).all():
        connection.execute(delete(jobs).where(jobs.c.id.in_(ids)))


def _new_ticket(namespace_id: str) -> str:
    """It begins with the namespace's id, by which it is found when that has been erased."""
    return f"{namespace_id}-{secrets.token_hex(8)}"


def _jobs(*conditions: ColumnElement[bool]) -> Select[Any]:
    return select(jobs, namespaces.c.name.label("namespace")).join(namespaces).where(*conditions)


def _of(tenant: str) -> ColumnElement[bool]:
    return jobs.c.tenant == tenant
