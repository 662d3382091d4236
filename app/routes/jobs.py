"""Solving in the background, and looking after jobs of either kind."""

from collections.abc import AsyncIterator
from dataclasses import replace
from typing import Annotated

import msgspec
from fastapi import APIRouter, Depends, Path, Query
from fastapi.sse import EventSourceResponse, ServerSentEvent

from app.jobs.views import Job, JobPage, JobSummary
from app.parsing import NAMESPACE_PATTERN, JobBody, JobFileOptions
from app.routes.common import IdempotencyKey, Json, NamespaceFilter, TheCall, TheJobs, Upload
from app.routes.openapi import errors, raw_body
from app.store.jobs import State
from app.submission import Submission

router = APIRouter(tags=["jobs"], responses=errors(401, 422, 503))

JobId = Annotated[str, Path(pattern=NAMESPACE_PATTERN)]


@router.post(
    "/jobs",
    status_code=202,
    response_model=JobSummary,
    responses=errors(409, 413, 415, 429),
    openapi_extra=raw_body(JobBody),
)
async def submit(jobs: TheJobs, call: TheCall, idempotency_key: IdempotencyKey = None) -> Json:
    """Queue a solve of up to a day. The reply leaves once the job is durable."""
    return Json.of(await jobs.solve(call.tenant, Submission(call.body, "job"), idempotency_key), 202)


@router.post("/jobs/file", status_code=202, response_model=JobSummary, responses=errors(400, 409, 413, 415, 429))
async def submit_file(
    jobs: TheJobs,
    call: TheCall,
    upload: Upload,
    options: Annotated[JobFileOptions, Query()],
    idempotency_key: IdempotencyKey = None,
) -> Json:
    """Queue the solve of a file, which keeps its own sense. The result adds the variables' names."""
    submission = replace(upload, kind="job file", query=options.model_dump(exclude_unset=True))
    return Json.of(await jobs.solve(call.tenant, submission, idempotency_key), 202)


@router.get("/jobs", response_model=JobPage)
async def page(
    jobs: TheJobs,
    call: TheCall,
    namespace: NamespaceFilter = None,
    state: State | None = None,
    before: Annotated[str | None, Query(pattern=NAMESPACE_PATTERN, description="The last page's `next`.")] = None,
    limit: Annotated[int, Query(ge=1, le=1_000)] = 100,
) -> Json:
    """The tenant's jobs, newest first and without their results."""
    return Json.of(await jobs.page(call.tenant, namespace, state, before, limit))


@router.get("/jobs/{id}", response_model=Job, responses=errors(404))
async def get(jobs: TheJobs, call: TheCall, id: JobId) -> Json:
    """A job's state and progress, with the best so far."""
    return Json.of(await jobs.get(call.tenant, id))


async def _summary(jobs: TheJobs, call: TheCall, id: JobId) -> JobSummary:
    return await jobs.summary(call.tenant, id)


@router.get("/jobs/{id}/events", response_class=EventSourceResponse, responses=errors(404))
async def events(
    jobs: TheJobs, call: TheCall, job: Annotated[JobSummary, Depends(_summary)]
) -> AsyncIterator[ServerSentEvent]:
    """The job as JSON, now and whenever it changes. The last event, of its end, also has the result."""
    async for changed in jobs.follow(call.tenant, job):
        yield ServerSentEvent(raw_data=msgspec.json.encode(changed).decode())


@router.post("/jobs/{id}/cancel", response_model=Job, responses=errors(404))
async def cancel(jobs: TheJobs, call: TheCall, id: JobId) -> Json:
    """Stop a job and keep its best so far. One that has ended stays as it is."""
    return Json.of(await jobs.cancel(call.tenant, id))
