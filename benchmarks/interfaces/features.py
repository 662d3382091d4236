"""Solving features in process, over HTTP, through the client and as jobs. Counted work makes each do the same."""

import gzip
import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import httpx
import msgspec
import numpy as np

from app import comparison
from app.parsing import RequestLimits, problem_to_json
from app.replies import Reply
from app.replying import reply_to
from app.submission import Submission
from benchmarks.interfaces.inputs import ROUNDS, cell, medians, problem_of, request_of
from benchmarks.scoring import table
from benchmarks.writing import write_files
from ltmn_client import Client
from ltmn_client.bodies import body_of, encode
from model import families, pipeline
from model.checkpoint import shipped
from solver.problem import Problem
from solver.stop import Stop

COUNTED: dict[str, Any] = {"seed": 1, "work_limit": 300_000_000, "time_limit": 5}
COLUMNS = "In process", "HTTP", "Client", "Job"
LIMITS = RequestLimits()
BATCHES = {"small": 10, "large": 1000}  # problems of the paper's

Calls = dict[str, Callable[[], object]]


def _reply(submission: Submission) -> Reply:
    request = submission.parse(LIMITS)
    stop = Stop(request.options.time_limit, work_limit=request.options.work_limit or math.inf)
    answer = pipeline.answer(request.problem, request.options, shipped("graph").network, None, stop)
    return reply_to(answer, stop.elapsed, None, named=submission.is_file)


def _in_process(submission: Submission) -> bytes:
    return msgspec.json.encode(_reply(submission))


def _impossible(problem: Problem) -> Problem:
    """The first row asks for more than all its variables can give."""
    lower, upper = problem.lower.copy(), problem.upper.copy()
    lower[0], upper[0] = abs(problem.A[[0]]).sum() + 1, np.inf
    return replace(problem, lower=lower, upper=upper)


class Features:
    def __init__(self, http: httpx.Client, client: Client, folder: Path) -> None:
        self._http, self._client, self._folder = http, client, folder

    def table(self) -> str:
        rows = []
        for size, rounds in ROUNDS.items():
            for feature, calls in self._calls(size):
                taken = medians(calls, rounds)
                rows.append([feature, size, *(cell(taken.get(column)) for column in COLUMNS)])
        return table(["Feature", "Input", *COLUMNS], sorted(rows, key=lambda row: row[0]))

    def _calls(self, size: str) -> Iterator[tuple[str, Calls]]:
        problem = problem_of(size)
        yield "Solve", self._solve(request_of(problem, **COUNTED))
        yield "Explain", self._solve(request_of(_impossible(problem), explain=True, **COUNTED))
        loose = families.cover(np.random.default_rng(9), *((100, 40, 0.1) if size == "small" else (10_000, 500)))
        yield "1,000 samples", self._solve(request_of(loose, method="sample", samples=1000, temperature=1, **COUNTED))
        yield "Batch", self._batch([request_of(families.paper(np.random.default_rng(k))) for k in range(BATCHES[size])])
        yield "Compare", self._compare(request_of(problem if size == "small" else loose, **COUNTED | {"time_limit": 1}))
        paths = write_files(problem, self._folder, size)
        paths["json.gz"] = self._folder / f"{size}.json.gz"
        paths["json.gz"].write_bytes(gzip.compress(msgspec.json.encode(problem_to_json(problem))))
        for form, path in paths.items():
            yield f"File, {form}", self._file(path)

    def _post(self, route: str, **request: Any) -> bytes:
        return self._http.post(route, **request).raise_for_status().content

    def _solve(self, request: dict[str, Any]) -> Calls:
        body, client = encode(body_of(request)), self._client
        return {
            "In process": partial(_in_process, Submission(body)),
            "HTTP": partial(self._post, "/solve", content=body),
            "Client": lambda: client.solve(**request),
            "Job": lambda: client.wait(client.submit(**request)["id"]),
        }

    def _batch(self, requests: list[Any]) -> Calls:
        bodies = [encode(body_of(request)) for request in requests]
        return {
            "In process": lambda: [_in_process(Submission(body)) for body in bodies],
            "HTTP": partial(self._post, "/solve/batch", content=b'{"requests":[%b]}' % b",".join(bodies)),
            "Client": lambda: self._client.solve_batch(requests),
        }

    def _compare(self, request: dict[str, Any]) -> Calls:
        submission = Submission(encode(body_of(request)))
        return {
            "In process": lambda: comparison.compare(submission.parse(LIMITS), _reply(submission)),
            "HTTP": partial(self._post, "/compare", content=submission.data),
            "Client": lambda: self._client.compare(**request),
        }

    def _file(self, path: Path) -> Calls:
        data = path.read_bytes()
        options: dict[str, Any] = COUNTED | {"memory": "off"}
        return {
            "In process": partial(_in_process, Submission(data, "file", path.name, options)),
            "HTTP": partial(self._post, "/solve/file", files={"file": (path.name, data)}, params=options),
            "Client": lambda: self._client.solve_file(path, **options),
            "Job": lambda: self._client.wait(self._client.submit_file(path, **options)["id"]),
        }
