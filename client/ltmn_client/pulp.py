"""A solver for PuLP: `prob.solve(LTMN())`."""

import copy
from itertools import count, repeat
from operator import attrgetter, itemgetter
from typing import Any, Self

import numpy as np
import pulp

from ltmn_client.client import shared_client
from ltmn_client.errors import LtmnError, UnsupportedModel
from ltmn_client.model import Floats, Model, Row, Variable
from ltmn_client.solving import Outcome, solve

PULP_4 = hasattr(pulp, "LpSolveStatus")  # a solve then returns statistics, and the problem has no status
IDENTITY: Any = hash if PULP_4 else attrgetter("hash")  # of a variable; these getters spare a Python call for each term
VARIABLE, COEFFICIENT = itemgetter(0), itemgetter(1)


class LTMN(pulp.LpSolver):  # type: ignore[misc]
    name = "LTMN"

    def __init__(
        self,
        mip: bool = True,
        msg: bool = True,
        timeLimit: float | None = None,
        gapRel: float | None = None,
        *,
        warmStart: bool = False,
        url: str | None = None,
        key: str | None = None,
        namespace: str | None = None,
        **options: Any,
    ) -> None:
        """The first five arguments are those of PuLP's CBC. `options` are `memory`, `model`, `seed` and `tolerance`."""
        super().__init__(
            mip, msg, timeLimit=timeLimit, gapRel=gapRel, warmStart=warmStart, url=url, namespace=namespace, **options
        )
        self._key = key  # apart from the options, which PuLP prints and saves

    def copy(self) -> Self:
        return copy.deepcopy(self)

    def available(self) -> bool:
        return shared_client(self.optionsDict.get("url"), self._key).health()

    def actualSolve(self, lp: Any, **more: Any) -> Any:
        started = pulp.apis.core.clocks() if PULP_4 else None
        options = {**self.optionsDict, "key": self._key, "options": self.options, **more}
        gap, warm = options.pop("gapRel", None), options.pop("warmStart", False)
        variables, constraints = lp.variables(), _constraints(lp)
        try:
            if not self.mip:
                raise UnsupportedModel("ltmn does not solve the relaxation that mip=False asks for")
            model = _model(lp, variables, constraints, warm)
            outcome = solve(model, self.timeLimit, gap, self.msg, options)
        except LtmnError as error:
            raise pulp.PulpSolverError(str(error)) from error
        x = outcome.x
        for variable, value in zip(variables, repeat(None) if x is None else x.tolist(), strict=False):
            variable.varValue = value
        for constraint, slack in zip(constraints, repeat(None) if x is None else _slacks(model, x), strict=False):
            constraint.slack = slack
        if PULP_4:
            return self.buildStats(lp, _reason(outcome), outcome.x is not None, start=started, best_bound=outcome.bound)
        lp.assignStatus(*_statuses(outcome))
        return lp.status


def _constraints(lp: Any) -> list[Any]:
    """In older versions of PuLP they are a dictionary."""
    return list(lp.constraints() if callable(lp.constraints) else lp.constraints.values())


def _model(lp: Any, variables: list[Any], constraints: list[Any], warm: bool) -> Model:
    if lp.has_sos() if PULP_4 else lp.sos1 or lp.sos2:
        raise UnsupportedModel("ltmn takes no special ordered sets; write them as constraints")
    column = dict(zip(map(IDENTITY, variables), count()))

    def row(terms: Any, lower: float | None = None, upper: float | None = None) -> Row:
        pairs = terms.items()
        cols = map(column.__getitem__, map(IDENTITY, map(VARIABLE, pairs)))
        return Row(tuple(cols), tuple(map(COEFFICIENT, pairs)), lower, upper)

    return Model.of(
        (Variable(v.name, v.lowBound, v.upBound, v.cat != pulp.LpContinuous, v.varValue) for v in variables),
        row(lp.objective),
        (row(constraint, constraint.getLb(), constraint.getUb()) for constraint in constraints),
        "max" if lp.sense == pulp.LpMaximize else "min",
        lp.objective.constant,
        warm,
    )


def _slacks(model: Model, x: Floats) -> list[float]:
    """Each right-hand side less its left."""
    sides = np.where(model.row_lower > -np.inf, model.row_lower, model.row_upper)
    slacks: list[float] = (sides - np.bincount(model.rows, model.values * x[model.cols], len(sides))).tolist()
    return slacks


def _statuses(outcome: Outcome) -> tuple[int, int]:
    """As for CBC, `status` is "Optimal" for any solution, and only `sol_status` tells whether it is proved."""
    if outcome.status == "infeasible":
        return pulp.LpStatusInfeasible, pulp.LpSolutionInfeasible
    if outcome.x is None:
        return pulp.LpStatusNotSolved, pulp.LpSolutionNoSolutionFound
    proved = outcome.status == "solved"
    return pulp.LpStatusOptimal, pulp.LpSolutionOptimal if proved else pulp.LpSolutionIntegerFeasible


def _reason(outcome: Outcome) -> Any:
    reasons = pulp.LpSolveStatus
    if outcome.status == "solved":
        return reasons.GapLimit if outcome.gap else reasons.Optimal
    return reasons.Infeasible if outcome.status == "infeasible" else reasons.TimeLimit
