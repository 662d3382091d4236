"""Banks in the database, on SQLite and on PostgreSQL."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from sqlalchemy import select

from app.memory.scribe import Scribe, Step
from app.settings import Settings
from app.store import tables
from app.store.banks import Snapshot, read_bank
from app.store.database import Database
from app.store.namespaces import erase_namespace, find_namespace, open_namespace
from app.store.problems import read_problem, store_problems
from app.submission import Submission
from model import pipeline
from model.bank import Bank
from model.checkpoint import shipped
from solver.pool import Pool
from solver.stop import Stop
from tests.serving import easy, row_counts


def step(seed):
    submission = Submission(json.dumps(easy(seed)).encode())
    request = submission.parse(Settings().limits)
    return Step(pipeline.at_once(Pool(request.problem, request.options, Stop(60))).fragment(), submission, None)


def open_bank(database, tenant="default", name="plans"):
    with database.transaction() as connection:
        return open_namespace(connection, tenant, name, most=10).id, "graph"


def read(database, bank_id, known=None):
    with database.transaction() as connection:
        return read_bank(connection, known or Snapshot.empty(*bank_id))


def contents(bank):
    return bank.to_bytes(), {id_: fragment.to_bytes() for id_, fragment in bank.fragments.items()}


def store_checkpoint(database, bank_id):
    active = shipped(bank_id[1])
    checkpoint = replace(active, weights={name: (0.9 * w).astype(w.dtype) for name, w in active.weights.items()})
    row = {"namespace_id": bank_id[0], "model": bank_id[1], "id": checkpoint.id, "created_at": time.time()}
    with database.transaction() as connection:
        connection.execute(tables.checkpoints.insert().values(**row, data=checkpoint.to_bytes()))
    return checkpoint


@pytest.fixture
def scribe(database):
    return Scribe(Settings(), database)


def test_a_stored_bank_is_the_one_that_the_steps_make_in_memory(database, database_url, scribe):
    bank_id, steps, expected, cached = open_bank(database), [step(seed) for seed in range(90)], Bank(), None
    for first in range(0, 90, 30):
        scribe.apply(bank_id, steps[first : first + 30])
        cached = read(database, bank_id, cached)
    for each in steps:
        expected = shipped("graph").controller.step(expected.seen(each.fragment), each.fragment)
    assert contents(cached.bank) == contents(read(database, bank_id).bank) == contents(expected)
    assert read(database, bank_id, cached) is cached
    assert row_counts(database_url)["fragments"] == len(expected.fragments) < 90
    with database.transaction() as connection:
        assert read_problem(connection, *bank_id, steps[0].fragment.signature.digest) == steps[0].submission


def test_scribes_that_share_a_bank_lose_no_step_and_double_none(database):
    bank_id, steps = open_bank(database), [step(seed) for seed in range(45)]

    def write(share):
        own = Scribe(Settings(), database)
        return [own.apply(bank_id, [each]) for each in share]

    with ThreadPoolExecutor() as threads:
        versions = [version for share in threads.map(write, [steps[k::3] for k in range(3)]) for version in share]
    assert sorted(versions) == list(range(1, 46))
    assert read(database, bank_id).bank.steps == 45


def test_activation_keeps_every_slot_and_rolls_back(database, scribe):
    bank_id = open_bank(database)
    scribe.apply(bank_id, [step(seed) for seed in range(10)])
    before, retrained = read(database, bank_id), store_checkpoint(database, bank_id)
    scribe.activate(bank_id, retrained)
    after = read(database, bank_id, before)
    assert (after.checkpoint.id, contents(after.bank)) == (retrained.id, contents(before.bank))
    scribe.apply(bank_id, [step(10)])
    with database.transaction() as connection:
        assert find_namespace(connection, "default", "plans").checkpoints == {"graph": retrained.id}
    scribe.activate(bank_id, None)
    rolled_back = read(database, bank_id, after)
    assert (rolled_back.checkpoint, rolled_back.bank.steps) == (shipped("graph"), 11)


def test_activation_keys_the_paper_bank_anew_and_so_is_a_step_that_comes_late(database, scribe):
    bank_id, network, steps, problems = (open_bank(database)[0], "paper"), shipped("paper").network, [], {}
    for each in map(step, range(3)):
        problem = problems[each.fragment.signature.digest] = each.submission.parse(Settings().limits).problem
        steps.append(replace(each, fragment=each.fragment.with_key(network.encode(problem))))
    scribe.apply(bank_id, steps[:2])
    retrained = store_checkpoint(database, bank_id)
    scribe.activate(bank_id, retrained)
    scribe.apply(bank_id, steps[2:])
    fragments = read(database, bank_id).bank.fragments.values()
    assert len(fragments) == 3
    for fragment in fragments:
        problem = problems[fragment.signature.digest]
        assert fragment.key.tolist() == retrained.network.encode(problem).tolist() != network.encode(problem).tolist()


@pytest.mark.parametrize("damage", [lambda data: data[:99], lambda data: data[:-999] + b"?" + data[-998:]])
def test_a_damaged_checkpoint_gives_way_to_the_shipped_one(database, scribe, damage):
    bank_id = open_bank(database)
    retrained = store_checkpoint(database, bank_id)
    scribe.activate(bank_id, retrained)
    with database.transaction() as connection:
        connection.execute(tables.checkpoints.update().values(data=damage(retrained.to_bytes())))
    assert read(database, bank_id).checkpoint is shipped("graph")


def test_erasure_leaves_no_row_and_late_work_writes_none(database, database_url, scribe):
    bank_id = open_bank(database)
    scribe.apply(bank_id, [step(seed) for seed in range(10)])
    scribe.activate(bank_id, store_checkpoint(database, bank_id))
    with database.transaction() as connection:
        erase_namespace(connection, "default", "plans")
    assert open_bank(database) != bank_id
    assert scribe.apply(bank_id, [step(10)]) is None
    assert scribe.activate(bank_id, None) is None
    assert row_counts(database_url) == {"alembic_version": 1, "tenants": 1, "namespaces": 1}


def stored(database):
    with database.transaction() as connection:
        return set(connection.scalars(select(tables.problems.c.digest)))


def test_old_problems_expire_unless_a_bank_needs_them(database, scribe):
    bank_id, needed = open_bank(database), step(0)
    scribe.apply(bank_id, [needed])
    with database.transaction() as connection:
        store_problems(connection, *bank_id, {"old": b"."})
        connection.execute(tables.problems.update().values(solved_at=time.time() - 31 * 86_400))
        store_problems(connection, *bank_id, {"new": b"."})
    scribe.expire()
    assert stored(database) == {needed.fragment.signature.digest, "new"}


def test_each_tenant_keeps_its_newest_bytes(database):
    for digest, tenant, name in [("a", "x", "one"), ("b", "y", "one"), ("c", "x", "two"), ("d", "x", "one")]:
        bank_id = open_bank(database, tenant, name)
        with database.transaction() as connection:
            store_problems(connection, *bank_id, {digest: bytes(10_000)})
    Scribe(Settings(keep_problems_bytes=25_000), database).expire()
    assert stored(database) == {"b", "c", "d"}


def test_the_database_stops_growing_at_the_cap(tmp_path):
    database, sizes = Database(f"sqlite:///{tmp_path / 'capped.db'}"), []
    database.migrate()
    bank_id, scribe = open_bank(database), Scribe(Settings(keep_problems_bytes=40_000), database)
    for first in range(0, 800, 50):
        scribe.apply(bank_id, [step(seed) for seed in range(first, first + 50)])
        scribe.expire()
        with database.transaction() as connection:
            sizes.append(connection.exec_driver_sql("pragma page_count").scalar())
    assert sizes[0] < sizes[7] <= sizes[-1] < 1.05 * sizes[7]
