"""The jobs' store and their tickets on both databases, with the test in the worker's place."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from sqlalchemy import text

from app.errors import Busy, Conflict
from app.jobs.sweeper import Sweeper
from app.jobs.tickets import Tickets
from app.settings import Settings
from app.store import jobs
from app.store.checkpoints import list_checkpoints, prune_checkpoints, store_checkpoint
from app.store.jobs import Idempotency, Order, Report
from app.store.namespaces import erase_namespace, open_namespace
from model.checkpoint import shipped
from tests.serving import rows_that_mention

SILENCE = 0.2


@pytest.fixture
def tickets(database):
    made = Tickets(database)
    made.migrate()
    return made


@pytest.fixture
def run(database):
    def transact(work, *arguments, **keywords):
        with database.transaction() as connection:
            return work(connection, *arguments, **keywords)

    return transact


@pytest.fixture
def add(run, tickets):
    def add_and_issue(connection, tenant="acme", once=None, most=100):
        job, new = jobs.add_job(connection, tenant, Order("solve", "plans", 1.0, b"request"), once, most, 10)
        if new:
            tickets.issue(connection, job)
        return job

    return lambda **options: run(add_and_issue, **options)


@pytest.fixture
def sweep(database, tickets):
    settings = Settings().model_copy(update={"take_over_seconds": SILENCE, "keep_jobs_days": 1 / 86_400})
    sweeper = Sweeper(settings, database, tickets)

    def after(seconds):
        time.sleep(seconds)
        asyncio.run(sweeper.sweep())

    return after


def dequeue_all(database, run):
    """As a worker's DBOS does, before the worker has claimed any job."""
    table = "workflow_status" if database.is_sqlite else "dbos.workflow_status"
    run(lambda connection: connection.execute(text(f"UPDATE {table} SET status = 'PENDING'")))


def test_requests_at_once_make_one_job_for_a_key_and_keep_to_the_limit(add):
    once = Idempotency("key", "body")
    with ThreadPoolExecutor(6) as threads:
        assert len({job.id for job in threads.map(lambda _: add(once=once), range(6))}) == 1
        tries = [threads.submit(add, most=3) for _ in range(6)]
    assert [type(tried.exception()) for tried in tries].count(Busy) == 4
    assert add(once=once, most=3).id != add(once=once, tenant="other", most=3).id
    with pytest.raises(Conflict):
        add(once=replace(once, fingerprint="another body"))


def test_only_a_silent_worker_loses_its_job_and_it_can_then_change_nothing(database, run, add, sweep):
    living, silent, unclaimed = add(), add(), add()
    dequeue_all(database, run)
    for job in living, silent:
        run(jobs.claim_job, job.ticket)
        run(jobs.save_report, job.ticket, Report({}, b'"saved"'))
    waiting = add()
    sweep(0)
    run(jobs.save_report, living.ticket, None)
    sweep(SILENCE)
    before = living, silent, unclaimed, waiting
    after = [run(jobs.find_job, "acme", job.id) for job in before]
    assert [(job.state, job.failures) for job in after] == [("running", 0), ("queued", 1), ("queued", 0), ("queued", 0)]
    assert [old.ticket == new.ticket for old, new in zip(before, after, strict=True)] == [True, False, False, True]
    assert not run(jobs.claim_job, silent.ticket)
    assert not run(jobs.end_job, silent.ticket, "done", Report({}, b'"late"'))
    assert run(jobs.read_result, silent.id) == b'"saved"'
    assert run(jobs.end_job, after[1].ticket, "done", None)
    assert not run(jobs.end_job, after[1].ticket, "failed", None)


def test_tickets_rank_by_arrival_within_a_tenant_and_a_job_keeps_its_rank(database, run, add, tickets):
    def rank(job):
        table = "workflow_status" if database.is_sqlite else "dbos.workflow_status"
        ticket = run(jobs.find_job, job.tenant, job.id).ticket
        query = text(f"SELECT priority FROM {table} WHERE workflow_uuid = :ticket")
        return run(lambda connection: connection.scalar(query, {"ticket": ticket}))

    first, second, foreign = add(), add(), add(tenant="other")
    run(jobs.claim_job, second.ticket)
    third = add()
    run(tickets.release, second.ticket, None, failed=False)
    assert list(map(rank, [first, second, third, foreign])) == [1, 2, 3, 1]
    for job in first, second, third:
        run(jobs.cancel_job, "acme", job.id, at_once=True)
    assert rank(add()) == 1


def test_a_job_that_was_to_be_cancelled_is_not_tried_again(run, add, tickets):
    job = add()
    run(jobs.claim_job, job.ticket)
    assert run(jobs.cancel_job, "other", job.id, at_once=True) is None
    assert run(jobs.cancel_job, "acme", job.id, at_once=False) is None
    run(tickets.release, job.ticket, None, failed=True)
    assert run(jobs.find_job, "acme", job.id).state == "cancelled"


def test_an_ended_job_expires_with_its_ticket_and_no_other_does(database, database_url, run, add, sweep):
    ended = add()
    dequeue_all(database, run)
    queued = add()
    run(jobs.end_job, ended.ticket, "done", Report({}, b"{}"))
    sweep(0)
    assert rows_that_mention(database_url, ended.id) == {"jobs", "job_results"}
    sweep(1)
    assert rows_that_mention(database_url, ended.id, ended.ticket) == set()
    assert run(jobs.read_request, queued.id) == b"request"


def test_an_erased_namespace_takes_its_own_tickets_only(database_url, run, add, tickets):
    erased, kept = add(), add(tenant="other")
    run(erase_namespace, "acme", "plans")
    run(tickets.discard_namespace, erased.namespace_id)
    assert rows_that_mention(database_url, erased.id, erased.namespace_id) == set()
    assert len(rows_that_mention(database_url, kept.ticket)) > 1


def test_of_a_tenants_inactive_checkpoints_the_spared_the_promoted_and_the_newest_stay(run):
    ids = []
    for k, tenant in enumerate(["acme"] * 5 + ["other"]):
        checkpoint = replace(shipped("graph"), recipe={"number": k})
        run(store_checkpoint, run(open_namespace, tenant, f"plans{k % 2}", 10).id, checkpoint, {"promoted": k == 1})
        ids.append(checkpoint.id)
    run(prune_checkpoints, "acme", 3, spared=ids[0])
    assert [row.id for row in run(list_checkpoints, "acme")] == [ids[4], ids[1], ids[0]]
    assert len(run(list_checkpoints, "other")) == 1
