"""Requests for tests of the server, and ways to look at one from outside."""

import time

import numpy as np
import psutil
from prometheus_client.parser import text_string_to_metric_families
from sqlalchemy import MetaData, func, select

from app.parsing import problem_to_json
from app.store.database import Database
from model import families

TINY = {"c": [5, 4, 3], "A": [[2, 3, 1]], "b": [3]}


def hard(variant=0, **options):
    """A knapsack that no solver proves in a minute. All variants have the same rows, and nearly the same costs."""
    body = problem_to_json(families.knapsack(np.random.default_rng(0), 250, 30))
    costs = np.round(body["c"] * np.random.default_rng(variant).normal(1, 0.02, 250))
    return body | {"c": costs.tolist()} | options


def easy(seed, **options):
    """A problem of the paper's, which is proved at once."""
    return problem_to_json(families.paper(np.random.default_rng(seed))) | options


def solve(client, body, route="/solve", **request):
    response = client.post(route, json=body, **request)
    assert response.status_code == 200, response.text
    return response.json()


def eventually(condition, seconds=20):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)
    return value


def metric(client, name, **labels):
    families = text_string_to_metric_families(client.get("/metrics").raise_for_status().text)
    return sum(s.value for f in families for s in f.samples if s.name == name and labels.items() <= s.labels.items())


def descendants(server):
    return psutil.Process(server.process.pid).children(recursive=True)


def alive(processes):
    """Those that still run. An orphan that has ended stays a zombie where the first process reaps none."""

    def runs(process):
        try:
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return list(filter(runs, processes))


def row_counts(database_url):
    """By table, for those that are not empty. Spent tickets are left out, as they are deleted at any time."""
    database, found = Database(database_url), MetaData()
    with database.transaction() as connection:
        found.reflect(connection)
        counts = {name: connection.scalar(select(func.count()).select_from(t)) for name, t in found.tables.items()}
    database.close()
    return {name: count for name, count in counts.items() if count and not name.startswith("workflow_")}


def submit(client, body, route="/jobs", **request):
    """The path of a new job."""
    response = client.post(route, json=body, **request)
    assert response.status_code == 202, response.text
    return f"/jobs/{response.json()['id']}"


def job_when(client, path, condition=lambda job: job["ended_at"], seconds=60):
    """The job, once it meets the condition."""
    return eventually(lambda: condition(job := client.get(path).raise_for_status().json()) and job, seconds)


def has_a_solution(job):
    return job["state"] == "running" and job["result"] and job["result"]["x"]


def rows_that_mention(database_url, *words):
    """The tables, DBOS's too, in which some row holds one of the words."""
    database, found = Database(database_url), MetaData()
    with database.transaction() as connection:
        for schema in [None] if database.is_sqlite else [None, "dbos"]:
            found.reflect(connection, schema)
        texts = {name: str(connection.execute(table.select()).all()) for name, table in found.tables.items()}
    database.close()
    return {name for name, text in texts.items() if any(word in text for word in words)}
