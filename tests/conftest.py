"""Real databases and real servers. Starting a server takes seconds, so most tests share one."""

import os
import uuid

import httpx
import psycopg
import pytest

from app.store.database import Database
from benchmarks.postgres import Postgres, find_programs
from benchmarks.server import Server


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A file stays in one worker. Those with the shared server or with jobs take turns, as each fills the CPUs."""
    heavy = {item.path for item in items if "server" in item.fixturenames or item.path.parent.name == "jobs"}
    for item in items:
        item.add_marker(pytest.mark.xdist_group("heavy" if item.path in heavy else str(item.path)))


@pytest.fixture(scope="session")
def postgres():
    programs = find_programs()
    if not programs:
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up("PostgreSQL is not installed, so nothing is tested on it (apt-get install postgresql)")
    running = Postgres(programs)
    yield running
    running.remove()


@pytest.fixture(scope="session")
def reused_url(postgres):
    """Emptying one database takes far less time than to make, and in the end remove, the files of many."""
    return postgres.new_database()


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, tmp_path):
    """An empty database of each kind."""
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path / 'ltmn.db'}"
    request.getfixturevalue("postgres").start()
    url = request.getfixturevalue("reused_url")
    with psycopg.connect(url) as connection:
        connection.execute("DROP SCHEMA IF EXISTS public, dbos CASCADE; CREATE SCHEMA public")
    return url


@pytest.fixture
def database(database_url):
    migrated = Database(database_url)
    migrated.migrate()
    yield migrated
    migrated.close()


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """With default settings on two CPUs, in a folder where a user keeps modules with the names of ours."""
    folder = tmp_path_factory.mktemp("server")
    for name in ("app", "model", "solver", "migrations"):
        (folder / f"{name}.py").write_text("raise SystemExit('imported from the working folder')")
    shared = Server(folder, cpus=2)
    yield shared
    shared.stop()


@pytest.fixture(scope="session")
def client(server):
    with httpx.Client(base_url=server.wait(), timeout=90) as connected:
        yield connected


@pytest.fixture(autouse=True)
def _no_job_outlives_its_test(request):
    """A long job left on the shared server would hold its place, and so fail the tests that follow."""
    shared = request.getfixturevalue("client") if "server" in request.fixturenames else None
    yield
    for state in ("queued", "running") if shared else ():
        for job in shared.get("/jobs", params={"state": state}).json()["jobs"]:
            shared.post(f"/jobs/{job['id']}/cancel")


@pytest.fixture
def namespace():
    return uuid.uuid4().hex


@pytest.fixture
def start_server(tmp_path):
    """Starts servers of the test's own, which share a database unless told otherwise. Call `wait` on each."""
    started = []

    def start(**settings):
        started.append(Server(tmp_path, **settings))
        return started[-1]

    yield start
    for own in started:
        own.stop()
