"""The solvers that we race, at gap 0. Building a peer's model does not count against its time limit."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from solver.cbc import solve_with_cbc
from solver.problem import Bits, Problem

PATIENCE = 60  # seconds by which CBC may overrun and keep its answer
DECIMALS = 10**6  # CP-SAT takes integer rows only


class Claim(NamedTuple):
    x: ArrayLike | None
    proved: bool  # optimal or infeasible, by the peer's own word
    seconds: float  # of the solve alone, where the peer tells it apart from building the model
    trace: Sequence[tuple[float, float]] = ()  # the seconds and the cost of each solution, as the peer reported them


def silence() -> None:
    """Send this process's output nowhere: Local-MIP has no quiet setting."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)


def _rows(problem: Problem) -> Iterator[tuple[float, float, list[int], list[float]]]:
    A = problem.A
    for i, (lower, upper) in enumerate(zip(problem.lower.tolist(), problem.upper.tolist(), strict=True)):
        entries = slice(A.indptr[i], A.indptr[i + 1])
        yield lower, upper, A.indices[entries].tolist(), A.data[entries].tolist()


def cbc(problem: Problem, limit: float) -> Claim:
    result = solve_with_cbc(problem, limit, patience=PATIENCE)
    return Claim(result.x, result.status in ("optimal", "infeasible"), result.seconds)


def highs(problem: Problem, limit: float, start: Bits | None = None) -> Claim:
    import highspy

    solver: Any = highspy.Highs()  # type: ignore[no-untyped-call]
    for option, value in {"output_flag": False, "threads": 2, "mip_rel_gap": 0.0, "time_limit": limit}.items():
        solver.setOptionValue(option, value)
    A, n = problem.A, problem.n
    solver.addVars(n, np.zeros(n), np.ones(n))
    solver.changeColsCost(n, np.arange(n), problem.costs)
    solver.changeColsIntegrality(n, np.arange(n), np.full(n, highspy.HighsVarType.kInteger))
    solver.addRows(problem.m, problem.lower, problem.upper, A.nnz, A.indptr[:-1], A.indices, A.data)
    if start is not None:
        solver.setSolution(n, np.arange(n, dtype=np.int32), start.astype(np.float64))
    trace: list[tuple[float, float]] = []
    solver.cbMipImprovingSolution.subscribe(
        lambda event: trace.append((event.data_out.running_time, event.data_out.objective_function_value))
    )
    solver.run()
    solution = solver.getSolution()
    proved = solver.getModelStatus() in (highspy.HighsModelStatus.kOptimal, highspy.HighsModelStatus.kInfeasible)
    return Claim(solution.col_value if solution.value_valid else None, proved, solver.getRunTime(), trace)


def scip(problem: Problem, limit: float) -> Claim:
    import pyscipopt

    model = pyscipopt.Model()
    model.hideOutput()
    x = [model.addVar(vtype="B", obj=cost) for cost in problem.costs.tolist()]
    for lower, upper, columns, values in _rows(problem):
        row = model.addCons(
            pyscipopt.ExprCons(pyscipopt.Expr(), *(b if np.isfinite(b) else None for b in (lower, upper)))
        )
        for j, a in zip(columns, values, strict=True):
            model.addCoefLinear(row, x[j], a)
    model.setParam("limits/time", limit)
    model.optimize()
    point = [model.getVal(variable) for variable in x] if model.getNSols() else None
    return Claim(point, model.getStatus() in ("optimal", "infeasible"), model.getSolvingTime())


def cp_sat(problem: Problem, limit: float, start: Bits | None = None) -> Claim:
    from ortools.sat.python import cp_model

    trace: list[tuple[float, float]] = []

    class Tracer(cp_model.CpSolverSolutionCallback):  # type: ignore[misc]
        def on_solution_callback(self) -> None:
            trace.append((self.wall_time, self.objective_value))

    model = cp_model.CpModel()
    x = [model.new_bool_var("") for _ in range(problem.n)]
    for lower, upper, columns, values in _rows(problem):
        scale = 1 if all(a.is_integer() for a in values) else DECIMALS
        low, high = np.clip([np.ceil(lower * scale - 1e-6), np.floor(upper * scale + 1e-6)], -(2**61), 2**61)
        row = cp_model.LinearExpr.weighted_sum([x[j] for j in columns], [round(a * scale) for a in values])
        model.add_linear_constraint(row, int(low), int(high))
    costs = problem.costs if (problem.costs % 1).any() else problem.costs.astype(np.int64)
    model.minimize(cp_model.LinearExpr.weighted_sum(x, costs.tolist()))
    for variable, value in zip(x, [] if start is None else start.tolist(), strict=False):
        model.add_hint(variable, value)
    solver = cp_model.CpSolver()
    solver.parameters.max_time_in_seconds, solver.parameters.num_workers = limit, 8
    status = solver.solve(model, Tracer())
    point = [solver.value(variable) for variable in x] if status in (cp_model.OPTIMAL, cp_model.FEASIBLE) else None
    return Claim(point, status in (cp_model.OPTIMAL, cp_model.INFEASIBLE), solver.wall_time, trace)


def local_mip(problem: Problem, limit: float) -> Claim:
    import localmip_py

    builder = localmip_py.ModelBuilder()
    for j, cost in enumerate(problem.costs.tolist()):
        builder.add_var(f"x{j}", 0, 1, cost, localmip_py.VarType.binary)
    for lower, upper, columns, values in _rows(problem):
        if columns:
            builder.add_con(lower, upper, columns, values)
    solver = localmip_py.LocalMIP(builder.prepare())
    solver.set_time_limit(limit)
    solver.set_log_obj(False)
    began = time.monotonic()
    solver.run()
    return Claim(solver.get_solution() if solver.is_feasible() else None, False, time.monotonic() - began)


PEERS: dict[str, Callable[[Problem, float], Claim]] = {
    "CBC": cbc,
    "HiGHS": highs,
    "SCIP": scip,
    "CP-SAT": cp_sat,
    "Local-MIP": local_mip,
}
ONE_THREAD = {"CBC", "SCIP", "Local-MIP"}
