"""The `ltmn` command from its start to its exit, with the kernels cached, beside the least that Python needs.

python -m benchmarks.commands
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from app.parsing import problem_to_json
from benchmarks.scoring import table
from benchmarks.server import LTMN, environment, running_server
from model import families

RUNS = 3
TINY_LP = "max\n 5 x + 4 y + 3 z\nst\n 2 x + 3 y + z <= 3\nbinary\n x y z\nend\n"
KNAPSACKS = {"small.json": (40, 5), "hard.json": (250, 30)}  # variables and rows


def timed(command: list[str], folder: Path, expected: str = "") -> str:
    """The median, of runs that all print what is expected."""
    seconds = []
    for _ in range(RUNS):
        began = time.perf_counter()
        output = subprocess.check_output(command, cwd=folder, env=environment(), text=True)
        seconds.append(time.perf_counter() - began)
        if expected not in output:
            raise SystemExit(f"{command} printed:\n{output}")
    return f"{statistics.median(seconds):.2f}"


def main() -> None:
    with tempfile.TemporaryDirectory() as name, running_server() as url:  # whose start fills the cache of kernels
        folder = Path(name)
        (folder / "tiny.lp").write_text(TINY_LP)
        for file, shape in KNAPSACKS.items():
            (folder / file).write_text(json.dumps(problem_to_json(families.knapsack(np.random.default_rng(0), *shape))))
        rows = [
            (f'python -c "{code}"', "A floor", timed([sys.executable, "-c", code], folder))
            for code in ("pass", "import numba, scipy.sparse")
        ]
        for line, work, expected in [
            ("--help", "None", "Commands:"),
            ("solve tiny.lp", "3 variables, proved at once", "optimal"),
            ("solve small.json", "A knapsack of 40x5, proved without torch", "optimal"),
            ("solve hard.json", "A knapsack of 250x30, for the whole second", "feasible"),
            ("compare tiny.lp", "3 variables, and CBC", "winner: tie"),
            ("solve tiny.lp --url URL", "3 variables, in one request", "optimal"),
            ("solve tiny.lp --url URL -t 600", "3 variables, as a job", "optimal"),
        ]:
            rows.append((f"ltmn {line}", work, timed([*LTMN, *line.replace("URL", url).split()], folder, expected)))
    print(table(["Command", "Work", "Seconds"], rows))


if __name__ == "__main__":
    main()
