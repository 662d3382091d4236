"""The queues, which DBOS keeps in our database. Each try of a job is one workflow there, named by its ticket.

A workflow has no arguments and no result, so DBOS holds nothing of a problem.
"""

import logging
import uuid
from collections.abc import Callable
from contextvars import Context
from typing import Any

from dbos import DBOS, DBOSClient, DBOSConfig, DBOSPortableJSONSerializer, EnqueueOptions, error
from sqlalchemy import Connection

from app.logs import log
from app.store.database import Database
from app.store.jobs import Kind, Report, release_job

APPLICATION, WORKFLOW = "ltmn", "try_job"
VERSION = "1"  # DBOS would otherwise leave the tickets of one release to workers of that release
ORPHANS = "orphans"  # a queue beside those of the two kinds, so that a dead worker's jobs wait for no others
TAKEN = ["PENDING", "SUCCESS", "ERROR"]
POLL_SECONDS, IDLE_POLL_SECONDS = 0.2, 1.0

dbos_log = logging.getLogger("dbos")
dbos_log.addHandler(logging.NullHandler())  # so that DBOS adds no handler, and its lines go through ours
dbos_log.addFilter(lambda record: record.levelno >= logging.ERROR and not _is_of_a_void_ticket(record))


class Tickets:
    """Each method that takes a connection is for `Database.run`."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._client = DBOSClient(
            system_database_engine=database.engine,
            application_name=APPLICATION,
            serializer=DBOSPortableJSONSerializer(),
            retry_connection_errors=False,
            lazy=True,
        )

    def migrate(self) -> None:
        """Make DBOS's own tables. Any number of processes may do so at once."""
        DBOS.migrate(self._database.url.render_as_string(hide_password=False))

    def issue(self, connection: Connection, job: Any, queue: str | None = None) -> None:
        """Queue a job's ticket, in the transaction that wrote it. Tenants take turns."""
        options = EnqueueOptions(
            queue_name=queue or job.kind,
            queue_partition_key=job.tenant,
            priority=job.turn,  # DBOS's own order is by time, in whole seconds on SQLite before 3.42
            workflow_name=WORKFLOW,
            workflow_id=job.ticket,
            app_version=VERSION,
        )
        self._client.enqueue_in_transaction(connection, options)

    def release(self, connection: Connection, ticket: str, report: Report | None, failed: bool) -> None:
        """End a try that did not finish, and queue the next if there is to be one."""
        if job := release_job(connection, ticket, report, failed):
            self.issue(connection, job)

    def take_over(self, connection: Connection, ticket: str) -> None:
        """As `release`, for a worker that has gone silent."""
        if job := release_job(connection, ticket, None, failed=True):
            log.warning("a silent worker's job is queued again", extra={"fields": {"job": job.id}})
            self.issue(connection, job, queue=ORPHANS)

    def taken(self, _: Connection) -> list[str]:
        """Those that have left the queue, whether or not their workers are still at them."""
        return self._find(status=TAKEN)

    def discard(self, _: Connection, tickets: list[str]) -> None:
        self._client.delete_workflows(tickets)

    def discard_namespace(self, connection: Connection, namespace_id: str) -> None:
        self.discard(connection, self._find(workflow_id_prefix=namespace_id))

    def _find(self, **filters: Any) -> list[str]:
        found = self._client.list_workflows(load_input=False, load_output=False, **filters)
        return [workflow.workflow_id for workflow in found]

    def listen(self, work: Callable[[str], None], solves_at_once: int) -> None:
        """Have threads of this process call `work` with each ticket that it takes, until `stop_listening`."""
        soon = IDLE_POLL_SECONDS if self._database.is_sqlite else POLL_SECONDS  # a lone server wakes its own queues
        for queue, at_once in {"solve": solves_at_once, "retrain": 1, ORPHANS: solves_at_once + 1}.items():
            seconds = soon if queue == "solve" else IDLE_POLL_SECONDS
            self._client.register_queue(
                queue, worker_concurrency=at_once, partition_worker_concurrency=at_once, polling_interval_sec=seconds
            )
        config = DBOSConfig(
            name=APPLICATION,
            application_version=VERSION,
            executor_id=uuid.uuid4().hex,  # so that DBOS recovers nothing by itself: the sweeper does, for all workers
            system_database_engine=self._database.engine,
            serializer=DBOSPortableJSONSerializer(),
            run_migrations=False,
            use_listen_notify=False,
            enable_otlp=False,
        )
        DBOS(config=config)

        @DBOS.workflow(name=WORKFLOW)
        def try_job() -> None:
            Context().run(work, str(DBOS.workflow_id))  # in a workflow's context, DBOS refuses to queue the next try

        DBOS.launch()

    def wake(self, kind: Kind) -> None:
        """While listening, look at a queue now."""
        DBOS.wake_queue(kind)

    def stop_listening(self) -> None:
        """Calls of `work` go on. DBOS cannot record their end, which is no fault: a sweeper deletes their tickets."""
        dbos_log.disabled = True
        DBOS.destroy()


def _is_of_a_void_ticket(record: logging.LogRecord) -> bool:
    """Neither this nor DBOS's warnings, which repeat at every poll of an outage, are news."""
    return isinstance(record.exc_info and record.exc_info[1], error.DBOSNonExistentWorkflowError)
