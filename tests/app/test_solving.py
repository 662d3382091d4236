import gzip
import json
from pathlib import Path

import numpy as np
import pytest

from app.batch import SHARED_BYTES
from app.parsing import RequestLimits, parse_body
from app.replies import Reply
from tests.oracles import holds, optimum_by_brute_force
from tests.serving import TINY, easy, hard, solve

CASES_FOLDER = Path(__file__).parent.parent / "cases"
CASES = [json.loads(line) for line in (CASES_FOLDER / "requests.jsonl").read_text().splitlines()]
KNAPSACK_LP = (
    b"Maximize\n 5 tent + 4 stove + 3 lamp\nSubject To\n 2 tent + 3 stove + lamp <= 3\nBinary\n tent stove lamp\nEnd\n"
)


def problem_of(body):
    return parse_body(json.dumps(body).encode(), RequestLimits()).problem


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_each_case_gets_its_proved_answer_or_its_refusal(client, case):
    expected = case["expect"]
    if "http" in expected:
        response = client.post("/solve", content=case.get("body") or json.dumps(case["request"]))
        assert response.status_code == expected["http"]
        assert 0 < len(response.json()["detail"]) < 400
        return
    reply = solve(client, case["request"] | {"time_limit": 10, "memory": "off"})
    assert reply["status"] == expected["status"]
    if expected["objective"] is None:
        assert (reply["x"], reply["objective"], reply["bound"], reply["solutions"]) == (None, None, None, [])
    else:
        rounding = 1e-15 * np.abs(case["request"]["c"]).sum()
        assert reply["objective"] == pytest.approx(expected["objective"], rel=0, abs=rounding)
        assert (reply["bound"], reply["gap"]) == (reply["objective"], 0)
        assert holds(problem_of(case["request"]), reply["x"])


def test_a_plain_request_gets_every_field(client):
    reply = solve(client, TINY | {"seed": 7})
    assert reply.keys() == Reply.__dataclass_fields__.keys()
    assert (reply["status"], reply["x"], reply["objective"]) == ("optimal", [1, 0, 1], 8)
    assert (reply["sense"], reply["seed"]) == ("max", 7)
    assert reply["solutions"] == [{"x": [1, 0, 1], "objective": 8, "source": "exact"}]
    assert reply["trace"][-1]["objective"] == 8
    assert 0 < reply["trace"][-1]["seconds"] <= reply["seconds"]


def test_a_hard_problem_gets_a_checked_answer_and_its_history(client):
    body = hard(time_limit=0.5, memory="off", offset=10)
    reply = solve(client, body)
    assert reply["status"] == "feasible"
    assert holds(problem_of(body), reply["x"])
    assert reply["objective"] == np.dot(body["c"], reply["x"]) + 10
    assert reply["bound"] is None or reply["bound"] >= reply["objective"]
    history = [step["objective"] for step in reply["trace"]]
    assert history == sorted(set(history))
    assert history[-1] == reply["objective"]
    bounds = [step["bound"] for step in reply["bounds"]]
    assert bounds == sorted(bounds, reverse=True)
    assert bounds[-1:] == ([] if reply["bound"] is None else [reply["bound"]])
    assert reply["seconds"] > 0.45


def test_sampling_gives_probabilities_and_different_feasible_draws(client):
    body = hard(method="sample", samples=5, time_limit=10, memory="off")
    reply = solve(client, body)
    assert len(reply["probabilities"]) == 250
    assert len({tuple(solution["x"]) for solution in reply["solutions"]}) == 5
    assert all(holds(problem_of(body), solution["x"]) for solution in reply["solutions"])


def test_a_work_limit_and_a_seed_repeat_the_answer(client):
    body = hard(work_limit=20_000_000, seed=3, memory="off", time_limit=30)
    assert solve(client, body)["solutions"] == solve(client, body)["solutions"]


def test_an_infeasible_problem_is_explained(client):
    body = {"c": [1, 1], "A": [[1, 0], [1, 1], [1, 1]], "b": [1, 2, 1], "senses": ["<=", ">=", "<="], "explain": True}
    reply = solve(client, body)
    assert (reply["status"], reply["conflict"]) == ("infeasible", [1, 2])


def test_sampling_without_a_network_is_refused_before_anything_is_made(client, namespace):
    response = client.post("/solve", json=TINY | {"method": "sample", "model": "none", "namespace": namespace})
    assert (response.status_code, response.json()["detail"][:7]) == (422, "method:")
    assert client.get(f"/memory/{namespace}").status_code == 404


def test_a_query_parameter_that_a_route_does_not_have_is_refused_not_ignored(client, namespace):
    solve(client, TINY | {"namespace": namespace, "time_limit": 10})
    for refusal, name in [
        (client.post("/solve?time_limit=5", json=TINY), "time_limit"),
        (client.post("/jobs?time_limit=5", json=TINY), "time_limit"),
        (client.get("/jobs?status=done"), "status"),
        (client.get(f"/memory/{namespace}?core=paper"), "core"),
        (client.delete(f"/memory/{namespace}?model=paper"), "model"),
    ]:
        assert (refusal.status_code, f"parameter '{name}'" in refusal.json()["detail"]) == (422, True)
    assert client.get(f"/memory/{namespace}?model=graph").json()["steps"] == 1


