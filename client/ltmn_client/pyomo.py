"""A solver for Pyomo. Importing this module makes `SolverFactory("ltmn")` work."""

from typing import Any

import pyomo.environ as pyo
from pyomo.common.errors import ApplicationError
from pyomo.core.base.block import BlockData
from pyomo.core.base.component import ActiveComponent
from pyomo.core.base.PyomoModel import ModelSolutions
from pyomo.opt import OptSolver, Solution, SolutionStatus, SolverFactory, SolverResults
from pyomo.repn import generate_standard_repn

from ltmn_client.client import shared_client
from ltmn_client.errors import UnsupportedModel
from ltmn_client.model import Model, Row, Variable
from ltmn_client.solving import Outcome, solve

__all__ = ["LTMN", "SolverFactory"]

# What CBC, HiGHS, GLPK, Gurobi and CPLEX call these two options, in lower case.
TIME_LIMIT = ("time_limit", "timelimit", "sec", "seconds", "tmlim")
GAP = ("gap", "ratio", "ratiogap", "mip_rel_gap", "mipgap")
UNDERSTOOD = {pyo.Block, pyo.Constraint, pyo.Objective, pyo.Suffix}  # of the components that can be active


class LTMN(OptSolver):  # type: ignore[misc]
    def __init__(self, options: dict[str, Any] | None = None, **more: Any) -> None:
        """Options are `time_limit`, `gap`, `url`, `key`, `namespace`, `memory`, `model`, `seed` and `tolerance`."""
        super().__init__(type="ltmn", options={**(options or {}), **more})

    def available(self, exception_flag: bool = True) -> bool:
        alive = shared_client(self.options.get("url"), self.options.get("key")).health()
        if exception_flag and not alive:
            raise ApplicationError("no ltmn server answers; give its address as the option url, or as LTMN_URL")
        return alive

    def warm_start_capable(self) -> bool:
        return True

    def solve(
        self,
        model: Any,
        *,
        tee: bool = False,
        timelimit: float | None = None,
        warmstart: bool = False,
        load_solutions: bool = True,
        options: dict[str, Any] | None = None,
        options_string: str = "",
        **more: Any,
    ) -> Any:
        given = {**self.options, **(options or {}), **self._options_string_to_dict(options_string), **more}
        time_limit, gap = _pop(given, TIME_LIMIT), _pop(given, GAP)
        variables, ours = _read(model, warmstart)
        outcome = solve(ours, timelimit or time_limit, gap, tee, given)
        results = _results(model, variables, ours, outcome)
        if load_solutions:
            if not hasattr(model, "solutions"):  # a block that is solved by itself
                model.solutions = ModelSolutions(model)
            model.solutions.load_from(results)
            results.solution.clear()
        return results


SolverFactory.register("ltmn", doc="0-1 linear programs, on an ltmn server")(LTMN)


def _pop(options: dict[str, Any], spellings: tuple[str, ...]) -> Any:
    """Take out all spellings of an option, and give the value of the last."""
    return [None, *(options.pop(name) for name in list(options) if name.lower() in spellings)][-1]


def _read(model: Any, warm: bool) -> tuple[list[Any], Model]:
    """The variables that the active objective and constraints use, and the model in their order."""
    _check_components(model)
    variables: list[Any] = []
    column: dict[int, int] = {}

    def linear(expression: Any, owner: Any) -> tuple[list[int], list[float], float]:
        terms = generate_standard_repn(expression, quadratic=False)
        if not terms.is_linear():
            raise UnsupportedModel(f"{owner.name} is not linear")
        for variable in terms.linear_vars:
            if column.setdefault(id(variable), len(variables)) == len(variables):
                variables.append(variable)
        return [column[id(variable)] for variable in terms.linear_vars], list(terms.linear_coefs), terms.constant

    def row(constraint: Any) -> Row:
        cols, values, constant = linear(constraint.body, constraint)
        lower, upper = (None if bound is None else bound - constant for bound in (constraint.lb, constraint.ub))
        return Row(cols, values, lower, upper)

    objective = _objective(model)
    cols, costs, offset = ([], [], 0.0) if objective is None else linear(objective.expr, objective)
    rows = [row(constraint) for constraint in model.component_data_objects(pyo.Constraint, active=True)]
    described = [Variable(v.name, v.lb, v.ub, v.is_integer(), v.value) for v in variables]
    maximise = objective is not None and objective.sense == pyo.maximize
    return variables, Model.of(described, Row(cols, costs), rows, "max" if maximise else "min", offset, warm)


def _check_components(model: Any) -> None:
    """Leaving out a disjunction or a logical constraint would solve another problem."""
    if not (isinstance(model, BlockData) and model.is_constructed()):
        raise UnsupportedModel("ltmn takes a ConcreteModel, an instance of an AbstractModel, or a block of either")
    for kind in model.collect_ctypes(active=True) - UNDERSTOOD:
        if issubclass(kind, ActiveComponent):
            for component in model.component_data_objects(kind, active=True):
                raise UnsupportedModel(f"{component.name} is a {kind.__name__}; transform it into linear constraints")


def _objective(model: Any) -> Any:
    objectives = list(model.component_data_objects(pyo.Objective, active=True))
    if len(objectives) > 1:
        raise UnsupportedModel(f"the objectives {objectives[0].name} and {objectives[1].name} are both active")
    return objectives[0] if objectives else None


def _results(model: Any, variables: list[Any], ours: Model, outcome: Outcome) -> Any:
    results = SolverResults()
    solver, problem = results.solver, results.problem
    solver.name, solver.wallclock_time, solver.time = "ltmn", outcome.seconds, outcome.seconds
    solver.message = solver.termination_message = str(outcome)
    solver.status, solver.termination_condition = _statuses(outcome)
    problem.name = model.name
    problem.number_of_variables, problem.number_of_constraints = len(variables), len(ours.row_lower)
    problem.sense = pyo.maximize if ours.sense == "max" else pyo.minimize
    ends = ("lower_bound", "upper_bound") if ours.sense == "max" else ("upper_bound", "lower_bound")
    for end, value in zip(ends, (outcome.objective, outcome.bound), strict=True):
        if value is not None:
            setattr(problem, end, value)
    if outcome.x is not None:
        solution, symbols = Solution(), pyo.SymbolMap()
        solution.status = SolutionStatus.optimal if outcome.status == "solved" else SolutionStatus.stoppedByLimit
        solution.gap = outcome.gap
        for j, (variable, value) in enumerate(zip(variables, outcome.x.tolist(), strict=True)):
            symbols.addSymbol(variable, f"x{j}")
            solution.variable[f"x{j}"] = {"Value": value}
        results.solution.insert(solution)
        results._smap = symbols  # where `load_from` looks for it
    return results


def _statuses(outcome: Outcome) -> tuple[Any, Any]:
    """Those of CBC. Pyomo raises an error on loading results that are `aborted` and have no solution."""
    if outcome.status == "solved":
        return pyo.SolverStatus.ok, pyo.TerminationCondition.optimal
    if outcome.status == "infeasible":
        return pyo.SolverStatus.warning, pyo.TerminationCondition.infeasible
    status = pyo.SolverStatus.warning if outcome.x is None else pyo.SolverStatus.aborted
    return status, pyo.TerminationCondition.maxTimeLimit
