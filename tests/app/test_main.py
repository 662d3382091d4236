import json
import re
import subprocess
import sys

from benchmarks.server import ROOT
from tests.serving import TINY, eventually, metric, solve


def test_the_server_is_alive_and_ready(client):
    assert client.get("/health").json() == {"status": "alive"}
    assert client.get("/ready").json() == {"status": "ready"}


def test_the_docs_need_no_other_host(client):
    links = re.findall(r"""(?:src|href)="([^"]+)"|url: '([^']+)'""", client.get("/docs").text)
    assert len(links) >= 3
    for link in map("".join, links):
        assert link.startswith("/")
        assert client.get(link).status_code == 200


def test_the_openapi_document_is_whole_and_its_examples_work(client):
    document = client.get("/openapi.json").json()
    schemas = document["components"]["schemas"]
    assert set(re.findall(r'"#/components/schemas/([^"]+)"', json.dumps(document))) <= schemas.keys()
    for route in ("/solve", "/solve/batch", "/compare"):
        operation = document["paths"][route]["post"]
        body, reply = (
            schemas[part["content"]["application/json"]["schema"]["$ref"].rpartition("/")[2]]
            for part in (operation["requestBody"], operation["responses"]["200"])
        )
        example = body["examples"][0] if "examples" in body else {"requests": schemas["SolveBody"]["examples"]}
        assert solve(client, example, route).keys() == set(reply["required"])


def test_schemathesis_finds_nothing(start_server, tmp_path):
    document = f"{start_server().wait()}/openapi.json"
    command = [sys.executable, "-m", "schemathesis.cli", "--config-file", ROOT / "schemathesis.toml", "run", document]
    options = "--max-examples=10", "--seed=1", "--suppress-health-check=too_slow", "--request-timeout=90"
    run = subprocess.run([*command, *options], cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
    assert re.search(r"\d{3,} generated", run.stdout)


def test_a_request_is_logged_under_its_id_with_nothing_of_its_problem(server, client, namespace):
    body = TINY | {"c": [987654321, 4, 3], "names": ["secret", "secret", "z"], "namespace": namespace}
    refused = client.post("/solve", json=body, headers={"X-Request-Id": "trace-1"})
    assert "secret" in refused.text
    assert refused.headers["X-Request-Id"] == "trace-1"
    last = client.delete(f"/memory/{namespace}").headers["X-Request-Id"]
    eventually(lambda: last in server.log.read_text())
    (line,) = [event for event in server.events() if event.get("request_id") == "trace-1"]
    assert (line["route"], line["status"], line["tenant"]) == ("/solve", 422, "default")
    assert not re.search(f"secret|987654321|{namespace}", server.log.read_text())


def test_metrics_count_requests_and_solves(client):
    def counts():
        requests = metric(client, "ltmn_requests_total", route="/solve", code="200")
        return requests, metric(client, "ltmn_solves_total", status="optimal")

    requests, solves = counts()
    solve(client, TINY)
    assert counts() == (requests + 1, solves + 1)
