"""What a supervisor and a monitor ask."""

from typing import Literal

from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from app.routes.common import TheService
from app.routes.openapi import errors

router = APIRouter(tags=["health"])


@router.get("/health", openapi_extra={"security": []})
async def health() -> dict[Literal["status"], Literal["alive"]]:
    """The server is alive."""
    return {"status": "alive"}


@router.get("/ready", responses=errors(503), openapi_extra={"security": []})
async def ready(service: TheService) -> dict[Literal["status"], Literal["ready"]]:
    """The kernels are loaded, and the database can be reached."""
    await service.database.ping()
    return {"status": "ready"}


@router.get("/metrics", response_class=PlainTextResponse, responses=errors(401, 503))
async def metrics() -> Response:
    """Counters, in the format of Prometheus."""
    return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)
