import json
import socket
import subprocess
import sys

import pytest

from benchmarks.server import LTMN, environment
from tests.serving import TINY, hard


@pytest.fixture
def ltmn(tmp_path):
    """Runs the command in a folder with problems, and with a user's modules that have the names of ours."""
    for name in ("app", "model"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('imported from the working folder')")
    for name, body in {"tiny": TINY | {"names": ["tent", "stove", "lamp"]}, "hard": hard(), "bad": {"c": [1]}}.items():
        (tmp_path / f"{name}.json").write_text(json.dumps(body))

    def run(*arguments, **settings):
        env = environment(database_url=f"sqlite:///{tmp_path / 'ltmn.db'}", **settings)
        return subprocess.run([*LTMN, *arguments], cwd=tmp_path, env=env, capture_output=True, text=True)

    return run


def test_help_imports_nothing_heavy():
    code = "import sys, app.cli; print({'numpy', 'fastapi', 'sqlalchemy', 'torch'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], env=environment(), text=True) == "set()\n"


def test_a_small_file_is_solved_without_torch_and_nothing_is_stored(ltmn, tmp_path):
    done = ltmn("solve", "tiny.json", PYTHONPROFILEIMPORTTIME=1)
    assert done.stdout.startswith("optimal, objective 8,")
    assert done.stdout.endswith("set to 1 for 8: tent lamp\n")
    assert "numpy" in done.stderr
    assert "torch" not in done.stderr
    assert not (tmp_path / "ltmn.db").exists()


def test_a_hard_file_is_compared_within_the_time_limit(ltmn):
    result = json.loads(ltmn("compare", "hard.json", "--time-limit", "0.5", "--seed", "4", "--json").stdout)
    assert (result["ltmn"]["status"], result["ltmn"]["seed"], len(result["ltmn"]["x"])) == ("feasible", 4, 250)
    lead = result["ltmn"]["objective"] - (result["cbc"]["objective"] or 0)
    assert result["winner"] == ("ltmn" if lead > 0 else "cbc" if lead < 0 else "tie")


@pytest.mark.parametrize(
    ("arguments", "settings", "cause"),
    [
        (["solve", "missing.mps"], {}, "does not exist"),
        (["solve", "bad.json"], {}, "ltmn: A: is required"),
        (["solve", "tiny.json"], {"cpus": "many"}, "ltmn: LTMN_CPUS: "),
    ],
)
def test_bad_input_gets_its_cause_and_exit_code_2(ltmn, arguments, settings, cause):
    done = ltmn(*arguments, **settings)
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr
    assert "Traceback" not in done.stderr


def test_a_port_that_is_taken_is_reported(ltmn):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = ltmn("serve", "--port", str(taken.getsockname()[1]))
    assert done.returncode == 2
    assert done.stderr.startswith("ltmn: cannot listen on 127.0.0.1")
