"""Pyomo's own interface to CBC is the oracle."""

import numpy as np
import pulp
import pyomo.environ as pyo
import pytest
from pyomo.gdp import Disjunction

from ltmn_client import UnsupportedModel
from ltmn_client.pyomo import SolverFactory


@pytest.fixture
def solver(namespace):
    return pyo.SolverFactory("ltmn", namespace=namespace)


@pytest.fixture
def cbc():
    return pyo.SolverFactory("cbc", executable=pulp.PULP_CBC_CMD.pulp_cbc_path)


def knapsack(n=20, m=2):
    """With a constant, a mutable parameter, ranges, and a fixed variable that makes a product linear."""
    rng, model = np.random.default_rng(0), pyo.ConcreteModel()
    model.x = pyo.Var(range(n), domain=pyo.Binary)
    model.rate, model.unused = pyo.Var(), pyo.Var()
    model.rate.fix(1.5)
    model.room = pyo.Param(initialize=125 * n, mutable=True)
    model.value = pyo.Objective(expr=model.rate * dot(rng, model.x) + 7, sense=pyo.maximize)
    model.rows = pyo.Constraint(range(m), rule=lambda model, _: (10, dot(rng, model.x) + model.rate, model.room))
    return model


def dot(rng, variables):
    return sum(int(rng.integers(1, 1000)) * variable for variable in variables.values())


def assignment():
    """An instance of an abstract model, whose variables are integers with bounds."""
    rng, model = np.random.default_rng(0), pyo.AbstractModel()
    model.people, model.tasks = pyo.Set(initialize=["Ann Lee", "Bo", "é'[1]"]), pyo.RangeSet(9)
    model.x = pyo.Var(model.people, model.tasks, domain=pyo.NonNegativeIntegers, bounds=(0, 1))
    model.value = pyo.Objective(rule=lambda model: dot(rng, model.x))
    model.once = pyo.Constraint(model.tasks, rule=lambda model, task: sum(model.x[:, task]) == 1)
    model.fair = pyo.Constraint(model.people, rule=lambda model, person: sum(model.x[person, :]) <= 3)
    return model.create_instance()


def periods():
    """Blocks, a named expression, and parts that are not active."""
    rng, model = np.random.default_rng(0), pyo.ConcreteModel()
    model.period = pyo.Block(range(3))
    for period in model.period.values():
        period.on = pyo.Var(range(8), domain=pyo.Binary)
        period.cost = pyo.Expression(expr=dot(rng, period.on))
        period.demand = pyo.Constraint(expr=dot(rng, period.on) >= 1500)
    model.rest = pyo.Constraint(range(8), rule=lambda model, j: sum(p.on[j] for p in model.period.values()) <= 2)
    model.value = pyo.Objective(expr=sum(period.cost for period in model.period.values()))
    model.old = pyo.Block()
    model.old.impossible = pyo.Constraint(expr=model.period[0].on[0] >= 2)
    model.old.value = pyo.Objective(expr=0)
    model.old.deactivate()
    return model


def verdict(results):
    return results.solver.status, results.solver.termination_condition


@pytest.mark.parametrize("build", [knapsack, assignment, periods])
def test_a_model_gets_the_optimum_of_cbc(solver, cbc, build):
    ours, theirs = build(), build()
    results = solver.solve(ours)
    assert verdict(results) == verdict(cbc.solve(theirs))
    assert pyo.check_optimal_termination(results)
    assert (
        pyo.value(ours.value) == pyo.value(theirs.value) == results.problem.lower_bound == results.problem.upper_bound
    )
    assert all(row.slack() >= 0 for row in ours.component_data_objects(pyo.Constraint, active=True))


def test_edits_between_solves(solver, cbc):
    def answers(solver):
        model = knapsack()
        for edit in lambda: None, lambda: model.room.set_value(2000), lambda: model.x[3].fix(1), model.x[3].unfix:
            edit()
            yield verdict(solver.solve(model, warmstart=True)), pyo.value(model.value), model.unused.value
        model.too_many = pyo.Constraint(expr=sum(model.x.values()) >= 20)
        yield verdict(solver.solve(model))

    assert list(answers(solver)) == list(answers(cbc))


def test_a_solution_is_loaded_later_if_asked(solver):
    model = assignment()
    results = solver.solve(model, load_solutions=False)
    assert {x.value for x in model.x.values()} == {None}
    model.solutions.load_from(results)
    assert pyo.value(model.value) == results.problem.upper_bound
    model.solutions.store_to(results)
    assert len(results.solution(0).variable) == 27


def test_a_block_without_an_objective_and_a_model_without_a_free_variable(solver):
    whole = periods()
    block = whole.period[1]
    assert pyo.check_optimal_termination(solver.solve(block))
    assert block.demand.slack() >= 0
    model = knapsack()
    model.x.fix(0)
    assert solver.solve(model).solver.termination_condition == pyo.TerminationCondition.infeasible
    model.rows.deactivate()
    assert solver.solve(model).problem.lower_bound == 7


def test_limits_go_by_the_names_that_other_solvers_give_them():
    model, solver = knapsack(250, 30), SolverFactory("ltmn", options={"memory": "off"})
    solver.options["sec"] = 0.3
    results = solver.solve(model)
    assert verdict(results) == (pyo.SolverStatus.aborted, pyo.TerminationCondition.maxTimeLimit)
    assert pyo.value(model.value) == results.problem.lower_bound < results.problem.upper_bound
    assert pyo.check_optimal_termination(solver.solve(model, timelimit=30, options={"MIPGap": "0.2"}))
    assert solver.available()


@pytest.mark.parametrize(
    ("part", "cause"),
    [
        (lambda model: pyo.Constraint(expr=model.unused >= model.x[0]), "variable unused is continuous"),
        (lambda model: pyo.Constraint(expr=model.x[0] * model.x[1] == 0), "extra is not linear"),
        (lambda model: pyo.Objective(expr=model.x[0]), "value and extra are both active"),
        (lambda model: pyo.SOSConstraint(var=model.x, sos=1), "extra is a SOSConstraint"),
        (lambda model: Disjunction(expr=[[model.x[0] == 1], [model.x[1] == 1]]), "extra.* is a Disjunct"),
    ],
)
def test_what_is_not_a_0_1_linear_program_is_refused_by_name(solver, part, cause):
    model = knapsack()
    model.extra = part(model)
    with pytest.raises(UnsupportedModel, match=cause):
        solver.solve(model)


def test_a_disjunction_is_solved_once_it_is_transformed(solver):
    model = knapsack()
    model.either = Disjunction(expr=[[model.x[0] + model.x[1] == 2], [model.x[2] + model.x[3] == 2]])
    pyo.TransformationFactory("gdp.bigm").apply_to(model)
    assert pyo.check_optimal_termination(solver.solve(model))
    assert 2 in (pyo.value(model.x[0] + model.x[1]), pyo.value(model.x[2] + model.x[3]))


def test_an_abstract_model_is_not_taken_for_an_empty_one(solver):
    with pytest.raises(UnsupportedModel, match="ConcreteModel"):
        solver.solve(pyo.AbstractModel())
