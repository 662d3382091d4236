"""Solving on a server."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from app.commands.progress import Progress
from app.commands.summary import Fields
from app.errors import Refusal
from ltmn_client import Client, LtmnError
from ltmn_client.schemas import Job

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
    if start is None:
        if options.get("time_limit", 0) > WAIT_SECONDS:
            return _in_a_job(client, lambda: client.submit_file(file, **options), progress)
        with _waiting(progress):
            return client.solve_file(file, **options)
    body, of_file = _read(file, start, options, progress)
    if body["time_limit"] > WAIT_SECONDS:
        return of_file(_in_a_job(client, lambda: client.submit(**body), progress))
    with _waiting(progress):
        return of_file(client.solve(**body))


def compare(client: Client, file: Path, start: Path | None, options: dict[str, Any], progress: Progress) -> Fields:
    body, of_file = _read(file, start, {"memory": "off"} | options, progress)
    progress.stage("the server is solving, and then CBC")
    comparison = client.compare(**body)
    return {**comparison, "ltmn": of_file(comparison["ltmn"])}


def _read(
    file: Path, start: Path | None, options: dict[str, Any], progress: Progress
) -> tuple[dict[str, Any], Callable[[Fields], Fields]]:
    """A body, for a route that takes no file or a start that no URL holds, and what makes its reply a file's."""
    from app.commands import local  # the readers take a while to import
    from app.parsing.problems import problem_to_json, rows_in_json

    request = local.read(file, start, options, progress)
    problem = request.problem

    def of_file(reply: Fields) -> Fields:
        conflict = reply["conflict"] and sorted(set(rows_in_json(problem)[reply["conflict"]].tolist()))
        return {**reply, "conflict": conflict, "names": problem.names, "constants": problem.constants}

    more = {"tolerance": problem.tolerance, "namespace": request.namespace, "memory": request.memory}
    return problem_to_json(problem) | vars(request.options) | more, of_file


@contextmanager
def _waiting(progress: Progress) -> Iterator[None]:
    """For a request that ends so soon that Ctrl-C may as well wait for it."""
    progress.stage("waiting for the server")
    with progress.winding_up():
        yield


def _in_a_job(client: Client, submit: Callable[[], Job], progress: Progress) -> Fields:
    with _waiting(progress):
        job = submit()
        id = job["id"]
        try:
            with suppress(KeyboardInterrupt), progress.winding_up(breaking=True):
                for job in () if progress.interrupted else client.events(id):
                    progress.stage(f"job {id} is {job['state']}", job["progress"].copy)
            if progress.interrupted:
                job = client.cancel(id)
        except LtmnError as error:
            raise Refusal(f"lost sight of job {id}: {error}") from None
    ending = f"job {id} failed: {job['error']}" if job["state"] == "failed" else f"job {id} was cancelled"
    if job["result"] is None:
        raise KeyboardInterrupt if progress.interrupted else Refusal(ending)
    if job["state"] != "done" and not progress.interrupted:
        print(f"ltmn: {ending}; this is its best so far", file=sys.stderr)
    result: Fields = job["result"]
    return result
