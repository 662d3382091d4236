import gzip
import json
import os
import pty
import re
import select
import signal
import socket
import subprocess
from contextlib import ExitStack, contextmanager, suppress
from unittest.mock import patch

import highspy
import numpy as np
import pytest

from app.cli import main
from app.commands import progress
from app.parsing import problem_to_json
from benchmarks.server import LTMN, ROOT, environment
from ltmn_client import Client
from model import families
from solver.cbc import solve_with_cbc
from tests.serving import TINY, hard

ODD_NAMES = ["[bold]tent[/bold]", "stove", "lamp \x1b]0;owned\x07\n\x9b"]
PROBLEMS = {
    "tiny": TINY | {"names": ["tent", "stove", "lamp"]},
    "odd": TINY | {"names": ODD_NAMES},
    "hard": hard(),
    "bad": {"c": [1]},
}
CONFLICT = "min\n x + y + z\nst\n z <= 1\n 2 <= x + y <= 3\n x <= 0\nbinary\n x y z\nend"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """The working folder, with problems in it."""
    for name, body in PROBLEMS.items():
        (tmp_path / f"{name}.json").write_text(json.dumps(body))
    (tmp_path / "conflict.lp").write_text(CONFLICT)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def ltmn(folder, capsys):
    """Runs a command line in this process, which has the kernels loaded."""

    def run(line, **settings):
        env = environment(database_url=f"sqlite:///{folder / 'ltmn.db'}", **settings)
        argv = ["ltmn", *line.split()]
        with patch.dict(os.environ, env, clear=True), patch("sys.argv", argv), pytest.raises(SystemExit) as ended:
            main()
        return subprocess.CompletedProcess(argv, ended.value.code, *capsys.readouterr())

    return run


@pytest.fixture(params=["here", "on a server"])
def where(request, namespace):
    """The options that say where to solve."""
    if request.param == "here":
        return ""
    return f"--url {request.getfixturevalue('server').wait()} --namespace {namespace}"


def in_a_process(folder, line, **settings):
    """Beside a user's modules that have the names of ours."""
    for name in ("app", "model"):
        (folder / f"{name}.py").write_text("raise SystemExit('imported from the working folder')")
    env = environment(database_url=f"sqlite:///{folder / 'ltmn.db'}", **settings)
    return subprocess.run([*LTMN, *line.split()], env=env, capture_output=True, text=True)


def imported(done):
    return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


@contextmanager
def at_a_terminal(line, until):
    """The process, once standard error has shown `until`. It leads a group, as a shell's commands do."""
    screen, terminal = pty.openpty()
    command, env = [*LTMN, *line.split()], environment(TERM="xterm", COLUMNS=200)
    with ExitStack() as stack:
        stack.callback(os.close, screen)
        options = {"stdout": subprocess.PIPE, "stderr": terminal, "process_group": 0, "text": True}
        process = stack.enter_context(subprocess.Popen(command, env=env, **options))
        stack.callback(process.kill)
        os.close(terminal)
        shown = b""
        while not re.search(until, shown.decode(errors="replace")):
            assert select.select([screen], [], [], 300)[0], shown
            with suppress(OSError):  # it has ended
                shown += os.read(screen, 4096)
            assert process.poll() is None, shown
        yield process


def test_help_imports_nothing_heavy(folder):
    done = in_a_process(folder, "solve --help", PYTHONPROFILEIMPORTTIME=1)
    assert "--time-limit" in done.stdout
    assert {"typer", "numpy", "rich", "httpx", "fastapi", "sqlalchemy"} & imported(done) == {"typer"}


def test_a_small_file_is_proved_without_torch_and_nothing_is_stored(folder):
    """It is too hard to be proved at once."""
    problem = families.knapsack(np.random.default_rng(0), 40, 5)
    (folder / "small.json").write_text(json.dumps(problem_to_json(problem)))
    done = in_a_process(folder, "solve small.json --time-limit 60 --json", PYTHONPROFILEIMPORTTIME=1)
    reply, optimum = json.loads(done.stdout), solve_with_cbc(problem, 60).objective
    assert (done.returncode, reply["status"], reply["objective"]) == (0, "optimal", optimum)
    assert {"numba", "torch", "httpx", "sqlalchemy"} & imported(done) == {"numba"}
    assert not (folder / "ltmn.db").exists()


def test_a_server_solves_a_file_that_is_never_read_here(folder, server, client, namespace):
    line = f"solve tiny.json --url {server.wait()} --namespace {namespace}"
    done = in_a_process(folder, line, PYTHONPROFILEIMPORTTIME=1)
    assert done.stdout.endswith("  tent lamp\n")
    assert {"httpx", "numba", "scipy"} & imported(done) == {"httpx"}
    assert client.get(f"/memory/{namespace}").json()["steps"] == 1


