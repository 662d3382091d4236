"""Every code block and every command of the README and `docs/`, run as a reader would, with the output that is shown.

Code that no rule here can run fails. `Reader.command` has the few commands that are not run whole.
"""

import argparse
import gzip
import importlib
import re
import runpy
import shlex
import subprocess
import sys
import tempfile
import tomllib
from functools import cache
from importlib.metadata import distribution
from itertools import takewhile
from pathlib import Path

import httpx
import pytest
import typer

from app.cli import cli
from app.store.database import Database
from benchmarks.server import ROOT, Server, environment
from tests.serving import easy, solve
from tests.snippets import commands_of, matches, printed_by, snippets_of
from tests.test_docker import program

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
SNIPPETS = [snippet for page in PAGES for snippet in snippets_of(page)]
SCRIPTS = sorted({snippet.page for snippet in SNIPPETS if snippet.language == "python"})
OTHERS = list({(s.code, s.shown): s for s in SNIPPETS if s.language != "python"}.values())

DOCUMENTED_ADDRESS = re.compile(r"(localhost|127\.0\.0\.1):8000")
AN_ID = re.compile(r'(?<="id":")[^"]+|^[0-9a-f]{12}(?= )', re.MULTILINE)  # in JSON, or in the list of keys
TINY_TRAINING = "--problems 20 --steps 2 --out trained.safetensors"
PLAN_LP = next(s.code for s in SNIPPETS if (s.page, s.language) == ("files.md", "lp"))
PLAN_MPS = """OBJSENSE MAX
ROWS
 N value
 L weight
 L count
COLUMNS
 x value 5 weight 2
 x count 1
 y[1] value 4 weight 3
 y[1] count 1
 z value 3 weight 1
 z count 1
RHS
 rhs value -10 weight 3
 rhs count 2
RANGES
 range count 1
BOUNDS
 BV bound x
 BV bound y[1]
 BV bound z
ENDATA
"""

# Whatever address a page names, or a library defaults to, curl and Python reach the server of these tests or nothing.
CURLRC = 'connect-to = "::{host}:{port}"\nnoproxy = "*"\nfail-with-body\nsilent\nshow-error\n'
SITECUSTOMIZE = """
import sys

def only_our_server(event, arguments):
    if event in ("socket.getaddrinfo", "socket.connect"):
        address = arguments[1] if event == "socket.connect" else arguments
        if address[:2] != ("{host}", {port}):
            sys.exit(f"{{address}} is not the server of the tests")

sys.addaudithook(only_our_server)
"""


