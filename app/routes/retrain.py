"""Retraining on a namespace's own problems."""

from fastapi import APIRouter

from app.jobs.retraining import RetrainBody
from app.jobs.views import JobSummary
from app.routes.common import IdempotencyKey, Json, TheCall, TheJobs
from app.routes.openapi import errors, raw_body

router = APIRouter(tags=["retraining"], responses=errors(401, 409, 422, 429, 503))


@router.post("/retrain", status_code=202, response_model=JobSummary, openapi_extra=raw_body(RetrainBody))
async def retrain(jobs: TheJobs, call: TheCall, idempotency_key: IdempotencyKey = None) -> Json:
    """Queue a job that fine-tunes the active checkpoint, and promotes the candidate if it is better beyond noise.

    A namespace with fewer than 20 different problems gets 409.
    """
    return Json.of(await jobs.retrain(call.tenant, call.body, idempotency_key), 202)
