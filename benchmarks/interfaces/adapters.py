"""PuLP's solver and SciPy's `milp` beside the client, with a time limit of 1 second."""

from pathlib import Path

from benchmarks.interfaces.inputs import ROUNDS, cell, medians, problem_of, request_of
from benchmarks.scoring import table
from ltmn_client import Client, milp
from ltmn_client.pulp import LTMN
from solver.cbc import as_pulp


def adapters_table(client: Client, url: str, folder: Path) -> str:
    """The last column is the least that PuLP adds to a solver which reads files, as CBC does."""
    header = ["Input", "Client", "`milp`", "PuLP", "PuLP writing an MPS file"]
    return table(header, ([size, *map(cell, _timed(client, url, folder, size))] for size in ROUNDS))


def _timed(client: Client, url: str, folder: Path, size: str) -> list[float]:
    problem = problem_of(size)
    request, (lp, _) = request_of(problem), as_pulp(problem)
    rows, options = (problem.A, problem.lower, problem.upper), {"url": url, "key": "", "memory": "off", "time_limit": 1}
    solver = LTMN(msg=False, timeLimit=1, url=url, key="", memory="off")
    calls = {
        "client": lambda: client.solve(**request),
        "milp": lambda: milp(problem.c, integrality=1, bounds=(0, 1), constraints=rows, options=options),
        "pulp": lambda: lp.solve(solver),
        "file": lambda: lp.writeMPS(folder / "pulp.mps", rename=True),
    }
    return list(medians(calls, ROUNDS[size]).values())