class Reader:
    """Someone who types what a page says, in a folder with the files that the pages speak of."""

    def __init__(self, folder, url):
        self.folder, self.url, self.id = folder, url, "ID"
        files = {"plan.lp": PLAN_LP, "plan.mps": PLAN_MPS}
        guards = {".curlrc": CURLRC, "sitecustomize.py": SITECUSTOMIZE}
        for name, text in (files | guards).items():
            (folder / name).write_text(text.format(host=url.host, port=url.port))
        (folder / "plan.mps.gz").write_bytes(gzip.compress(PLAN_MPS.encode()))
        (folder / "FOLDER").mkdir()
        (folder / "examples").symlink_to(ROOT / "examples")
        self.environment = environment(url=url, CURL_HOME=folder, PYTHONPATH=f"{folder}:{ROOT}")
        self.environment["PATH"] = f"{Path(sys.executable).parent}:{self.environment['PATH']}"

    def run(self, *words, folder=None, **variables):
        scratch = {"LTMN_DATABASE_URL": f"sqlite:///{self.folder / 'ltmn.db'}"}
        env, cwd = self.environment | variables | scratch, folder or self.folder
        done = subprocess.run(words, cwd=cwd, env=env, stdin=subprocess.DEVNULL, capture_output=True, timeout=300)
        assert done.returncode == 0, f"{words}\n{done.stdout.decode()}{done.stderr.decode()}"
        return done.stdout.decode()

    def here(self, code):
        return DOCUMENTED_ADDRESS.sub(self.url.netloc.decode(), code)

    def shell(self, script):
        """The output, after checking each command's against the comment under it."""
        outputs = []
        for line, shown in commands_of(self.here(script).replace(".venv/bin/", "")):
            outputs.append(self.command(re.sub(r"\bID\b", self.id, re.sub(r"\bFILE\b", "plan.lp", line))) or "")
            assert matches(shown, outputs[-1]), f"{line} printed\n{outputs[-1]}"
            self.id = next(iter(AN_ID.findall(outputs[-1])), self.id)
        return "".join(outputs)

    def command(self, line):
        words = shlex.split(line, comments=True)
        assert not {"&", "&&", "||"} & set(words), "one command to a line, so that each meets its rule"
        exported = words[:1] == ["export"]
        variables = dict(word.split("=", 1) for word in takewhile(lambda word: "=" in word, words[exported:]))
        if "LTMN_DATABASE_URL" in variables:
            Database(variables.pop("LTMN_DATABASE_URL")).close()  # which reads it, and connects to nothing
            return None if exported else self.command(re.sub(r"LTMN_DATABASE_URL=\S+", "", line))
        match words[exported + len(variables) :]:
            # Not run whole, as they install, take minutes, serve for ever or need a container engine.
            case ["make", *targets]:
                self.run("make", "--dry-run", *targets, folder=ROOT)
            case [".ci/run"]:
                self.run("bash", "-n", ".ci/run", folder=ROOT)
            case ["pip", "install", *targets]:
                check_installable(targets)
            case ["docker", "compose", *arguments] | ["docker-compose", *arguments]:
                check_compose(arguments, variables)
            case ["python", "-m", module, *arguments] if module.startswith("benchmarks."):
                start_benchmark(module, arguments)
            case ["ltmn", "serve" | "worker" as name, *arguments]:
                parse_ltmn([name, *arguments])
            case ["ltmn", "train", *_]:
                self.run(*shlex.split(f"{line}\n{TINY_TRAINING}", comments=True))
            # Run whole.
            case [] if exported:
                self.environment |= variables
            case ["curl" | "ltmn" | "python" | "cat" as name, *_]:
                assert name != "curl" or self.url.netloc.decode() in line, "the address is not the documented one"
                return self.run("bash", "-eo", "pipefail", "-c", line)
            case _:
                pytest.fail(f"no rule runs this command: {line}")


def ltmn_command(words):
    """The subcommand that the first words name, and the other words."""
    command = typer.main.get_command(cli)
    while words and words[0] in getattr(command, "commands", ()):
        command, words = command.commands[words[0]], words[1:]
    return command, words


def parse_ltmn(words):
    command, arguments = ltmn_command(words)
    command.make_context("ltmn", arguments)


def check_installable(targets):
    """Each is a project of this repository with those extras, or else a package that the tests have installed."""
    for target in set(targets) - {"-e", "--editable"}:
        name, *extras = re.findall(r"[^\[\],]+", target)
        if name.startswith(".") or "/" in name:
            project = tomllib.loads((ROOT / name / "pyproject.toml").read_text())["project"]
            assert set(extras) <= project.get("optional-dependencies", {}).keys()
        else:
            assert not distribution(name).read_text("direct_url.json"), f"{name} is not from an index"


@cache
def compose(*arguments, **variables):
    with tempfile.NamedTemporaryFile() as empty:  # in place of a developer's own .env
        command = [program("docker-compose"), "--env-file", empty.name, *arguments]
        return subprocess.check_output(command, cwd=ROOT, env=environment(**variables), text=True)


def check_compose(arguments, variables):
    """The file is valid with these variables, and the subcommand, its options and its services exist."""
    services = compose("config", "--services", **variables).split()
    name, *rest = arguments
    own = list(takewhile(lambda word: word not in services, rest))
    for word in own:
        assert word in re.findall(r"-[\w-]+", compose(name, "--help")) or word.partition("=")[0] in services
    assert name in compose(name, "--help")
    if (inside := rest[len(own) + 1 :])[:1] == ["ltmn"]:
        parse_ltmn(inside[1:])


class Started(BaseException):
    """A benchmark has accepted its arguments."""


def start_benchmark(module, arguments):
    """Run it as `python -m` does, until argparse has parsed the arguments or, without that, `main` is called."""

    def stop_once_started(frame, event, result):
        code = frame.f_code
        if event == "return" and code is argparse.ArgumentParser.parse_args.__code__ and result is not None:
            raise Started
        if event == "call" and code.co_name == "main" and code.co_filename == imported.__file__:
            assert "argparse" in frame.f_globals or code.co_argcount or not arguments, "it ignores its arguments"
            if "argparse" not in frame.f_globals:
                raise Started

    imported = importlib.import_module(module)
    if hasattr(imported, "__path__"):
        imported = importlib.import_module(f"{module}.__main__")
    assert callable(imported.main)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "argv", [module, *arguments])
        sys.setprofile(stop_once_started)
        try:
            with pytest.raises(Started):
                runpy.run_path(imported.__file__, run_name="__main__")
        finally:
            sys.setprofile(None)


