"""Jobs on two replicas and two workers, while those are killed with -9 at random and PostgreSQL is restarted.

Each one killed is replaced, and the next of its role is not killed until that replacement is ready.

python -m benchmarks.crashes [JOBS] [SEED]
"""

import random
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal

import numpy as np

from app.parsing import problem_to_json
from benchmarks.cluster import Cluster, Role
from benchmarks.postgres import Postgres, find_programs
from benchmarks.server import Server
from model import families
from solver.check import is_feasible
from solver.problem import Problem

Victim = Role | Literal["database"]

CRASHES: Counter[Victim] = Counter({"worker": 5, "api": 3, "database": 2})
PAUSE_SECONDS = 3.0, 9.0  # between two crashes
OUTAGE_SECONDS = 2
JOB_SECONDS = 1.0
LAST_JOB_SECONDS = 120
NAMESPACE = "crashes"


@dataclass(frozen=True)
class Tally:
    accepted: int
    stored: int
    done_with_a_checked_result: int
    ended_twice: int
    taken_over: int
    longest_take_over_seconds: float


def crash_run(
    cluster: Cluster, postgres: Postgres, count: int, victims: Iterable[Victim], pause: tuple[float, float], seed: int
) -> Tally:
    rng, victims = random.Random(seed), list(victims)
    problems = [families.knapsack(np.random.default_rng([seed, k]), 100, 10) for k in range(count)]
    spacing = len(victims) * sum(pause) / 2 / count  # so that jobs arrive throughout

    def submit(k: int) -> str:
        time.sleep(spacing)
        body = problem_to_json(problems[k]) | {"time_limit": JOB_SECONDS, "namespace": NAMESPACE}
        return str(cluster.request("POST", "/jobs", json=body, headers={"Idempotency-Key": f"crash-{k}"})["id"])

    with ThreadPoolExecutor(1) as client:
        submitted = client.map(submit, range(count))
        for victim in victims:
            time.sleep(rng.uniform(*pause))
            _crash(cluster, postgres, victim, rng)
        ids = list(submitted)

    give_up = time.monotonic() + LAST_JOB_SECONDS
    while not all(job["ended_at"] for job in _listed(cluster)) and time.monotonic() < give_up:
        time.sleep(0.5)
    jobs = [cluster.request("GET", f"/jobs/{id_}") for id_ in ids]
    ends = Counter(line["request_id"] for _, line in cluster.logged("job ended"))
    delays = take_over_delays(cluster, ids)
    return Tally(
        accepted=len(set(ids)),
        stored=len(_listed(cluster)),
        done_with_a_checked_result=sum(map(_is_done, jobs, problems)),
        ended_twice=sum(ends[id_] > 1 for id_ in ids),
        taken_over=len(delays),
        longest_take_over_seconds=round(max(delays, default=0), 1),
    )


def _crash(cluster: Cluster, postgres: Postgres, victim: Victim, rng: random.Random) -> None:
    if victim == "database":
        postgres.stop()
        time.sleep(OUTAGE_SECONDS)
        postgres.start()
        cluster.restart_the_dead()
    else:
        for server in cluster.living(victim):  # so that one is left to take over
            server.wait()
        cluster.kill(rng.choice(cluster.living(victim)))
        cluster.add(victim)


def _listed(cluster: Cluster) -> Any:
    return cluster.request("GET", "/jobs", params={"namespace": NAMESPACE, "limit": 1000})["jobs"]


def _is_done(job: dict[str, Any], problem: Problem) -> bool:
    if job["state"] != "done" or job["result"]["x"] is None:
        return False
    x = np.array(job["result"]["x"], np.int8)
    return is_feasible(problem, x) and problem.objective(x) == job["result"]["objective"]


def take_over_delays(cluster: Cluster, ids: Iterable[str]) -> list[float]:
    """The seconds from the death of a job's worker until another began that job."""
    begun = cluster.logged("job begun")
    return [
        datetime.fromisoformat(line["time"]).timestamp() - cluster.killed_at[earlier]
        for id_ in ids
        for (earlier, _), (_, line) in pairwise(found for found in begun if found[1]["request_id"] == id_)
        if earlier in cluster.killed_at
    ]


def main(count: int = 200, seed: int = 0) -> None:
    postgres = Postgres(find_programs() or sys.exit("PostgreSQL is not installed"))
    url = postgres.new_database()
    with tempfile.TemporaryDirectory(prefix="ltmn-crashes-") as folder:
        commands = {"api": [], "worker": ["worker"]}
        cluster = Cluster(lambda role: Server(Path(folder), command=commands[role], database_url=url, cpus=1))
        try:
            for _, server in cluster.started:
                server.wait()
            victims = random.Random(seed).sample(list(CRASHES.elements()), CRASHES.total())
            tally = crash_run(cluster, postgres, count, victims, PAUSE_SECONDS, seed)
        finally:
            cluster.stop()
            postgres.remove()
    print(f"Crashes: {', '.join(victims)}\n\n| | |\n|---|---|")
    for name, value in vars(tally).items():
        print(f"| {name.replace('_', ' ')} | {value} |")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
