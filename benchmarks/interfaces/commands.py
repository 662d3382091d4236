"""The `ltmn` command from its start to its exit, beside the least that Python needs; and a server's start."""

import statistics
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.interfaces.inputs import ROUNDS, problem_of
from benchmarks.scoring import table
from benchmarks.server import LTMN, Server, environment
from benchmarks.writing import write_files

RUNS = 3
TINY_LP = "max\n 5 x + 4 y + 3 z\nst\n 2 x + 3 y + z <= 3\nbinary\n x y z\nend\n"
LINES = {  # each with what it must print
    "--help": "Commands:",
    "solve tiny.lp": "optimal",
    "solve small.mps": "optimal",
    "compare small.mps": "winner: tie",
    "solve large.mps": "status",
    "solve small.mps --url URL": "optimal",
    "solve small.mps --url URL -t 600": "optimal",
    "solve large.mps --url URL": "status",
}


def _timed(command: list[str], folder: Path, expected: str = "") -> str:
    seconds = []
    for _ in range(RUNS):
        began = time.perf_counter()
        output = subprocess.run(command, cwd=folder, env=environment(), text=True, stdout=subprocess.PIPE).stdout
        seconds.append(time.perf_counter() - began)
        if expected not in output:
            raise SystemExit(f"{command} printed:\n{output}")
    return f"{statistics.median(seconds):.2f}"


def commands_table(url: str, folder: Path) -> str:
    (folder / "tiny.lp").write_text(TINY_LP)
    for size in ROUNDS:
        write_files(problem_of(size), folder, size)
    floors = ["import httpx, numpy", "import numba, scipy.sparse", "import numba, scipy.sparse, torch"]
    rows = [(f'python -c "{code}"', _timed([sys.executable, "-c", code], folder)) for code in floors]
    for line, expected in LINES.items():
        rows.append((f"ltmn {line}", _timed([*LTMN, *line.replace("URL", url).split()], folder, expected)))
    return table(["Command", "Seconds"], rows)


def starts_table(folder: Path) -> str:
    """The first start has an empty cache of kernels, and the others have what it left there."""
    seconds = []
    for _ in range(1 + RUNS):
        began = time.perf_counter()
        server = Server(folder, database_url=f"sqlite:///{folder}/start.db", NUMBA_CACHE_DIR=folder / "kernels")
        server.wait()
        seconds.append(time.perf_counter() - began)
        server.stop()
    return table(
        ["Kernels", "Start to ready, s"], [["Compiled", f"{seconds[0]:.0f}"], ["Cached", f"{max(seconds[1:]):.1f}"]]
    )
