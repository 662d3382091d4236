"""Looking at a full bank, activating a checkpoint and erasing, over HTTP and straight on the database."""

import time
from dataclasses import replace
from functools import partial
from typing import Any

from app.memory.scribe import Scribe
from app.settings import Settings
from app.store.banks import Snapshot, read_bank, read_checkpoint
from app.store.checkpoints import store_checkpoint
from app.store.database import Database
from app.store.namespaces import erase_namespace, find_namespace
from benchmarks.interfaces.inputs import ROUNDS, cell, medians, problem_of, request_of
from benchmarks.scoring import table
from ltmn_client import Client
from model.checkpoint import shipped

STORED = {"small": 64, "large": 16}  # problems in each namespace


def storage_table(client: Client, database_url: str) -> str:
    database, rows = Database(database_url), []
    for size in ROUNDS:
        requests = [request_of(problem_of(size, k), memory="on", time_limit=0.1) for k in range(STORED[size])]
        for name in "direct", "served":
            for request in requests:
                client.solve(**request, namespace=name)
            client.memory(name)
        for feature, calls in _calls(client, database).items():
            time.sleep(0.1)
            taken = medians(dict(zip("ab", calls, strict=True)), 1 if feature == "Erase" else 5)
            rows.append([feature, f"{STORED[size]} {size} problems", *map(cell, taken.values())])
    return table(["Feature", "Namespace", "In process", "Client"], rows)


def _calls(client: Client, database: Database) -> dict[str, tuple[Any, Any]]:
    def run(work: Any, *arguments: Any) -> Any:
        with database.transaction() as connection:
            return work(connection, *arguments)

    active, scribe = shipped("graph"), Scribe(Settings(), database)
    other = replace(active, recipe={"copy of": active.id})
    direct, served = (run(find_namespace, "default", name).id for name in ("direct", "served"))
    for owner in direct, served:
        run(store_checkpoint, owner, other, {"promoted": False})
    return {
        "Inspect": (partial(run, read_bank, Snapshot.empty(direct, "graph")), partial(client.memory, "served")),
        "Activate and roll back": (
            lambda: [
                scribe.activate((direct, "graph"), each) for each in (run(read_checkpoint, direct, other.id), None)
            ],
            lambda: [client.activate(each.id, "served") for each in (other, active)],
        ),
        "Erase": (partial(run, erase_namespace, "default", "direct"), partial(client.erase, "served")),
    }
