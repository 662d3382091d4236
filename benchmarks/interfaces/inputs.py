"""The problems, from families that no interface was tuned on, and how calls are timed."""

import statistics
import time
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from scipy.sparse import coo_array

from app.parsing import problem_to_json
from benchmarks.unseen import rostering, routing
from solver.problem import Problem

ROUNDS = {"small": 9, "large": 3}


def problem_of(size: str, seed: int = 0) -> Problem:
    """A roster of 84 variables, or a routing of about 150,000."""
    rng = np.random.default_rng([9, seed])
    return rostering(rng, 4, 7) if size == "small" else routing(rng, 100, 220)


def request_of(problem: Problem, **options: Any) -> dict[str, Any]:
    """As a user of the client has it: in arrays."""
    body = problem_to_json(problem)
    entries, b = body["A"], np.array(body["b"])
    A = coo_array((entries["values"], (entries["rows"], entries["cols"])), shape=(len(b), problem.n)).tocsr()
    return body | {"c": problem.c, "A": A, "b": b, "memory": "off"} | options


def medians(calls: Mapping[str, Callable[[], object]], rounds: int) -> dict[str, float]:
    """The milliseconds of each call. They take turns, so that a busy spell slows all alike."""
    seconds: dict[str, list[float]] = {name: [] for name in calls}
    for _ in range(rounds):
        for name, call in calls.items():
            start = time.perf_counter()
            call()
            seconds[name].append(time.perf_counter() - start)
    return {name: 1000 * statistics.median(taken) for name, taken in seconds.items()}


def cell(milliseconds: float | None) -> str:
    return "" if milliseconds is None else f"{milliseconds:,.{int(milliseconds < 100)}f}"
