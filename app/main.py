"""The application: its parts wired together."""

import gc
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from typing import NoReturn

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi_offline import FastAPIOffline

from app.access import Access
from app.bodies import Bodies
from app.gateway import Gateway
from app.jobs.jobs import Jobs
from app.parsing.fields import in_our_words
from app.routes import checkpoints, health, memory, page, retrain, solve
from app.routes import jobs as job_routes
from app.routes.openapi import complete
from app.service import Service
from solver.problem import BadInput

ROUTERS = [solve.router, job_routes.router, retrain.router, checkpoints.router, memory.router, health.router]


def create_app(service: Service, jobs: Jobs) -> FastAPI:
    access = Access(service.database, service.settings.published_host)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        await access.start()
        async with service.running(), jobs.running():
            gc.freeze()  # a full collection of all that is loaded would outlast a deadline's allowance
            yield

    app = FastAPIOffline(
        title="ltmn",
        summary="Solves 0-1 linear programs under a deadline, and remembers them.",
        version=version("ltmn"),
        lifespan=lifespan,
        redoc_url=None,
        static_url="/static/docs",
        swagger_ui_parameters={"validatorUrl": None},
        exception_handlers={RequestValidationError: _as_bad_input, 405: _with_all_methods},
    )
    app.state.service, app.state.jobs = service, jobs
    app.add_middleware(Gateway, access=access, bodies=Bodies(service.settings))
    for router in ROUTERS:
        app.include_router(router)
    page.add_to(app)
    complete(app.openapi())
    return app


async def _as_bad_input(_: Request, error: RequestValidationError) -> NoReturn:
    """FastAPI's own reply would repeat the input, however long."""
    first = error.errors()[0]
    field, *indices = first["loc"][1:] or first["loc"]
    raise BadInput(f"{field}{''.join(f'[{index}]' for index in indices)}: {in_our_words(first['msg'])}")


async def _with_all_methods(request: Request, _: Exception) -> JSONResponse:
    """Starlette's own reply would name those of the path's first route only."""
    route = getattr(request.scope.get("route"), "path", None)
    allowed = ", ".join(request.app.openapi()["paths"].get(route, ["get"])).upper()
    return JSONResponse({"detail": f"this route takes {allowed}"}, 405, {"Allow": allowed})
