"""What routes depend on."""

from typing import Annotated

import msgspec
from fastapi import Depends, File, Header, Path, Query, Request, Response, UploadFile
from starlette.formparsers import MultiPartParser

from app.gateway import Call
from app.jobs.jobs import Jobs
from app.parsing import NAMESPACE_PATTERN
from app.service import Service
from app.submission import Submission
from solver.files.messages import quoted
from solver.problem import BadInput

MultiPartParser.spool_max_size = 0  # no limit: an upload is in memory already, and is never to need the disk


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


async def _jobs(request: Request) -> Jobs:
    jobs: Jobs = request.app.state.jobs
    return jobs


async def _call(request: Request) -> Call:
    if request.scope["query_string"]:
        _check_query(request)
    call: Call = request.scope["call"]
    return call


def _check_query(request: Request) -> None:
    """FastAPI would ignore a parameter that the route does not have, and do something else than was meant."""
    operation = request.app.openapi()["paths"][request.scope["route"].path][request.method.lower()]
    known = [parameter["name"] for parameter in operation.get("parameters", ()) if parameter["in"] == "query"]
    for name in request.query_params:
        if name not in known:
            raise BadInput(f"unknown query parameter {quoted(name)}; this route takes {', '.join(known) or 'none'}")


async def _upload(
    request: Request, file: Annotated[UploadFile, File(description="JSON, MPS, CPLEX LP or OPB, gzipped or not.")]
) -> Submission:
    for name, part in (await request.form()).multi_items():
        if part is not file:
            raise BadInput(f"the form has an extra part {quoted(name)}; send one file, and any options in the query")
    return Submission(await file.read(), "file", file.filename or "")


TheService = Annotated[Service, Depends(_service)]
TheJobs = Annotated[Jobs, Depends(_jobs)]
TheCall = Annotated[Call, Depends(_call)]
Upload = Annotated[Submission, Depends(_upload)]
NamespaceName = Annotated[str, Path(pattern=NAMESPACE_PATTERN)]
NamespaceFilter = Annotated[str | None, Query(pattern=NAMESPACE_PATTERN)]
IdempotencyKey = Annotated[str | None, Header(description="Sent again with the same body, it gives the same job.")]


class Json(Response):
    """JSON that is already written."""

    media_type = "application/json"

    @classmethod
    def of(cls, content: object, status: int = 200) -> "Json":
        return cls(msgspec.json.encode(content), status)
