"""Retraining on a family that the shipped checkpoint never saw: python -m benchmarks.retraining

With --shuffled it retrains in process on labels whose variables are shuffled, which must not be promoted.
"""

import json
import time
from typing import Any

import httpx
import numpy as np
import typer

from app.parsing import problem_to_json
from benchmarks.scoring import gap, table, typical
from benchmarks.server import running_server
from model.checkpoint import shipped
from model.families.rows import random_edges, rows_of, stacked
from model.training.labels import label
from model.training.retrain import retrain
from solver.problem import Bits, Problem
from solver.stop import Stop

REQUESTS, NEW = 200, 30
NAMESPACES = {"shipped": "untouched", "retrained": "tuned"}
MEASURES: dict[str, dict[str, Any]] = {
    "one draw": {"method": "sample"},
    "10M of work": {"work_limit": 10_000_000, "time_limit": 10},
    "100M of work": {"work_limit": 100_000_000, "time_limit": 10},
}


def quadratic(rng: np.random.Generator, nodes: int = 300, degree: float = 6) -> Problem:
    """A sparse quadratic objective, made linear with a variable for each product."""
    edges = random_edges(rng, nodes, degree)
    n, weights = nodes + len(edges), rng.integers(1, 101, len(edges)) * rng.choice([-1, 1], len(edges))
    products = np.c_[nodes + np.arange(len(edges)), edges]
    gains, losses = products[weights > 0], products[weights < 0]
    needs_both = rows_of(np.r_[gains[:, [0, 1]], gains[:, [0, 2]]], n, [1, -1])
    forced = rows_of(losses, n, [-1, 1, 1])
    return stacked(
        np.r_[rng.integers(-100, 101, nodes), weights], (needs_both, -np.inf, 0), (forced, -np.inf, 1), sense="max"
    )


def post(client: httpx.Client, route: str, **body: Any) -> Any:
    return client.post(route, json=body).raise_for_status().json()


def through_the_service(problems: list[Problem], new: list[Problem], time_limit: float) -> None:
    with running_server() as url, httpx.Client(base_url=url, timeout=60) as client:
        for problem in problems:
            post(client, "/solve", **problem_to_json(problem), namespace=NAMESPACES["retrained"], time_limit=0.05)
        job = post(client, "/retrain", namespace=NAMESPACES["retrained"], time_limit=time_limit, seed=0)
        while not (job := client.get(f"/jobs/{job['id']}").json())["ended_at"]:
            time.sleep(1)
        print(job["state"], json.dumps(job["result"]), end="\n\n")

        values = [
            {
                (name, measure): post(client, "/solve", **body, **options, namespace=namespace)["objective"]
                for name, namespace in NAMESPACES.items()
                for measure, options in MEASURES.items()
            }
            for body in ({**problem_to_json(p), "memory": "off", "seed": seed} for seed, p in enumerate(new))
        ]
    bests = [max(value for value in line.values() if value is not None) for line in values]

    def cell(name: str, measure: str) -> str:
        return f"{typical(gap(line[name, measure], best) for line, best in zip(values, bests, strict=True)):.3%}"

    print(f"Typical gap on {len(new)} new problems, memory off\n")
    print(table(["Checkpoint", *MEASURES], ([name, *(cell(name, m) for m in MEASURES)] for name in NAMESPACES)))


def on_shuffled_labels(problems: list[Problem], time_limit: float, rng: np.random.Generator) -> None:
    def shuffled(problem: Problem, start: Bits | None, cbc_seconds: float, stop: Stop) -> Bits | None:
        x = label(problem, start, cbc_seconds, stop)
        return None if x is None else rng.permutation(x)

    result = retrain([(problem, None) for problem in problems], shipped("graph"), Stop(time_limit), labeller=shuffled)
    print(result and json.dumps(result.report()))


def main(time_limit: float = 240, shuffled: bool = False, seed: int = 0) -> None:
    rng = np.random.default_rng(seed)
    problems = [quadratic(rng) for _ in range(REQUESTS + NEW)]
    if shuffled:
        on_shuffled_labels(problems[:REQUESTS], time_limit, rng)
    else:
        through_the_service(problems[:REQUESTS], problems[REQUESTS:], time_limit)


if __name__ == "__main__":
    typer.run(main)
