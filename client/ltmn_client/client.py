"""A method for each route of the server."""

import os
import string
import time
import uuid
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, Self, Unpack, cast
from urllib.parse import quote

import httpx
import msgspec
import numpy as np
from numpy.typing import ArrayLike

from ltmn_client.bodies import body_of, encode
from ltmn_client.connection import FIRST_PAUSE_SECONDS, Connection, url_and_key
from ltmn_client.errors import LtmnError
from ltmn_client.schemas import (
    Bank,
    Checkpoint,
    Comparison,
    Failure,
    Fields,
    FileReply,
    Job,
    Network,
    Options,
    Reply,
    Request,
    State,
)

File = str | os.PathLike[str]

JOB_SECONDS = 86_400.0  # the longest that the server takes


class Client:
    """Threads may share one; processes may not. Whatever goes wrong with a request raises `LtmnError`."""

    def __init__(self, url: str | None = None, key: str | None = None, *, retries: int = 6) -> None:
        """`url` and `key` default to `LTMN_URL`, or else `http://127.0.0.1:8000`, and to `LTMN_API_KEY`.

        After a 429, a 503 or a lost connection a request is tried `retries` more times, with pauses that double.
        """
        self._connection = Connection(*url_and_key(url, key), retries)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._connection.close()

    def solve(self, c: ArrayLike, A: Any, b: ArrayLike, **fields: Unpack[Fields]) -> Reply:
        """Maximise `c @ x` over 0-1 vectors with `A @ x <= b`, for a second, unless `fields` say otherwise.

        `A` is a list of rows, an array, a SciPy sparse matrix, or `{"rows", "cols", "values"}`.
        """
        return cast(Reply, self._post("/solve", body_of({"c": c, "A": A, "b": b, **fields})))

    def solve_file(self, file: File, **options: Unpack[Options]) -> FileReply:
        """Solve a JSON, MPS, LP or OPB file, gzipped or not. The reply adds the variables' `names`, and `constants`.

        Options go in the URL, which has room for a `start` of 16,000 variables. For more, use `read_problem`.
        """
        return cast(FileReply, self._upload("/solve/file", file, options))

    def read_problem(self, file: File) -> Request:
        """A file's problem, as keywords for `solve`, `compare` or `submit`."""
        return cast(Request, self._upload("/problems/read", file, {}))

    def solve_batch(self, requests: Iterable[Request]) -> list[Reply | Failure]:
        """Solve up to 1,000 requests in one call. One that the server refuses gets `{"error"}` and spoils no other."""
        return list(self._post("/solve/batch", {"requests": list(map(body_of, requests))})["results"])

    def compare(self, c: ArrayLike, A: Any, b: ArrayLike, **fields: Unpack[Fields]) -> Comparison:
        """Solve, and then give CBC the same problem and the same time."""
        return cast(Comparison, self._post("/compare", body_of({"c": c, "A": A, "b": b, **fields})))

    def submit(
        self, c: ArrayLike, A: Any, b: ArrayLike, *, idempotency_key: str | None = None, **fields: Unpack[Fields]
    ) -> Job:
        """Queue a solve of up to a day, which `time_limit=None` also means.

        One call never makes two jobs. Nor do several calls with the same request and `idempotency_key`.
        """
        body = body_of({"c": c, "A": A, "b": b, **_for_a_job(fields)})
        return cast(Job, self._post("/jobs", body, _once(idempotency_key)))

    def submit_file(self, file: File, *, idempotency_key: str | None = None, **options: Unpack[Options]) -> Job:
        """Queue what `solve_file` does, as `submit` queues a `solve`."""
        return cast(Job, self._upload("/jobs/file", file, _for_a_job(options), _once(idempotency_key)))

    def job(self, id: str) -> Job:
        """A job's state and progress, with its `result` so far."""
        return cast(Job, self._connection.json("GET", _path("jobs", id)))

    def jobs(self, namespace: str | None = None, state: State | None = None) -> Iterator[Job]:
        """The jobs, newest first and without their results. Pages are fetched as they are reached."""
        query = _given(namespace=namespace, state=state)
        while True:
            page = self._connection.json("GET", "/jobs", params=query)
            yield from page["jobs"]
            if page["next"] is None:
                return
            query["before"] = page["next"]

    def events(self, id: str) -> Iterator[Job]:
        """The job now and whenever it changes, even across a restart of the server. The last one has the `result`."""
        while True:
            stream = self._connection.send("GET", _path("jobs", id, "events"), stream=True)
            with closing(stream), suppress(httpx.TransportError):
                for line in stream.iter_lines():
                    if line.startswith("data:"):
                        job: Job = msgspec.json.decode(line.removeprefix("data:"))
                        yield job
                        if job["ended_at"]:
                            return
            time.sleep(FIRST_PAUSE_SECONDS)

    def wait(self, id: str) -> Job:
        """The job once it has ended: `done`, `failed` or `cancelled`."""
        return deque(self.events(id), maxlen=1).pop()

    def cancel(self, id: str) -> Job:
        """Stop a job. It keeps its best so far as its `result`."""
        return cast(Job, self._connection.json("POST", _path("jobs", id, "cancel")))

    def retrain(
        self,
        namespace: str = "default",
        *,
        model: Network | None = None,
        time_limit: float | None = None,
        seed: int | None = None,
        idempotency_key: str | None = None,
    ) -> Job:
        """Queue a job that trains the namespace's checkpoint on its own problems, and promotes it if it is better."""
        body = _given(namespace=namespace, model=model, time_limit=time_limit, seed=seed)
        return cast(Job, self._post("/retrain", body, _once(idempotency_key)))

    def checkpoints(self, namespace: str | None = None) -> list[Checkpoint]:
        """The retrained checkpoints, newest first, and then the shipped ones."""
        return list(self._connection.json("GET", "/checkpoints", params=_given(namespace=namespace))["checkpoints"])

    def activate(self, id: str, namespace: str | None = None) -> Checkpoint:
        """Roll forward or back to a checkpoint."""
        path = _path("checkpoints", id, "activate")
        return cast(Checkpoint, self._connection.json("POST", path, params=_given(namespace=namespace)))

    def memory(self, namespace: str = "default", model: Network = "graph") -> Bank:
        """The slots of a namespace's memory, and what its controller has done."""
        return cast(Bank, self._connection.json("GET", _path("memory", namespace), params={"model": model}))

    def erase(self, namespace: str) -> None:
        """Erase a namespace's memory, problems, jobs and retrained checkpoints."""
        self._connection.send("DELETE", _path("memory", namespace))

    def health(self) -> bool:
        """Whether the server is alive."""
        return self._answers("/health")

    def ready(self) -> bool:
        """Whether the server is alive and can reach its database."""
        return self._answers("/ready")

    def metrics(self) -> str:
        """The server's counters, in the format of Prometheus."""
        return self._connection.send("GET", "/metrics").text

    def _post(self, path: str, body: object, headers: dict[str, str] | None = None) -> Any:
        headers = {"Content-Type": "application/json", **(headers or {})}
        return self._connection.json("POST", path, content=encode(body), headers=headers)

    def _upload(self, path: str, file: File, options: Mapping[str, Any], headers: dict[str, str] | None = None) -> Any:
        query, part = _given(**options), (Path(file).name, Path(file).read_bytes())
        if "start" in query:
            query["start"] = ",".join(f"{value:g}" for value in np.ravel(query["start"]).astype(float))
        return self._connection.json("POST", path, files={"file": part}, params=query, headers=headers)

    def _answers(self, path: str) -> bool:
        try:
            self._connection.send("GET", path, retry=False)
        except LtmnError:
            return False
        return True


def shared_client(url: str | None, key: str | None) -> Client:
    """One that stays open, as connecting takes longer than a small solve. A forked process gets its own."""
    return _client_of(os.getpid(), *url_and_key(url, key))


@lru_cache(maxsize=16)
def _client_of(_process: int, url: str, key: str) -> Client:
    return Client(url, key)


def _once(idempotency_key: str | None) -> dict[str, str]:
    """The caller's key may be any text, and a header may not."""
    return {"Idempotency-Key": quote(idempotency_key or uuid.uuid4().hex, safe=string.punctuation)}


def _for_a_job(options: Mapping[str, Any]) -> Mapping[str, Any]:
    return {**options, "time_limit": JOB_SECONDS} if options.get("time_limit", 0) is None else options


def _path(*segments: str) -> str:
    return "".join("/" + quote(segment, safe="") for segment in segments)


def _given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}
