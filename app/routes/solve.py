"""Solving, now."""

from dataclasses import replace
from typing import Annotated

from fastapi import APIRouter, Query

from app.batch import solve_batch
from app.parsing import BatchBody, CompareBody, FileOptions, JsonProblem, SolveBody
from app.replies import BatchReply, Comparison, FileReply, Reply
from app.routes.common import Json, TheCall, TheService, Upload
from app.routes.openapi import errors, raw_body
from app.submission import Submission

router = APIRouter(tags=["solve"], responses=errors(401, 413, 415, 422, 429, 503))


@router.post("/solve", response_model=Reply, openapi_extra=raw_body(SolveBody))
async def solve(service: TheService, call: TheCall) -> Json:
    """The best checked answer that can be found within `time_limit`. All four statuses come with HTTP 200."""
    return Json(await call.attend(service.solve(call.visit, Submission(call.body), call.started)))


@router.post("/solve/file", response_model=FileReply, responses=errors(400))
async def solve_file(
    service: TheService, call: TheCall, upload: Upload, options: Annotated[FileOptions, Query()]
) -> Json:
    """Solve a file, which keeps its own sense. The reply adds the variables' names."""
    submission = replace(upload, query=options.model_dump(exclude_unset=True))
    return Json(await call.attend(service.solve(call.visit, submission, call.started)))


@router.post("/solve/batch", response_model=BatchReply, openapi_extra=raw_body(BatchBody))
async def batch(service: TheService, call: TheCall) -> Json:
    """Solve up to 1,000 requests in at most 60 s. A bad one gets an error and spoils no other."""
    return Json(await call.attend(solve_batch(service, call.visit, call.body, call.started)))


@router.post("/compare", response_model=Comparison, openapi_extra=raw_body(CompareBody))
async def compare(service: TheService, call: TheCall) -> Json:
    """Solve, then give CBC the same problem and the same time limit. Both answers are checked."""
    return Json(await call.attend(service.compare(call.visit, call.body, call.started)))


@router.post("/problems/read", response_model=JsonProblem, responses=errors(400))
async def read_problem(service: TheService, call: TheCall, upload: Upload) -> Json:
    """A file's problem as the body of a request to `/solve`."""
    return Json(await call.attend(service.convert(upload)))
