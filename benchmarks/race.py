"""The race: ltmn over HTTP beside its peers in process, on the same problems and with the same time limit.

    python -m benchmarks.race generated orlib --instances FOLDER --peers CBC HiGHS

Each result is appended to a file as it comes, so a run that is stopped goes on where it was.
"""

import argparse
import json
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict, replace
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path

import httpx
import msgspec
import numpy as np
from numpy.typing import ArrayLike

from app.parsing import problem_to_json
from benchmarks.peers import PEERS, silence
from benchmarks.scoring import US, Result, report
from benchmarks.server import running_server
from benchmarks.suites import entries
from solver.check import is_feasible
from solver.problem import Problem


def request_body(problem: Problem, **options: object) -> bytes:
    """As a user would send it: full rows when the matrix is dense, and integers written as integers."""
    body = problem_to_json(replace(problem, names=None))
    whole = not (problem.A.data % 1).any()
    if problem.A.nnz > problem.n * problem.m / 2 and len(body["b"]) == problem.m:
        body["A"] = problem.A.toarray().astype(np.int64 if whole else np.float64).tolist()
    elif whole:
        body["A"]["values"] = [int(value) for value in body["A"]["values"]]
    return msgspec.json.encode(body | {"tolerance": problem.tolerance} | options)


def checked_value(problem: Problem, answer: ArrayLike | None) -> float | None:
    x = None if answer is None else np.rint(answer).astype(np.int8)
    return problem.objective(x) if x is not None and is_feasible(problem, x) else None


def ours(client: httpx.Client, problem: Problem, limit: float, model: str) -> tuple[float | None, float, str]:
    body = request_body(problem, time_limit=limit, model=model, memory="off")
    began = time.monotonic()
    response = client.post("/solve", content=body, headers={"Content-Type": "application/json"})
    seconds = time.monotonic() - began
    reply = response.raise_for_status().json()
    return checked_value(problem, reply["x"]), seconds, reply["status"]


def race(
    arguments: argparse.Namespace, suite: str, client: httpx.Client, peers: ProcessPoolExecutor
) -> Iterator[Result]:
    path: Path = arguments.results
    lines = path.read_text(encoding="utf-8").splitlines() if path.exists() else []
    earlier = {(r.problem, r.solver, r.limit): r for r in (Result(**json.loads(line)) for line in lines)}
    for entry in entries(suite, arguments.instances, arguments.seed):
        load, limit = cache(entry.load), arguments.limit
        for solver in [US, *arguments.peers]:
            if (entry.name, solver, limit) not in earlier or (solver == US and arguments.again):
                if solver == US:
                    outcome = ours(client, load(), limit, arguments.model)
                else:
                    answer, seconds = peers.submit(partial(_timed, solver), load(), limit).result()
                    outcome = checked_value(load(), answer), seconds, ""
                result = earlier[entry.name, solver, limit] = Result(entry.name, load().sense, solver, limit, *outcome)
                with path.open("a", encoding="utf-8") as file:
                    print(json.dumps(asdict(result)), file=file)
        yield from (result for result in earlier.values() if result.problem == entry.name)


def _timed(peer: str, problem: Problem, limit: float) -> tuple[ArrayLike | None, float]:
    began = time.monotonic()
    return PEERS[peer](problem, limit), time.monotonic() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("suites", nargs="+", choices=["generated", "orlib", "miplib"])
    parser.add_argument("--instances", type=Path, help="the folder of public problems")
    parser.add_argument("--peers", nargs="*", choices=list(PEERS), default=list(PEERS))
    parser.add_argument("--limit", type=float, default=1.0, help="seconds for each solver on each problem")
    parser.add_argument("--seed", type=int, default=1, help="of the generated problems")
    parser.add_argument("--model", choices=["graph", "none"], default="graph")
    parser.add_argument("--results", type=Path, default=Path("runs/race.jsonl"))
    parser.add_argument("--again", action="store_true", help="run ltmn again and reuse the peers' results")
    arguments = parser.parse_args()
    arguments.results.parent.mkdir(parents=True, exist_ok=True)
    with (
        running_server() as url,
        httpx.Client(base_url=url, timeout=None) as client,
        ProcessPoolExecutor(1, get_context("spawn"), silence) as peers,
    ):
        for suite in arguments.suites:
            results = list(race(arguments, suite, client, peers))
            known = list(entries(suite, arguments.instances, arguments.seed))
            print(f"\n## {suite}, {arguments.limit:g} s\n\n{report(known, results, arguments.limit)}", flush=True)


if __name__ == "__main__":
    main()
