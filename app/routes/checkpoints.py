"""Listing checkpoints, and rolling forward or back."""

from typing import Annotated

from fastapi import APIRouter, Path

from app.memory import checkpoints
from app.memory.checkpoints import CheckpointEntry, CheckpointList, find_checkpoints
from app.parsing import NAMESPACE_PATTERN
from app.routes.common import Json, NamespaceFilter, TheCall, TheService
from app.routes.openapi import errors
from solver.problem import BadInput

router = APIRouter(tags=["retraining"], responses=errors(401, 404, 422, 503))


@router.get("/checkpoints", response_model=CheckpointList)
async def list_checkpoints(service: TheService, call: TheCall, namespace: NamespaceFilter = None) -> Json:
    """The retrained and the shipped checkpoints of each namespace, and which are active."""
    return Json.of(CheckpointList(await service.database.run(find_checkpoints, call.tenant, namespace)))


@router.post("/checkpoints/{id}/activate", response_model=CheckpointEntry, responses=errors(409))
async def activate(
    service: TheService,
    call: TheCall,
    id: Annotated[str, Path(pattern=NAMESPACE_PATTERN)],
    namespace: NamespaceFilter = None,
) -> Json:
    """Make it the active one, on every server and with every slot kept.

    A shipped checkpoint needs `namespace` if several have left it.
    """
    if call.body.strip() not in (b"", b"{}"):
        raise BadInput("the body must be empty; the namespace goes in the query, as ?namespace=NAME")
    return Json.of(await checkpoints.activate(service, call.tenant, id, namespace))
