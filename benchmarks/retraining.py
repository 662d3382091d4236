"""Retraining on a family that the shipped checkpoint never saw: python -m benchmarks.retraining"""

import json
import time
from statistics import geometric_mean

import httpx
import numpy as np
import typer

from benchmarks.running import ask
from benchmarks.scoring import gap, speed_up, table, trace_of, typical
from benchmarks.server import running_server
from benchmarks.unseen import routing
from model.families import Family
from model.families.rows import random_edges, rows_of, stacked
from solver.problem import Problem

REQUESTS, NEW = 200, 20
NAMESPACES = "tuned", "untouched", "untouched"


def quadratic(rng: np.random.Generator, nodes: int = 2000, degree: float = 6) -> Problem:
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


FAMILIES: dict[str, Family] = {"quadratic": quadratic, "routing": lambda rng: routing(rng, 30, 40)}


def through_the_service(problems: list[Problem], new: list[Problem], time_limit: float) -> None:
    with running_server() as url, httpx.Client(base_url=url, timeout=60) as client:
        for problem in problems:
            ask(client, problem, memory="on", namespace="tuned", time_limit=0.05)
        job = client.post("/retrain", json={"namespace": "tuned", "time_limit": time_limit, "seed": 0}).json()
        while not (job := client.get(f"/jobs/{job['id']}").json())["ended_at"]:
            time.sleep(1)
        print(job["state"], json.dumps(job["result"]), end="\n\n")
        traces = [[trace_of(ask(client, problem, namespace=name)[0]) for name in NAMESPACES] for problem in new]
    gains = [geometric_mean(speed_up(line[k], line[1]) for line in traces) for k in (0, 2)]
    finals = [[trace[-1][1] if trace else None for trace in line] for line in traces]
    bests = [min((cost for cost in line if cost is not None), default=None) for line in finals]
    gaps = [typical(gap(line[k], best) for line, best in zip(finals, bests, strict=True)) for k in (0, 1)]
    header = ["Retrained over shipped", "Shipped over shipped", "Typical gap, retrained", "Typical gap, shipped"]
    print(table(header, [[*(f"{gain:.2f}" for gain in gains), *(f"{each:.3%}" for each in gaps)]]))


def main(family: str = "quadratic", time_limit: float = 240, seed: int = 0) -> None:
    rng = np.random.default_rng(seed)
    problems = [FAMILIES[family](rng) for _ in range(REQUESTS + NEW)]
    through_the_service(problems[:REQUESTS], problems[REQUESTS:], time_limit)


if __name__ == "__main__":
    typer.run(main)
