"""What jobs cost a server: its deadlines and its small requests beside a retrain and a long job, and short jobs.

python -m benchmarks.background
"""

import json
import time
from typing import Any

import httpx
import numpy as np

from app.parsing import problem_to_json
from benchmarks.server import running_server
from model import families

TINY = {"c": [5, 4, 3], "A": [[2, 3, 1]], "b": [3]}
DEADLINES = [0.05] * 60 + [0.2] * 30 + [1.0] * 10
SMALL_REQUESTS, SHORT_JOBS, STORED = 2_000, 50, 30


def knapsack(seed: int, **options: Any) -> bytes:
    return json.dumps(problem_to_json(families.knapsack(np.random.default_rng(seed), 250, 30)) | options).encode()


def post(client: httpx.Client, route: str, body: bytes) -> Any:
    return client.post(route, content=body).raise_for_status().json()


def requests_row(client: httpx.Client, beside: str) -> str:
    overruns = []
    for seed, limit in enumerate(DEADLINES):
        body = knapsack(seed, time_limit=limit, memory="off")
        began = time.monotonic()
        post(client, "/solve", body)
        overruns.append(time.monotonic() - began - limit)
    late = sum(overrun > 0.05 * limit + 0.02 for overrun, limit in zip(overruns, DEADLINES, strict=True))
    began = time.monotonic()
    for _ in range(SMALL_REQUESTS):
        post(client, "/solve", json.dumps(TINY).encode())
    rate = SMALL_REQUESTS / (time.monotonic() - began)
    return f"| {beside} | {late} of {len(DEADLINES)} | {1000 * max(overruns):.0f} ms | {rate:,.0f} |"


def seconds_for_jobs(client: httpx.Client, count: int) -> float:
    """From submitting so many tiny jobs until all are done."""
    began = time.monotonic()
    for job in [post(client, "/jobs", json.dumps(TINY).encode()) for _ in range(count)]:
        while not client.get(f"/jobs/{job['id']}").json()["result"]:
            time.sleep(0.005)
    return time.monotonic() - began


def main() -> None:
    with running_server() as url, httpx.Client(base_url=url, timeout=60) as client:
        print("| Beside | Later than 5% + 20 ms | Worst overrun | Small requests a second, one client |")
        print("|---|---|---|---|")
        print(requests_row(client, "nothing"))
        latency = np.median([seconds_for_jobs(client, 1) for _ in range(10)])
        rate = SHORT_JOBS / seconds_for_jobs(client, SHORT_JOBS)

        for seed in range(STORED):
            post(client, "/solve", knapsack(seed, namespace="stored", time_limit=0.05))
        retrain = post(client, "/retrain", b'{"namespace": "stored", "time_limit": 50}')
        long = post(client, "/jobs", knapsack(0, time_limit=None))
        row = requests_row(client, "a retrain and a long job")
        states = [client.get(f"/jobs/{job['id']}").json()["state"] for job in (retrain, long)]
        assert states == ["running"] * 2, f"the jobs did not last: {states}"
        print(row)
        print(f"\nA tiny job takes {1000 * latency:.0f} ms from its request to its result; {rate:.0f} end a second.")


if __name__ == "__main__":
    main()
