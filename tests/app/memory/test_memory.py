import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.serving import TINY, easy, eventually, hard, metric, row_counts, solve


def test_a_request_reads_the_one_just_answered(client, namespace):
    options = {"namespace": namespace, "work_limit": 10**8, "time_limit": 10}
    first, again, related = (solve(client, hard(variant, **options)) for variant in (0, 0, 1))
    assert first["memory"] == {"slots_read": 0, "repeat": False}
    assert again["memory"]["repeat"]
    assert again["objective"] >= first["objective"]
    assert related["memory"]["slots_read"] > 0
    assert not related["memory"]["repeat"]


def test_a_problem_proved_at_once_joins_the_memory_at_once(client, namespace):
    body = easy(1, namespace=namespace, time_limit=10)
    solve(client, body)
    assert solve(client, body | {"method": "sample"})["memory"]["repeat"]


def test_a_problem_proved_at_once_is_known_again(client, namespace):
    def repeats(*bodies):
        requests = [body | {"namespace": namespace, "time_limit": 10} for body in bodies]
        return [r["memory"]["repeat"] for r in solve(client, {"requests": requests}, "/solve/batch")["results"]]

    body = easy(1, namespace=namespace, time_limit=10)
    assert [solve(client, body)["memory"]["repeat"] for _ in range(2)] == [False, True]
    client.get(f"/memory/{namespace}")  # from here on it is in the bank, not in the backlog
    assert repeats(easy(1, memory="read"), easy(1, memory="off"), easy(1, offset=1)) == [True, False, False]
    assert repeats(easy(2, memory="read"), easy(2), easy(2)) == [False, False, True]
    assert not solve(client, body | {"namespace": f"{namespace}-other"})["memory"]["repeat"]
    client.delete(f"/memory/{namespace}")
    assert repeats(easy(1)) == [False]


def test_the_controller_acts_on_every_request(client, namespace):
    solve(client, {"requests": [easy(seed, namespace=namespace, time_limit=10) for seed in range(40)]}, "/solve/batch")
    bank = client.get(f"/memory/{namespace}").json()
    assert bank["steps"] == sum(bank["actions"].values()) == 40
    assert bank["actions"].keys() == {"STORE", "STORE-INC", "STORE-DEC", "NO-OP", "DELETE"}
    assert 0 < len(bank["slots"]) <= 40
    assert client.get(f"/memory/{namespace}?model=paper").json()["steps"] == 0


def test_reading_stores_nothing_and_off_reads_nothing(client, namespace):
    body = hard(namespace=namespace, method="sample", time_limit=10)
    solve(client, body)
    assert solve(client, body | {"memory": "read"})["memory"]["repeat"]
    assert solve(client, body | {"memory": "off"})["memory"] == {"slots_read": 0, "repeat": False}
    assert client.get(f"/memory/{namespace}").json()["steps"] == 1


def test_reads_and_bad_requests_create_nothing(client, namespace):
    for body in TINY, hard(time_limit=0.05):
        solve(client, body | {"namespace": namespace, "memory": "read"})
        assert client.post("/solve", json=body | {"namespace": namespace, "b": []}).status_code == 422
    assert client.get(f"/memory/{namespace}").status_code == 404
    assert client.delete(f"/memory/{namespace}").status_code == 404


@pytest.mark.parametrize("name", ["a.b", "x" * 65])
def test_a_bad_name_is_refused(client, name):
    assert client.get(f"/memory/{name}").status_code == 422


def test_an_erased_namespace_leaves_no_row_even_of_a_request_in_flight(server, client, namespace):
    def rows():
        eventually(lambda: metric(client, "ltmn_memory_steps_queued") == metric(client, "ltmn_solves_running") == 0)
        client.get("/memory/default")
        time.sleep(0.1)
        return row_counts(server.environment["LTMN_DATABASE_URL"])

    solve(client, TINY | {"time_limit": 10})
    before = rows()
    solve(client, hard(namespace=namespace, method="sample", time_limit=10))
    assert client.get(f"/memory/{namespace}").json()["steps"] == 1
    dropped = metric(client, "ltmn_memory_steps_total", outcome="dropped")
    with ThreadPoolExecutor() as threads:
        in_flight = threads.submit(solve, client, hard(1, namespace=namespace, time_limit=2))
        time.sleep(1)
        assert client.delete(f"/memory/{namespace}").status_code == 204
        assert in_flight.result()["memory"]["slots_read"] == 1
    eventually(lambda: metric(client, "ltmn_memory_steps_total", outcome="dropped") == dropped + 1)
    assert rows() == before
    assert solve(client, hard(namespace=namespace, method="sample", time_limit=10))["memory"]["slots_read"] == 0


def test_a_batch_in_flight_does_not_bring_an_erased_namespace_back(client, namespace):
    requests = [hard(seed, namespace=namespace, time_limit=0.5) for seed in range(6)]
    with ThreadPoolExecutor() as threads:
        threads.submit(solve, client, {"requests": requests}, "/solve/batch")
        eventually(lambda: client.delete(f"/memory/{namespace}").status_code == 204)
    assert client.get(f"/memory/{namespace}").status_code == 404


def test_requests_at_once_keep_a_bank_whole(client, namespace):
    def send(seed):
        body = hard(seed % 4, offset=seed, work_limit=10**7) if seed % 2 else easy(seed)
        return solve(client, body | {"namespace": namespace, "time_limit": 10})

    with ThreadPoolExecutor(3) as threads:
        list(threads.map(send, range(24)))
    eventually(lambda: client.get(f"/memory/{namespace}").json()["steps"] == 24)
    assert sum(client.get(f"/memory/{namespace}").json()["actions"].values()) == 24
    assert send(23)["memory"]["repeat"]
