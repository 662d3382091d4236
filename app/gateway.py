"""What every request passes through: an id, the check of its key, its body, one form of error, a log line."""

import asyncio
import re
import secrets
import time
from collections.abc import Awaitable
from dataclasses import dataclass
from typing import TypeVar

from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app import metrics
from app.access import Access
from app.bodies import Bodies, replaying
from app.errors import refusal_for
from app.logs import log, request_id
from app.memory.memory import Visit
from solver.files import TooLarge
from solver.problem import BadInput

T = TypeVar("T")

OPEN_PATHS = re.compile(r"/|/health|/ready|/docs|/openapi\.json|/static/.*")  # every other needs a tenant
POLLED = ("/health", "/ready", "/metrics", "/jobs", "/jobs/{id}", "/checkpoints", "/memory/{namespace}")
CLIENT_ID = re.compile(r"[\w.-]{1,64}", re.ASCII)
HUNG_UP = 499  # in logs and metrics only


@dataclass(frozen=True)
class Call:
    """A request that has been let in."""

    tenant: str
    body: bytes
    started: float  # when the body had arrived, on `time.monotonic`
    receive: Receive

    @property
    def visit(self) -> Visit:
        return Visit(self.tenant, self.started)

    async def attend(self, work: Awaitable[T]) -> T:
        """Await `work`, and cancel it if the client hangs up."""
        working, hang_up = asyncio.ensure_future(work), asyncio.ensure_future(self.receive())
        hang_up.add_done_callback(lambda _: working.cancel())
        try:
            return await working
        except asyncio.CancelledError:
            if hang_up.done():
                raise ClientDisconnect from None
            raise
        finally:
            hang_up.cancel()


class Gateway:
    def __init__(self, app: ASGIApp, access: Access, bodies: Bodies) -> None:
        self._app = app
        self._access = access
        self._bodies = bodies

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        began, headers, status = time.monotonic(), Headers(scope=scope), HUNG_UP
        given = headers.get("x-request-id", "")
        own_id = given if CLIENT_ID.fullmatch(given) else secrets.token_hex(8)
        request_id.set(own_id)

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message.get("headers", ()), (b"x-request-id", own_id.encode())]
            await send(message)

        try:
            await self._let_in(scope, headers, receive, send_with_id, began)
        except ClientDisconnect:
            pass
        except Exception as error:
            response = _error_response(error)
            if status == HUNG_UP:  # nothing has been sent yet
                await response(scope, receive, send_with_id)
        _record(scope, status, time.monotonic() - began)

    async def _let_in(self, scope: Scope, headers: Headers, receive: Receive, send: Send, began: float) -> None:
        if OPEN_PATHS.fullmatch(scope["path"]):
            return await self._app(scope, receive, send)
        peer, _ = scope.get("client") or ("", 0)
        scope["tenant"] = tenant = await self._access.tenant(headers, peer)
        checking = time.monotonic() - began  # the body may have been waiting all this time
        async with self._bodies.received(headers, receive) as (body, arrived):
            scope["call"] = Call(tenant, body, arrived - checking, receive)
            await self._app(scope, replaying(body, receive), send)


def _error_response(error: Exception) -> Response:
    if isinstance(error, BadInput):
        return JSONResponse({"detail": str(error)}, 413 if isinstance(error, TooLarge) else 422)
    if refusal := refusal_for(error):
        return JSONResponse({"detail": str(refusal)}, refusal.status, refusal.headers)
    log.error("a request failed", exc_info=error)
    return JSONResponse({"detail": "internal error; the server's log has the cause"}, 500)


def _record(scope: Scope, status: int, seconds: float) -> None:
    """The route is the pattern, not the path, which may hold a user's names."""
    route = getattr(scope.get("route"), "path", "none")
    metrics.REQUESTS.labels(route, status).inc()
    metrics.REQUEST_SECONDS.labels(route).observe(seconds)
    fields = {"method": scope["method"], "route": route, "status": status, "tenant": scope.get("tenant")}
    write = log.debug if scope["method"] == "GET" and route in POLLED and status in (200, 404) else log.info
    write("request", extra={"fields": {**fields, "seconds": round(seconds, 6)}})