@pytest.mark.parametrize("content_type", [None, "application/x-www-form-urlencoded", "text/plain"])
def test_json_is_read_whatever_curl_calls_it(client, content_type):
    headers = {"Content-Type": content_type} if content_type else {}
    assert client.post("/solve", content=json.dumps(TINY), headers=headers).json()["objective"] == 8


def test_a_body_may_be_gzipped(client):
    zipped = gzip.compress(json.dumps(TINY).encode())
    assert client.post("/solve", content=zipped, headers={"Content-Encoding": "gzip"}).json()["objective"] == 8
    assert client.post("/solve", content=zipped[:-9], headers={"Content-Encoding": "gzip"}).status_code == 422
    assert client.post("/solve", content=zipped, headers={"Content-Encoding": "br"}).status_code == 415


@pytest.mark.parametrize("name", ["camp.lp", "camp.lp.gz"])
def test_a_file_is_solved_with_its_names_and_the_options_of_the_query(client, name):
    data = gzip.compress(KNAPSACK_LP) if name.endswith("gz") else KNAPSACK_LP
    reply = client.post("/solve/file?samples=2&seed=5", files={"file": (name, data)}).json()
    assert dict(zip(reply["names"], reply["x"], strict=True)) == {"tent": 1, "stove": 0, "lamp": 1}
    assert ([solution["objective"] for solution in reply["solutions"]], reply["seed"]) == ([8, 5], 5)


@pytest.mark.parametrize("start", ["start=1,0,1", "start=1&start=0&start=1"])
def test_a_start_is_given_in_the_query(client, start):
    query = f"{start}&model=paper&memory=off&time_limit=30"
    reply = client.post(f"/solve/file?{query}", files={"file": ("camp.lp", KNAPSACK_LP)}).json()
    assert reply["solutions"] == [{"x": [1, 0, 1], "objective": 8, "source": "start"}]


def test_a_file_of_many_slices_arrives_whole(client):
    padded = KNAPSACK_LP.replace(b"Binary", (b"\\" + b"-" * 100 + b"\n") * 90_000 + b"Binary")
    assert client.post("/solve/file?time_limit=30", files={"file": ("camp.lp", padded)}).json()["objective"] == 8


@pytest.mark.parametrize(
    ("query", "files", "cause"),
    [
        ("?time_limit=61", {"file": ("camp.lp", KNAPSACK_LP)}, "time_limit"),
        ("?time_limt=1", {"file": ("camp.lp", KNAPSACK_LP)}, "time_limt"),
        ("?start=1,2,0", {"file": ("camp.lp", KNAPSACK_LP)}, "start[1]"),
        ("", {"file": ("camp.lp", KNAPSACK_LP), "time_limit": (None, "5")}, "time_limit"),
        ("", [("file", ("camp.lp", KNAPSACK_LP))] * 2, "one file"),
        ("", {"upload": ("camp.lp", KNAPSACK_LP)}, "file"),
        ("", {"file": ("camp.lp", KNAPSACK_LP.replace(b"stove lamp\n", b"lamp\n"))}, "stove"),
    ],
)
def test_a_bad_upload_is_refused_with_its_cause(client, query, files, cause):
    response = client.post(f"/solve/file{query}", files=files)
    assert response.status_code == 422
    assert cause in response.json()["detail"]


def test_a_file_that_was_read_is_a_request(client):
    body = client.post("/problems/read", files={"file": ("camp.lp", KNAPSACK_LP)}).json()
    assert body["names"] == ["tent", "stove", "lamp"]
    assert solve(client, body)["objective"] == 8


@pytest.mark.parametrize("padding", [0, SHARED_BYTES])
def test_a_batch_is_answered_in_order_and_a_bad_request_spoils_no_other(client, padding):
    bodies = [easy(seed, memory="off") for seed in range(12)]
    mixed = [hard(time_limit=0.3, memory="off"), {"c": [1], "A": [[1, 2]], "b": [1]}, 7, *bodies]
    response = client.post("/solve/batch", content=json.dumps({"requests": mixed}) + " " * padding)
    slow, ragged, number, *results = response.json()["results"]
    assert slow["status"] == "feasible"
    assert ragged["error"].startswith("A[0]")
    assert number.keys() == {"error"}
    assert [result["objective"] for result in results] == [optimum_by_brute_force(problem_of(b)) for b in bodies]


def test_a_batch_may_be_empty_but_not_too_long(client):
    assert solve(client, {"requests": []}, "/solve/batch") == {"results": []}
    assert client.post("/solve/batch", json={"requests": [TINY] * 1001}).status_code == 422


def test_a_comparison_starts_cold_and_ties_on_an_easy_problem(client, namespace):
    result = solve(client, TINY | {"namespace": namespace}, "/compare")
    assert (result["winner"], result["ltmn"]["objective"]) == ("tie", 8)
    assert [step["objective"] for step in result["cbc"].pop("trace")] == [8]
    assert result["cbc"] | {"seconds": 0} == {"status": "optimal", "x": [1, 0, 1], "objective": 8, "seconds": 0}
    assert client.get(f"/memory/{namespace}").status_code == 404


def test_a_comparison_rejects_what_cbc_gets_wrong(client):
    result = solve(client, {"c": [1, 1], "A": [[0.5, 0.5 + 1e-10]], "b": [1]}, "/compare")
    assert (result["winner"], result["cbc"]["status"], result["ltmn"]["objective"]) == ("ltmn", "rejected", 1)
