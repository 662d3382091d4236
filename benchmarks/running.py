"""Running ltmn over HTTP, and its peers in process, on the problems of a suite."""

import os
import time
from collections.abc import Iterable
from concurrent.futures import ProcessPoolExecutor, as_completed
from multiprocessing import get_context
from typing import Any

import httpx
import msgspec
import numpy as np
from numpy.typing import ArrayLike

from app.parsing import problem_to_json
from benchmarks.peers import ONE_THREAD, PEERS, silence
from benchmarks.results import US, Result, Results
from benchmarks.suites import Entry
from solver.check import is_feasible
from solver.problem import Problem


def request_body(problem: Problem, **options: object) -> bytes:
    """As a user would send it: full rows when the matrix is dense, and integers written as integers."""
    body = problem_to_json(problem)
    whole = not (problem.A.data % 1).any()
    if problem.A.nnz > problem.n * problem.m / 2 and len(body["b"]) == problem.m:
        body["A"] = problem.A.toarray().astype(np.int64 if whole else np.float64).tolist()
    elif whole:
        body["A"]["values"] = [int(value) for value in body["A"]["values"]]
    return msgspec.json.encode(body | {"tolerance": problem.tolerance} | options)


def checked_value(problem: Problem, answer: ArrayLike | None) -> float | None:
    x = None if answer is None else np.rint(answer).astype(np.int8)
    return problem.objective(x) if x is not None and is_feasible(problem, x) else None


def ask(client: httpx.Client, problem: Problem, **options: object) -> tuple[Any, float]:
    """The reply, and the seconds that the client waited for it. Memory is off unless the options say otherwise."""
    body = request_body(problem, **{"memory": "off"} | options)
    began = time.monotonic()
    response = client.post("/solve", content=body, headers={"Content-Type": "application/json"})
    seconds = time.monotonic() - began
    return response.raise_for_status().json(), seconds


def run_ours(client: httpx.Client, entry: Entry, limit: float) -> Result:
    problem = entry.load()
    reply, seconds = ask(client, problem, time_limit=limit)
    return Result(entry.name, problem.sense, US, limit, checked_value(problem, reply["x"]), seconds, reply["status"])


def run_peers(results: Results, entries: list[Entry], peers: Iterable[str], limit: float) -> None:
    """Add what is missing. Peers of one thread run side by side, a core each; the others have the machine."""
    for peer in peers:
        missing = [entry for entry in entries if results.get(entry.name, peer, limit) is None]
        lanes = len(os.sched_getaffinity(0)) if peer in ONE_THREAD else 1
        with ProcessPoolExecutor(lanes, get_context("spawn"), silence) as pool:
            for run in as_completed([pool.submit(_run_peer, peer, entry, limit) for entry in missing]):
                results.add(run.result())


def _run_peer(peer: str, entry: Entry, limit: float) -> Result:
    problem = entry.load()
    claim = PEERS[peer](problem, limit)
    value = checked_value(problem, claim.x)
    proof = "infeasible" if claim.x is None else "rejected" if value is None else "optimal"
    return Result(entry.name, problem.sense, peer, limit, value, claim.seconds, proof if claim.proved else "")
