"""Small problems, from the paper's distribution and with default settings: one at a time, in a batch, and in a crowd.

python -m benchmarks.small
"""

import http.client
import json
import statistics
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import Any, TypeVar

import httpx
import numpy as np

from app.parsing import problem_to_json
from benchmarks import peers
from benchmarks.server import running_server
from model import families
from solver.cbc import solve_with_cbc
from solver.problem import Problem

T = TypeVar("T")

PROBLEMS = 1_000
BATCHES = 5
CONNECTIONS = 8


def timed(work: Callable[[T], Any], items: Iterable[T]) -> tuple[list[float], list[Any]]:
    """The seconds and the result for each item."""
    seconds, results = [], []
    for item in items:
        start = time.perf_counter()
        results.append(work(item))
        seconds.append(time.perf_counter() - start)
    return seconds, results


def post_each(url: str, bodies: list[Any], route: str = "/solve") -> tuple[list[float], list[Any]]:
    """On one connection of the standard library's client. Writing and reading the JSON is timed too."""
    with closing(http.client.HTTPConnection(url.removeprefix("http://"))) as connection:

        def post(body: Any) -> Any:
            connection.request("POST", route, json.dumps(body).encode(), {"Content-Type": "application/json"})
            return json.load(connection.getresponse())

        return timed(post, bodies)


def check(replies: list[Any], optima: list[float]) -> None:
    if [(reply["status"], reply["objective"]) for reply in replies] != [("optimal", value) for value in optima]:
        raise SystemExit("an answer is not the optimum that HiGHS finds")


def as_rows(problem: Problem) -> dict[str, Any]:
    arrays = {"c": problem.c, "A": problem.A.toarray(), "b": problem.upper}
    return {name: array.astype(int).tolist() for name, array in arrays.items()}


def by_highs(problem: Problem) -> float:
    return problem.objective(np.round(np.array(peers.highs(problem, 10).x)).astype(np.int8))


def main() -> None:
    rng = np.random.default_rng(5)
    problems = [families.paper(rng) for _ in range(PROBLEMS)]
    sparse = [problem_to_json(problem) for problem in problems]
    bodies = [as_rows(problem) for problem in problems]
    cbc = statistics.median(timed(lambda problem: solve_with_cbc(problem, 10), problems)[0])
    highs, optima = timed(by_highs, problems)
    rows = []
    with running_server() as url, httpx.Client(base_url=url) as client:
        for name, (seconds, replies) in {
            "http.client": post_each(url, bodies),
            "httpx": timed(lambda body: client.post("/solve", json=body).json(), bodies),
        }.items():
            check(replies, optima)
            rows.append((f"Median round trip, {name}", statistics.median(seconds), "CBC through PuLP", cbc))

        for name, requests in {"A as rows": bodies, "A sparse": sparse}.items():
            seconds = []
            for _ in range(BATCHES):
                client.get("/memory/default")  # which waits until the server has remembered what came before
                took, (batch,) = post_each(url, [{"requests": requests}], "/solve/batch")
                check(batch["results"], optima)
                seconds += took
            rows.append((f"A batch of {PROBLEMS:,}, {name}", statistics.median(seconds), "HiGHS in a loop", sum(highs)))

        with ThreadPoolExecutor(CONNECTIONS) as threads:
            start = time.perf_counter()
            crowd = list(threads.map(post_each, [url] * CONNECTIONS, [bodies] * CONNECTIONS))
            rate = CONNECTIONS * PROBLEMS / (time.perf_counter() - start)
        check([reply for _, replies in crowd for reply in replies], optima * CONNECTIONS)

    print("| Measure | ltmn, ms | Peer | Peer, ms | Ratio |\n|---|---|---|---|---|")
    for measure, ours, peer, theirs in rows:
        print(f"| {measure} | {1000 * ours:.2f} | {peer} | {1000 * theirs:.2f} | {theirs / ours:.1f} |")
    print(f"\n{rate:,.0f} requests a second on {CONNECTIONS} connections, with memory on.")


if __name__ == "__main__":
    main()
