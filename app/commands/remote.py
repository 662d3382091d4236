"""Solving on a server."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from app.commands.progress import Progress
from app.commands.summary import Fields
from app.errors import Refusal
from ltmn_client import Client, LtmnError

WAIT_SECONDS = 3  # a longer solve is a job, which can tell its progress and be stopped
BAD_INPUT = (413, 422)


@contextmanager
def connected(url: str, key: str | None) -> Iterator[Client]:
    try:
        with Client(url, key) as client:
            yield client
    except LtmnError as error:
        from solver.problem import BadInput

        raise (BadInput if error.status in BAD_INPUT else Refusal)(str(error)) from None


def solve(client: Client, file: Path, start: Path | None, options: dict[str, Any], progress: Progress) -> Fields:
    if start is None and options.get("time_limit", 0) <= WAIT_SECONDS:
        with _waiting(progress):
            return client.solve_file(file, **options)
    body, origins = _read(file, start, options, progress)
    if body["time_limit"] > WAIT_SECONDS:
        return _of_file(_in_a_job(client, body, progress), body, origins)
    with _waiting(progress):
        return _of_file(client.solve(**body), body, origins)


def compare(client: Client, file: Path, start: Path | None, options: dict[str, Any], progress: Progress) -> Fields:
    body, origins = _read(file, start, {"memory": "off"} | options, progress)
    progress.stage("the server is solving, and then CBC")
    comparison = client.compare(**body)
    return {**comparison, "ltmn": _of_file(comparison["ltmn"], body, origins)}


def _read(
    file: Path, start: Path | None, options: dict[str, Any], progress: Progress
) -> tuple[dict[str, Any], list[int]]:
    """A body for the routes that take no file, and which row of the file each of its rows is."""
    from app.commands import local  # the readers take a while to import
    from app.parsing.problems import problem_to_json, rows_in_json

    request = local.read(file, start, options, progress)
    more = {"tolerance": request.problem.tolerance, "namespace": request.namespace, "memory": request.memory}
    return problem_to_json(request.problem) | vars(request.options) | more, rows_in_json(request.problem).tolist()


def _of_file(reply: Fields, body: dict[str, Any], origins: list[int]) -> Fields:
    """The reply as `/solve/file` would have given it."""
    conflict = reply["conflict"] and sorted({origins[row] for row in reply["conflict"]})
    return {**reply, "conflict": conflict, "names": body["names"]}


@contextmanager
def _waiting(progress: Progress) -> Iterator[None]:
    """For a request that ends so soon that Ctrl-C may as well wait for it."""
    progress.stage("waiting for the server")
    with progress.winding_up():
        yield


def _in_a_job(client: Client, body: dict[str, Any], progress: Progress) -> Fields:
    with _waiting(progress):
        job = client.submit(**body)
    id = job["id"]
    try:
        for job in () if progress.interrupted else client.events(id):
            progress.stage(f"job {id} is {job['state']}", job["progress"].copy)
    except KeyboardInterrupt:
        progress.interrupted = True
    except LtmnError as error:
        raise Refusal(f"lost sight of job {id}: {error}") from None
    if progress.interrupted:
        job = client.cancel(id)
    ending = f"job {id} failed: {job['error']}" if job["state"] == "failed" else f"job {id} was cancelled"
    if job["result"] is None:
        raise KeyboardInterrupt if progress.interrupted else Refusal(ending)
    if job["state"] != "done" and not progress.interrupted:
        print(f"ltmn: {ending}; this is its best so far", file=sys.stderr)
    result: Fields = job["result"]
    return result