def test_the_summary_names_the_ones_of_each_solution(ltmn, where):
    done = ltmn(f"solve tiny.json --samples 2 {where}")
    assert (done.returncode, done.stderr) == (0, "")
    assert re.sub(r"\d\.\d{3} s", "T", done.stdout) == (
        "status     optimal\nobjective  8 (max)\nbound      8\ngap        0%\ntime       T\n"
        "\nSet to 1 in solution 1, of objective 8 (2 of 3):\n  tent lamp\n"
        "\nSet to 1 in solution 2, of objective 5 (1 of 3):\n  tent\n"
    )


def test_a_long_summary_is_cut_short(ltmn, folder):
    (folder / "wide.json").write_text(json.dumps({"c": [1] * 1200, "A": [], "b": []}))
    summary = ltmn("solve wide.json").stdout
    assert "(1,200 of 1,200):\n  x[0] x[1] " in summary
    assert summary.split()[-5:] == ["x[199]", "...", "and", "1,000", "more"]


def test_names_stay_text(ltmn, folder):
    escaped = r"'lamp \x1b]0;owned\x07\n\x9b'"
    assert ltmn("solve odd.json -o odd.sol").stdout.endswith(f"  [bold]tent[/bold] {escaped}\n")
    assert (folder / "odd.sol").read_text() == f"=obj= 8.0\n[bold]tent[/bold] 1\nstove 0\n{escaped} 1\n"
    assert json.loads(ltmn("solve odd.json --json").stdout)["names"] == ODD_NAMES


@pytest.mark.parametrize("limit", [3, 600])
def test_infeasible_gives_3_and_the_files_own_rows(ltmn, folder, where, limit):
    done = ltmn(f"solve conflict.lp --explain -t {limit} -o none.sol {where}")
    assert done.returncode == 3
    assert done.stdout.startswith("status     infeasible\n")
    assert done.stdout.endswith("cannot all hold:\n  1 2\n")
    assert (folder / "none.sol").read_text() == "=infeas=\n"


