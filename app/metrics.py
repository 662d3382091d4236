"""What `/metrics` reports. No label names a tenant or a namespace, since any key may read them."""

from typing import get_args

from prometheus_client import Counter, Gauge, Histogram

from solver.pool import Status


def by_label(counter: Counter, *values: str) -> dict[str, Counter]:
    """So that each is reported from the start, and is quick to find."""
    return {value: counter.labels(value) for value in values}


SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 0.5, 1.1, 2.5, 5.5, 11, 30, 65)

REQUESTS = Counter("ltmn_requests", "HTTP requests that have ended.", ["route", "code"])
REQUEST_SECONDS = Histogram("ltmn_request_seconds", "From the headers to the reply.", ["route"], buckets=SECONDS)
BYTES_IN_FLIGHT = Gauge("ltmn_bytes_in_flight", "Bytes of the request bodies now held.")

SOLVES = by_label(Counter("ltmn_solves", "Problems answered.", ["status"]), *get_args(Status))
SOLVES_RUNNING = Gauge("ltmn_solves_running", "Solver processes at work.")
OVERRUNS = Counter("ltmn_overruns", "Solves that ran late or crashed, and were answered with their best so far.")
PROCESSES_LOST = Counter("ltmn_processes_lost", "Child processes that crashed or were killed.")

STEPS = by_label(Counter("ltmn_memory_steps", "Controller steps.", ["outcome"]), "applied", "shed", "dropped")
STEPS_QUEUED = Gauge("ltmn_memory_steps_queued", "Controller steps that wait to be applied.")

JOBS = Gauge("ltmn_jobs", "Jobs that have not ended, on all servers and workers.", ["state"])
