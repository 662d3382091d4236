"""The container files, checked without an engine. `tests/app/jobs/test_cluster.py` runs their commands."""

import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import yaml

from benchmarks.server import ROOT, environment

DOCKERFILE = ROOT / "docker" / "Dockerfile"


def program(name):
    found = shutil.which(name, path=Path(sys.executable).parent) or shutil.which(name)
    if not found:
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up(f"{name} is not installed, so it checks nothing (.ci/run installs it)")
    return found


def services(folder, **variables):
    (folder / "empty").touch()  # in place of a developer's own .env
    command = [program("docker-compose"), "--env-file", folder / "empty", "config"]
    config = subprocess.run(command, cwd=ROOT, env=environment(**variables), check=True, stdout=subprocess.PIPE)
    return yaml.safe_load(config.stdout)["services"]


@pytest.mark.parametrize(("variables", "host"), [({}, "127.0.0.1"), ({"published_host": "192.0.2.7"}, "192.0.2.7")])
def test_one_variable_publishes_the_port_and_tells_the_server(tmp_path, variables, host):
    api = services(tmp_path, **variables)["api"]
    (port,) = api["ports"]
    assert host in str(port)
    assert api["environment"]["LTMN_PUBLISHED_HOST"] == host


def test_only_the_api_has_a_network_and_every_service_has_a_health_check(tmp_path):
    found = services(tmp_path)
    assert {name for name, service in found.items() if service.get("network_mode") != "none"} == {"api"}
    assert all(service["healthcheck"]["test"] for service in found.values())


def test_hadolint_accepts_the_dockerfile():
    subprocess.run([program("hadolint"), DOCKERFILE], check=True)


def test_the_image_gets_all_of_the_wheel_and_the_torch_that_it_asks_for():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    needed = {
        "pyproject.toml",
        project["project"]["readme"],
        *project["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"],
    }
    assert needed <= {line[1:] for line in (ROOT / ".dockerignore").read_text().splitlines() if line.startswith("!")}
    (torch,) = [needs for needs in project["project"]["dependencies"] if needs.startswith("torch")]
    assert f"/whl/cpu {torch}\n" in DOCKERFILE.read_text()


def test_the_step_that_compiles_the_kernels_runs():
    (code,) = re.findall(r'^RUN python -c "(.*)"$', DOCKERFILE.read_text(), re.MULTILINE)
    subprocess.run([sys.executable, "-P", "-c", code], env=environment(), check=True)
