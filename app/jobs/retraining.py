"""A job that retrains a namespace's checkpoint. What happens to the network itself is in `model.training.retrain`."""

import random
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, replace
from functools import partial
from itertools import islice
from typing import Any

import msgspec
from pydantic import Field
from sqlalchemy import Connection

from app.errors import Conflict
from app.jobs.views import Progress, RetrainResult
from app.jobs.work import Work, persistently
from app.logs import log
from app.memory.scribe import BankId
from app.parsing import NAMESPACE_PATTERN
from app.parsing.fields import DAY, MAX_COUNT, Fields
from app.parsing.members import decode_values, split_body
from app.processes.process import Process
from app.processes.session import Session
from app.service import Service
from app.settings import Settings
from app.store.banks import Snapshot, read_bank
from app.store.checkpoints import prune_checkpoints, store_checkpoint
from app.store.database import Database
from app.store.jobs import Order, Report, end_job
from app.store.namespaces import find_namespace
from app.store.problems import list_problems, read_problem
from model.bank import Core
from model.checkpoint import Checkpoint
from solver.problem import BadInput, Problem
from solver.stop import Stop


class RetrainBody(Fields):
    """Which checkpoint to retrain, on its namespace's stored problems."""

    namespace: str = Field("default", pattern=NAMESPACE_PATTERN)
    model: Core = "graph"
    time_limit: float = Field(600, gt=0, le=DAY)
    """Seconds for labelling, training and comparing together."""
    seed: int | None = Field(None, ge=0, le=MAX_COUNT)
    """Random unless given."""


async def order_retrain(service: Service, tenant: str, body: bytes) -> Order:
    """Check a request, and that its namespace has enough problems."""
    fields = tuple(RetrainBody.model_fields)
    asked = RetrainBody.checked(decode_values(split_body(body or b"{}", fields), fields))
    namespace = await service.database.run(find_namespace, tenant, asked.namespace)
    await service.memory.flush()
    bank_id = namespace.id if namespace else "", asked.model  # one that was never used has no problems
    async with service.solvers.aside() as process:
        await process.call(_count, service.settings, bank_id)
    return Order("retrain", asked.namespace, asked.time_limit, asked.model_dump_json().encode())


class Retraining(Work):
    async def run(self, process: Process, request: bytes) -> None:
        job, settings, asked = self.job, self.service.settings, RetrainBody.model_validate_json(request)
        seed = random.getrandbits(31) if asked.seed is None else asked.seed
        bank_id = job.namespace_id, asked.model
        retrained = await process.call(_retrain, settings, bank_id, seed, self.started, job.time_limit)
        if retrained is None:
            return
        candidate, result = retrained
        conclude = partial(_conclude, settings, job.tenant, job.ticket, self.report(), candidate, result)
        await persistently(self.service.memory.activate, job.tenant, job.namespace, asked.model, candidate, conclude)
        log.info("retrain concluded", extra={"fields": {"better": result.promoted, "checkpoint": candidate.id}})

    def report(self) -> Report:
        return Report(asdict(replace(self.latest or Progress(), seconds=round(self.elapsed, 3))))


def _conclude(
    settings: Settings,
    tenant: str,
    ticket: str,
    report: Report,
    candidate: Checkpoint,
    result: RetrainResult,
    connection: Connection,
    present: Snapshot,
) -> bool:
    """End the job and store its candidate, in the transaction that activates it. Say whether that is to happen.

    It replaces only the checkpoint that it was compared with, and not one that was activated in the meantime.
    """
    result = replace(result, promoted=result.promoted and present.checkpoint.id == result.previous)
    if not end_job(connection, ticket, "done", replace(report, result=msgspec.json.encode(result))):
        return False
    store_checkpoint(connection, present.namespace_id, candidate, asdict(result))
    displaces_none = result.promoted and present.retrained is None
    prune_checkpoints(connection, tenant, settings.max_checkpoints + displaces_none, candidate.id)
    return result.promoted


# The functions below run in a child process. They import torch, which the server's own process does without.


def _count(_: Session, settings: Settings, bank_id: BankId) -> None:
    from model.training.retrain import MIN_PROBLEMS, TooFewProblems, usable

    try:
        usable([(problem, None) for _, problem in islice(_stored(settings, bank_id), MIN_PROBLEMS)], bank_id[1])
    except TooFewProblems as error:
        raise Conflict(f"namespace: {error}") from None


def _retrain(
    session: Session, settings: Settings, bank_id: BankId, seed: int, started: float, time_limit: float
) -> tuple[Checkpoint, RetrainResult] | None:
    from model.training.retrain import MAX_PROBLEMS, retrain

    def progress(stage: Any, done: int, total: int) -> None:
        session.report(Progress(stage=stage, stage_done=round(done / total, 3)))

    progress("reading", 0, 1)
    with Database(settings.database_url).transaction() as connection:
        snapshot = read_bank(connection, Snapshot.empty(*bank_id))
    answers = {f.signature.digest: f.solutions[0] for f in snapshot.bank.fragments.values() if len(f.packed)}
    solved = [(problem, answers.get(digest)) for digest, problem in islice(_stored(settings, bank_id), MAX_PROBLEMS)]
    stop = Stop(time_limit, started, cancelled=session.cancelled.is_set)
    retrained = retrain(solved[::-1], snapshot.checkpoint, stop, progress, seed)
    if retrained is None:
        return None
    progress("comparing", 1, 1)
    candidate = replace(retrained.candidate)  # without its torch modules, which the receiver would have to import
    return candidate, RetrainResult(checkpoint=candidate.id, previous=snapshot.checkpoint.id, **retrained.report())


def _stored(settings: Settings, bank_id: BankId) -> Iterator[tuple[str, Problem]]:
    """The namespace's problems that the core can learn from, whichever model solved them, newest first."""
    from model.training.course import course_for

    (namespace_id, core), database = bank_id, Database(settings.database_url)
    with database.transaction() as connection:
        for digest, solved_with in list_problems(connection, namespace_id).items():
            with suppress(BadInput):  # it is over a limit that has been lowered since
                submission = read_problem(connection, namespace_id, solved_with, digest)
                if submission and course_for(core).fits(problem := submission.parse(settings.limits).problem):
                    yield digest, problem
