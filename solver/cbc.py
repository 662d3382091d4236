"""CBC through PuLP, at gap 0: the source of labels and the rival in comparisons."""

import os
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from multiprocessing.connection import wait
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pulp

from solver.check import is_feasible
from solver.pool import Status, cost_rounding
from solver.problem import Bits, Problem
from solver.stop import Stop

FOLDER_PREFIX = "ltmn-cbc-{pid}-"
POLL_SECONDS = 0.02  # how soon a cancellation is noticed; CBC's own end is noticed at once
IMPROVEMENT = re.compile(r"Integer solution of (\S+) found .*\(([\d.]+) seconds\)")
LOG_ROUNDING = 1e-7  # the log has eight digits

CLAIMS: dict[int, Status] = {
    pulp.LpSolutionOptimal: "optimal",
    pulp.LpSolutionIntegerFeasible: "feasible",
}


@dataclass(frozen=True, eq=False)
class CbcResult:
    """`optimal` and `infeasible` are CBC's claims, to its tolerances. `x` has passed the exact check."""

    status: Status | Literal["rejected"]
    x: Bits | None
    objective: float | None
    seconds: float  # all that a user of PuLP waits for, building the model included
    trace: tuple[tuple[float, float], ...] = ()  # the seconds and objective of each improvement; only `x` is checked

    def against(self, problem: Problem, rival: Bits | None) -> "CbcResult":
        """This result, `rejected` if the feasible point `rival` refutes its claim."""
        if rival is None:
            return self
        beaten = self.status == "optimal" and self.x is not None and is_better(problem, rival, self.x)
        return replace(self, status="rejected") if beaten or self.status == "infeasible" else self


def is_better(problem: Problem, x: Bits, other: Bits) -> bool:
    """Whether `x` costs less than `other`, by more than the rounding of costs that are not integers."""
    return problem.cost(x) < problem.cost(other) - cost_rounding(problem)


def solve_with_cbc(
    problem: Problem, time_limit: float, cancelled: Callable[[], bool] = lambda: False, patience: float = 1.0
) -> CbcResult:
    """CBC overruns its limit, so it is killed at twice that plus `patience` seconds, and then has no answer."""
    started = time.monotonic()
    claim, x, logged = _run(*as_pulp(problem), time_limit, 2 * time_limit + patience, cancelled)
    seconds = time.monotonic() - started
    if x is None:
        return CbcResult(claim, None, None, seconds)
    if not is_feasible(problem, x):
        return CbcResult("rejected", None, None, seconds)
    steps = [(min(at - started, seconds), cost) for at, cost in logged]
    return CbcResult(claim, x, problem.objective(x), seconds, _trace(problem, x, steps, seconds))


def _trace(
    problem: Problem, x: Bits, steps: list[tuple[float, float]], seconds: float
) -> tuple[tuple[float, float], ...]:
    """The logged steps that lead to `x`, and then `x`: at the end, if the log does not say when it was found."""
    final, least, trace = problem.cost(x), np.inf, []
    for at, cost in steps:
        if cost <= final + LOG_ROUNDING * abs(final):
            seconds = at
            break
        if cost < least:
            least = cost
            trace.append((at, problem.objective_of(cost)))
    return (*trace, (seconds, problem.objective(x)))


def remove_files_of(pid: int) -> None:
    """Remove what a process left behind by being killed during a solve."""
    for folder in Path(tempfile.gettempdir()).glob(FOLDER_PREFIX.format(pid=pid) + "*"):
        shutil.rmtree(folder, ignore_errors=True)


def as_pulp(problem: Problem) -> tuple[Any, list[Any]]:
    """The model and its variables. Zero costs are written too, or PuLP would drop the variables that no row uses."""
    lp = pulp.LpProblem("problem", pulp.LpMinimize)
    variables = [lp.add_variable(f"x{j:07}", cat=pulp.LpBinary) for j in range(problem.n)]
    lp.setObjective(pulp.LpAffineExpression(zip(variables, problem.costs.tolist(), strict=True)))
    start, values = problem.A.indptr.tolist(), problem.A.data.tolist()
    used = [variables[j] for j in problem.A.indices.tolist()]
    for i, (lower, upper) in enumerate(zip(problem.lower.tolist(), problem.upper.tolist(), strict=True)):
        entries = slice(start[i], start[i + 1])
        row = pulp.LpAffineExpression(zip(used[entries], values[entries], strict=True))
        sides = {pulp.LpConstraintEQ: upper}
        if lower != upper:
            sides = {pulp.LpConstraintGE: lower, pulp.LpConstraintLE: upper}
        for sense, bound in sides.items():
            if np.isfinite(bound):
                lp.addConstraint(pulp.LpConstraint(row, sense, rhs=bound))
    return lp, variables


def _run(
    lp: Any, variables: list[Any], time_limit: float, killed_at: float, cancelled: Callable[[], bool]
) -> tuple[Status, Bits | None, list[tuple[float, float]]]:
    """The steps of `lp.solve`, which itself gives no hold on the process. Last come the log's times and costs."""
    cbc = pulp.COIN_CMD(path=pulp.PULP_CBC_CMD.pulp_cbc_path, gapRel=0, gapAbs=0)
    options = [word for option in cbc.getOptions() for word in f"-{option}".split()]
    command = [cbc.path, "model.mps", "-sec", str(time_limit), *options, "-solve", "-solution", "model.sol"]
    with tempfile.TemporaryDirectory(prefix=FOLDER_PREFIX.format(pid=os.getpid())) as folder:
        written, variable_names, row_names, _ = lp.writeMPS(Path(folder, "model.mps"), rename=True)
        solution, log, stop = Path(folder, "model.sol"), Path(folder, "model.log"), Stop(killed_at, cancelled=cancelled)
        if not (_finishes(command, log, stop) and solution.exists()):
            return "unknown", None, []
        logged = [(stop.started + float(at), float(cost)) for cost, at in IMPROVEMENT.findall(log.read_text())]
        status, values, *_, solution_status = cbc.readsol_MPS(solution, lp, written, variable_names, row_names)
    if status == pulp.LpStatusInfeasible:
        return "infeasible", None, []
    if solution_status not in CLAIMS:
        return "unknown", None, []
    return CLAIMS[solution_status], np.array([values[variable.name] > 0.5 for variable in variables], np.int8), logged


def _finishes(command: list[str], log: Path, stop: Stop) -> bool:
    """Run a command in the folder of its log until it ends or `stop` kills it, and say whether it ended well."""
    with (
        log.open("w") as out,
        subprocess.Popen(
            command, cwd=log.parent, stdin=subprocess.DEVNULL, stdout=out, stderr=subprocess.PIPE
        ) as child,
    ):
        assert child.stderr
        pipe = child.stderr.fileno()  # it closes with the process, which `wait` with a timeout would notice late
        try:
            while not stop():
                if wait([pipe], POLL_SECONDS) and not os.read(pipe, 4096):
                    return child.wait() == 0
        finally:
            child.kill()
    return False