@pytest.fixture(scope="module")
def http(tmp_path_factory):
    """A server of its own, as the pages use fixed namespaces. That of `plans` has enough problems to retrain on."""
    server = Server(tmp_path_factory.mktemp("docs"), cpus=2)
    try:
        with httpx.Client(base_url=server.wait(), timeout=90) as connected:
            for seed in range(20):
                solve(connected, easy(seed, namespace="plans", time_limit=30))
            yield connected
    finally:
        server.stop()


@pytest.fixture
def reader(http, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield Reader(tmp_path, http.base_url)
    for job in http.get("/jobs").json()["jobs"]:
        if not job["ended_at"]:
            http.post(f"/jobs/{job['id']}/cancel")


def check(snippet, reader, http):
    if snippet.inline and re.fullmatch(r"ltmn( [a-z]+)+( --[a-z-]+)*", snippet.code):  # the name of a command
        command, options = ltmn_command(snippet.code.split()[1:])
        assert set(options) <= {"--help", *(name for option in command.params for name in option.opts)}
    elif snippet.language == "sh":
        output = reader.shell(snippet.code)
        assert matches(snippet.shown, output), output
    else:
        assert snippet.language in ("json", "lp", "mps", "opb"), "no rule runs this language"
        reply = http.post("/solve/file", files={"file": (f"block.{snippet.language}", snippet.code)})
        assert reply.json().get("status") in ("optimal", "infeasible"), reply.text
        assert matches(snippet.shown, reply.text), reply.text


@pytest.mark.parametrize("snippet", OTHERS, ids=str)
def test_a_snippet_does_what_its_page_says(snippet, reader, http):
    check(snippet, reader, http)


@pytest.mark.parametrize("page", SCRIPTS)
def test_the_python_of_a_page_runs_in_order_and_prints_what_it_shows(page, reader):
    blocks = [snippet for snippet in SNIPPETS if (snippet.page, snippet.language) == (page, "python")]
    (reader.folder / "page.py").write_text(reader.here("\nprint(end='\\0')\n".join(block.code for block in blocks)))
    for block, output in zip(blocks, reader.run(sys.executable, "page.py").split("\0"), strict=True):
        assert matches(block.shown, output), f"{block} printed\n{output}"
        assert matches(printed_by(block.code), output), f"{block} printed\n{output}"


@pytest.mark.parametrize(
    ("markdown", "cause"),
    [
        ("    frobnicate --all", "no rule runs this command"),
        ("- A list:\n\n  ```rust\n  fn main() {}\n  ```", "no rule runs this language"),
        ("```text\nThe output of nothing\n```", "no rule runs this language"),
        ("| `curl localhost:8000/missing` |", "404"),
        ('    curl localhost:8000/health\n    # {"status": "asleep"}', "printed"),
        ("    cat plan.lp\n\n```text\nMinimize ...\n```", "Maximize"),
        ('    {"c": [1]}', "A: is required"),
        ("Run `make dinner`.", "No rule to make target"),
        ("Run `ltmn solve --harder`.", "--harder"),
        ("    ltmn serve --port many", "valid integer"),
        ("    pip install ltmn", "not from an index"),
        ("    python -m benchmarks.small --large", "ignores its arguments"),
        ("    python -m benchmarks.sampling --problems few", "2"),
        ("    python -m benchmarks.race generated --no-such-option", "2"),
    ],
)
def test_a_wrong_page_fails(markdown, cause, reader, http):
    (page := reader.folder / "wrong.md").write_text(markdown)
    (snippet,) = snippets_of(page)
    with pytest.raises((Exception, SystemExit, pytest.fail.Exception), match=cause):
        check(snippet, reader, http)


def test_the_comments_on_print_are_its_output():
    shown = printed_by("x = 8  # the value\nprint(x)  # 8\nprint('a')\n# a\n")
    assert [matches(shown, output) for output in ("8\na\n", "9\na\n", "a\n8\n")] == [True, False, False]
