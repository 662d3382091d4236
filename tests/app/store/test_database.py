from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from app.errors import Unavailable
from app.store import keys
from app.store.database import Database
from app.store.namespaces import open_namespace
from app.store.tables import metadata
from solver.problem import BadInput


def at_once(database, work, times=6):
    def transact(k):
        with database.transaction() as connection:
            return work(connection, k)

    with ThreadPoolExecutor(times) as threads:
        return [threads.submit(transact, k) for k in range(times)]


def test_the_migration_builds_the_tables_and_may_run_again(database):
    database.migrate()
    with database.transaction() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_many_may_migrate_an_empty_database_at_once(database_url):
    with ThreadPoolExecutor() as threads:
        databases = [Database(database_url) for _ in range(4)]
        list(threads.map(Database.migrate, databases))
    with databases[0].transaction() as connection:
        assert keys.list_keys(connection) == []


@pytest.mark.parametrize("url", ["ltmn.db", "sqlite://", "sqlite:///:memory:", "mysql://localhost/ltmn"])
def test_a_url_that_cannot_serve_is_refused(url):
    with pytest.raises(BadInput, match="LTMN_DATABASE_URL"):
        Database(url)


def test_a_file_that_is_no_database_is_reported(tmp_path):
    (tmp_path / "notes.txt").write_text("not a database, but long enough to have a header " * 9)
    with pytest.raises(Unavailable):
        Database(f"sqlite:///{tmp_path / 'notes.txt'}").migrate()


def test_having_no_key_is_valid_only_until_one_is_made(database):
    with database.transaction() as connection:
        assert keys.tenant_of(connection, None) == "default"
        key = keys.create_key(connection, "acme")
        assert keys.tenant_of(connection, keys.digest_of(key)) == "acme"
        assert keys.revoke_key(connection, key)
        assert not keys.revoke_key(connection, "unknown")
        keys.create_key(connection, "acme", key)  # as a restart with the same LTMN_API_KEY does
        assert keys.tenant_of(connection, keys.digest_of(key)) is None
        assert keys.tenant_of(connection, None) is None


def test_replicas_that_start_at_once_make_one_first_key(database):
    made = at_once(database, lambda connection, _: keys.create_first_key(connection))
    assert len([key for key in made if key.result()]) == 1


def test_requests_at_once_open_one_namespace_and_keep_to_the_limit(database):
    same = at_once(database, lambda connection, _: open_namespace(connection, "acme", "plans", most=3))
    assert len({opened.result().id for opened in same}) == 1
    different = at_once(database, lambda connection, k: open_namespace(connection, "acme", f"plans{k}", most=3))
    assert [type(opened.exception()) for opened in different].count(BadInput) == 4
