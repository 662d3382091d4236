"""Solving a model as other solvers do: until it is proved, or until its time is up."""

import math
import time
import warnings
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Literal, cast

from ltmn_client.client import JOB_SECONDS, Client, shared_client
from ltmn_client.errors import LtmnError
from ltmn_client.model import Floats, Model
from ltmn_client.schemas import Job, Reply, Request

LEAST_SECONDS, REQUEST_SECONDS = 0.001, 60.0  # the time limits that a request may have
FIRST_SECONDS = 50.0  # of a longer solve, before it goes on in a job; proxies tend to hang up after a minute
POLL_SECONDS = 0.5
BUSY = 429
SERVER_OPTIONS = ("namespace", "memory", "model", "seed", "tolerance")


@dataclass(frozen=True, eq=False)
class Outcome:
    """`solved` is proved to within the gap that was asked for. After `stopped` there may or may not be an `x`."""

    status: Literal["solved", "infeasible", "stopped"]
    x: Floats | None = None
    objective: float | None = None
    bound: float | None = None
    seconds: float = 0.0

    @property
    def gap(self) -> float | None:
        if self.objective is None or self.bound is None:
            return None
        return abs(self.bound - self.objective) / max(abs(self.objective), 1e-9)

    def __str__(self) -> str:
        figures = {"objective": self.objective, "bound": self.bound}
        known = "".join(f", {name} {value:.15g}" for name, value in figures.items() if value is not None)
        return f"{self.status} after {self.seconds:.3f} s{known}"


def solve(
    model: Model, time_limit: float | None, gap: float | None, verbose: bool, options: Mapping[str, Any]
) -> Outcome:
    """`options` may have `url`, `key` and `SERVER_OPTIONS`. Any other was meant for another solver."""
    started = time.monotonic()
    given = {name: value for name, value in options.items() if value is not None}
    if ignored := [name for name in given if name not in ("url", "key", *SERVER_OPTIONS) and given[name]]:
        warnings.warn(f"ltmn ignores the options {', '.join(ignored)}", RuntimeWarning, stacklevel=3)

    def log(message: object) -> None:
        if verbose:
            print(f"ltmn: {message}", flush=True)

    outcome = Outcome("infeasible")
    if not model.contradictory:
        gap, limit = float(gap or 0), math.inf if time_limit is None else float(time_limit)
        request = model.request() | cast(Request, {name: given[name] for name in SERVER_OPTIONS if name in given})
        client = shared_client(given.get("url"), given.get("key"))
        outcome = _outcome(model, _replies(client, request | {"gap": gap}, limit, log), gap)
    outcome = replace(outcome, seconds=time.monotonic() - started)
    log(outcome)
    return outcome


def _replies(client: Client, request: Request, limit: float, log: Callable[[object], None]) -> list[Reply]:
    """That of a request, and then, if there is need and time, that of a job which begins from its best."""
    if limit <= REQUEST_SECONDS:
        return [client.solve(**request | {"time_limit": max(limit, LEAST_SECONDS)})]
    deadline = time.monotonic() + limit
    try:
        first = client.solve(**request | {"time_limit": FIRST_SECONDS})
    except LtmnError as error:
        if error.status != BUSY or time.monotonic() >= deadline:
            raise
        return _in_a_job(client, request, deadline, log)  # others' first requests outlast our retries, but a job waits
    if _is_final(first, request["gap"]) or time.monotonic() >= deadline:
        return [first]
    log(f"objective {first['objective']} and bound {first['bound']} so far")
    return [first, *_in_a_job(client, request | {"start": first["x"] or request.get("start")}, deadline, log)]


def _in_a_job(client: Client, request: Request, deadline: float, log: Callable[[object], None]) -> list[Reply]:
    """The job's reply, if it gets as far as to have one."""
    left = min(max(deadline - time.monotonic(), LEAST_SECONDS), JOB_SECONDS)
    job = client.submit(**request | {"time_limit": left})
    try:
        log(f"going on in job {job['id']}")
        job = _ended(client, job, deadline)
    except BaseException:  # Ctrl-C above all: nobody is left to want the answer
        with suppress(LtmnError):
            client.cancel(job["id"])
        raise
    if job["state"] == "failed":
        warnings.warn(f"ltmn's job {job['id']} failed: {job['error']}", RuntimeWarning, stacklevel=5)
    return [job["result"]] if job["result"] else []


def _ended(client: Client, job: Job, deadline: float) -> Job:
    """A job's own time limit does not count its wait in the queue, so it is cancelled at our deadline."""
    while (left := deadline - time.monotonic()) > 0:
        time.sleep(min(POLL_SECONDS, left))
        if (job := client.job(job["id"]))["ended_at"]:
            return job
    return client.cancel(job["id"])


def _is_final(reply: Reply, gap: float) -> bool:
    within_gap = gap > 0 and reply["gap"] is not None and reply["gap"] <= gap
    return within_gap or reply["status"] in ("optimal", "infeasible")


def _outcome(model: Model, replies: list[Reply], gap: float) -> Outcome:
    """The best assignment and the tightest bound of all replies: a job that is cut short may have neither yet."""
    if any(reply["status"] == "infeasible" for reply in replies):
        return Outcome("infeasible")
    best, tightest = (max, min) if model.sense == "max" else (min, max)
    bound = tightest((reply["bound"] for reply in replies if reply["bound"] is not None), default=None)
    found = [solution for reply in replies for solution in reply["solutions"]]
    if not found:
        return Outcome("stopped", bound=bound)
    solution = best(found, key=lambda solution: solution["objective"])
    status: Literal["solved", "stopped"] = "solved" if _is_final(replies[-1], gap) else "stopped"
    return Outcome(status, model.point(solution["x"]), solution["objective"], bound)
