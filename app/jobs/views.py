"""A job as its owner sees it."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Literal, cast

import msgspec

from app.replies import Described, FileReply, Reply
from app.store.jobs import Kind, State
from solver.pool import Status


@dataclass
class Progress(Described):
    seconds: float = 0.0
    """How much of the time limit is spent."""
    stage: Literal["solving", "reading", "labelling", "training", "comparing"] | None = None
    stage_done: float | None = None
    """Of a retrain: how far its stage has come, from 0 to 1."""
    status: Status | None = None
    """Of a solve, as are the rest: that of the best so far."""
    objective: float | None = None
    bound: float | None = None
    gap: float | None = None


@dataclass
class RetrainResult(Described):
    promoted: bool
    """Whether the candidate became the active checkpoint."""
    checkpoint: str
    """The candidate's id. It is stored either way."""
    previous: str
    """The id of the checkpoint that it was trained from and compared with."""
    trained_on: int
    """How many problems."""
    held_out: dict[str, Any]
    """On the newest `problems`: the gaps of `candidate`, `active` and `cbc`, and the `gains` in standard errors."""


@dataclass
class JobSummary(Described):
    id: str
    state: State
    kind: Kind
    namespace: str
    time_limit: float
    progress: Progress
    failures: int
    """How many tries were lost with their process. The third fails the job."""
    error: str | None
    """Why it failed."""
    created_at: datetime
    started_at: datetime | None
    ended_at: datetime | None


@dataclass
class Job(JobSummary):
    result: Reply | FileReply | RetrainResult | None
    """Of a solve, the reply of `/solve` or `/solve/file`: the best so far, until the job has ended."""


@dataclass
class JobPage(Described):
    jobs: list[JobSummary]
    """Newest first."""
    next: str | None
    """The `before` of the next page, if there is one."""


def summary_of(row: Any) -> JobSummary:
    times = (at and datetime.fromtimestamp(at, UTC) for at in (row.created_at, row.started_at, row.ended_at))
    progress = Progress(**row.progress)
    return JobSummary(
        row.id, row.state, row.kind, row.namespace, row.time_limit, progress, row.failures, row.error, *times
    )


def job_of(row: Any, result: bytes | None) -> Job:
    """Only msgspec can write this, as the result stays the JSON that it is."""
    return Job(**vars(summary_of(row)), result=cast(Reply, result and msgspec.Raw(result)))