def test_unknown_gives_4_and_leaves_no_older_solution(ltmn, folder):
    A = np.random.default_rng(0).integers(0, 100, (8, 70))  # a market split, which no solver settles
    body = {"c": [1] * 70, "A": A.tolist(), "b": (A.sum(axis=1) // 2).tolist(), "senses": ["=="] * 8}
    (folder / "split.json").write_text(json.dumps(body))
    (folder / "split.sol").write_text("=obj= 1\n")
    done = ltmn("solve split.json --model none --work-limit 1000000 -o split.sol")
    assert (done.returncode, done.stdout.split()[:2]) == (4, ["status", "unknown"])
    assert (folder / "split.sol").read_text() == ""


def test_highs_reads_the_solution_file(ltmn, folder):
    model = ROOT / "tests" / "cases" / "exported" / "highs.mps"
    (folder / "model.mps").write_bytes(model.read_bytes())
    reply = json.loads(ltmn("solve model.mps --json --output model.sol").stdout)
    highs = highspy.Highs()
    highs.readModel("model.mps")
    assert highs.readSolution("model.sol", 0) == highspy.HighsStatus.kOk
    read = dict(zip(highs.getLp().col_names_, highs.getSolution().col_value, strict=True))
    assert 0 < sum(reply["x"]) < len(reply["x"])
    assert [read[name] for name in reply["names"]] == reply["x"]


@pytest.mark.parametrize("limit", [3, 600])
def test_a_variable_that_is_fixed_at_another_value_is_written_too(ltmn, folder, where, limit):
    (folder / "fixed.lp").write_text("max\n 2 load + x\nst\n load + x <= 4\nbounds\n load = 2.5\nbinary\n x\nend")
    ltmn(f"solve fixed.lp -o fixed.sol -t {limit} {where}")
    assert (folder / "fixed.sol").read_text() == "=obj= 6.0\nx 1\nload 2.5\n"
    again = ltmn(f"solve fixed.lp --start fixed.sol -t {limit} {where}")
    assert (again.returncode, again.stderr) == (0, "")


def test_a_search_goes_on_from_a_solution_file(ltmn, folder, where):
    first = json.loads(ltmn("solve hard.json --model none --work-limit 30000000 --seed 0 -t 60 --json").stdout)
    ones = "".join(f"x[{j}]  0.9999999\r\n" for j in np.flatnonzero(first["x"]))
    (folder / "start.gz").write_bytes(gzip.compress(f"\ufeff# Objective value = 1\r\n\r\ngone 2\r\n{ones}".encode()))
    second = json.loads(ltmn(f"solve hard.json --start start.gz --work-limit 1 -t 3 --json {where}").stdout)
    assert (second["trace"][0]["source"], second["trace"][0]["objective"]) == ("start", first["objective"])


def test_a_json_files_own_options_hold_unless_a_flag_is_given(ltmn, folder, where):
    (folder / "own.json").write_text(json.dumps(TINY | {"seed": 1, "samples": 2}))
    reply = json.loads(ltmn(f"solve own.json --seed 2 -t 600 --json {where}").stdout)
    assert (reply["seed"], len(reply["solutions"]), reply["names"]) == (2, 2, None)


def test_a_hard_file_is_compared(ltmn, where):
    result = json.loads(ltmn(f"compare hard.json --time-limit 0.3 --seed 4 --json {where}").stdout)
    assert (result["ltmn"]["status"], result["ltmn"]["seed"], len(result["ltmn"]["x"])) == ("feasible", 4, 250)
    lead = result["ltmn"]["objective"] - (result["cbc"]["objective"] or 0)
    assert result["winner"] == ("ltmn" if lead > 0 else "cbc" if lead < 0 else "tie")


def test_progress_is_shown_and_ctrl_c_gives_the_best_so_far(folder, where, client, namespace):
    with at_a_terminal(f"solve hard.json -t 3600 -o best.sol {where}", r"s, objective \d+, bound") as process:
        os.killpg(process.pid, signal.SIGINT)
        summary = process.communicate(timeout=60)[0]
    x, body = np.loadtxt(folder / "best.sol", skiprows=1, usecols=1), PROBLEMS["hard"]
    used = np.bincount(body["A"]["rows"], np.array(body["A"]["values"]) * x[body["A"]["cols"]])
    assert (used <= body["b"]).all()
    assert process.returncode == 0
    assert summary.startswith(f"status     feasible\nobjective  {x @ body['c']:.0f} (max)\n")
    jobs = client.get("/jobs", params={"namespace": namespace}).json()["jobs"]
    assert [job["state"] for job in jobs] == (["cancelled"] if where else [])


def test_a_signal_that_comes_twice_still_cancels_the_job(ltmn, server, client, namespace, monkeypatch):
    def after_a_signal(method):
        return lambda *arguments: signal.raise_signal(signal.SIGTERM) or method(*arguments)

    monkeypatch.setattr(progress, "ECHO_SECONDS", 60)
    for name in "events", "cancel":
        monkeypatch.setattr(Client, name, after_a_signal(getattr(Client, name)))
    ltmn(f"solve hard.json -t 20 --url {server.wait()} --namespace {namespace}")
    assert [job["state"] for job in client.get("/jobs", params={"namespace": namespace}).json()["jobs"]] == [
        "cancelled"
    ]


def test_a_comparison_that_is_stopped_has_no_winner():
    with at_a_terminal("compare hard.json -t 3600 --model none --work-limit 10000000", "CBC is solving") as process:
        process.terminate()
        summary = process.communicate(timeout=60)[0]
    assert re.search(r"ltmn +feasible.*\ncbc +unknown.*\n\nwinner: none", summary)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("solve bad.json", "ltmn: A: is required"),
        ("compare bad.json", "ltmn: A: is required"),
        ("solve tiny.json --gap -1", "gap"),
        ("solve tiny.json -t 1e9", "time_limit: must be less than or equal to 86400"),
        ("solve missing.mps", "does not exist"),
        ("solve tiny.json -o missing/tiny.sol", "its folder does not exist"),
        ("solve tiny.json -o ./tiny.json", "the problem's own file"),
        ("solve tiny.json --start conflict.lp", "names no variable of the problem; line 1 has 'min'"),
        ("solve tiny.json --start half.sol", "line 2: the value must be 0 or 1, not '0.5'"),
    ],
)
def test_bad_input_gets_its_cause_and_exit_code_2(ltmn, folder, where, line, cause):
    (folder / "half.sol").write_text("tent 1\nlamp 0.5\n")
    done = ltmn(f"{line} {where}")
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr


def test_a_bad_setting_or_a_servers_option_without_one_is_bad_input(ltmn):
    for done, cause in (ltmn("solve tiny.json", cpus="many"), "LTMN_CPUS"), (ltmn("solve tiny.json --key k"), "--url"):
        assert (done.returncode, done.stdout) == (2, "")
        assert cause in done.stderr


def test_a_refused_key_or_an_absent_server_gives_1(ltmn, server):
    line = f"solve tiny.json --url {server.wait()}"
    for done in ltmn(f"{line} --key wrong"), ltmn(line, api_key="wrong"):
        assert (done.returncode, done.stderr) == (1, "ltmn: the API key is unknown or revoked\n")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        done = ltmn(f"solve tiny.json --url http://127.0.0.1:{deaf.getsockname()[1]}")
    assert done.returncode == 1
    assert done.stderr.startswith("ltmn: no answer from")


def test_a_port_that_is_taken_is_reported(folder):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = in_a_process(folder, f"serve --port {taken.getsockname()[1]}")
    assert done.returncode == 2
    assert done.stderr.startswith("ltmn: cannot listen on 127.0.0.1")
