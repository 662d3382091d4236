"""Does `model: "paper"` keep the deadline through a real server? python -m benchmarks.paper.deadline"""

import json
import time
from collections.abc import Iterator

import httpx
import numpy as np

from app.parsing import problem_to_json
from benchmarks.scoring import table
from benchmarks.server import running_server
from model import families
from model.paper import tokens
from solver.problem import Problem

TIME_LIMITS = 0.05, 0.3, 1.0, 3.0


def problems(rng: np.random.Generator) -> Iterator[tuple[str, Problem]]:
    yield "the paper's, 10 x 5", families.paper(rng, 10, 5)
    yield "assignment, 20 x 4 (min, ==)", families.assignment(rng, 20, 4)
    yield "cover, 200 x 40 (min, >=)", families.cover(rng, 200, 40, 0.05)
    yield "knapsack, 400 x 20", families.knapsack(rng)
    yield "dense, 300 x 100", families.dense(rng, 300, 100)
    yield "independent set, 3000", families.independent_set(rng)


def outcome(client: httpx.Client, problem: Problem, time_limit: float) -> str:
    body = json.dumps(problem_to_json(problem) | {"model": "paper", "time_limit": time_limit})
    started = time.monotonic()
    response = client.post("/solve", content=body, headers={"Content-Type": "application/json"})
    seconds = time.monotonic() - started
    status = response.json()["status"] if response.is_success else response.status_code
    return f"{status}, {seconds:.3f} s{' LATE' if seconds > 1.05 * time_limit + 0.02 else ''}"


def main() -> None:
    with running_server() as url, httpx.Client(base_url=url, timeout=30) as client:
        client.get("/ready")  # so that no timing includes making the connection
        rows = [
            [name, f"{tokens.steps(problem):,}", *(outcome(client, problem, limit) for limit in TIME_LIMITS)]
            for name, problem in problems(np.random.default_rng(0))
        ]
    print(table(["Problem", "Tokens", *(f"Limit {limit} s" for limit in TIME_LIMITS)], rows))


if __name__ == "__main__":
    main()
