"""PuLP's own CBC is the oracle: only the solver differs."""

import pickle

import numpy as np
import pulp
import pytest

from ltmn_client.pulp import LTMN
from tests.client.pulp_models import MODELS, binaries, knapsack, set_cover

CBC = pulp.COIN_CMD(path=pulp.PULP_CBC_CMD.pulp_cbc_path, msg=False)


@pytest.fixture
def solver(namespace):
    return LTMN(msg=False, namespace=namespace)


def built(model):
    prob = pulp.LpProblem()
    model(prob, np.random.default_rng(0))
    return prob


def hard(prob, rng):
    x = list(binaries(prob, "x", range(250)).values())
    weights = rng.integers(1, 1000, (30, 250))
    prob += -pulp.lpDot((weights.mean(axis=0) + 500 * rng.random(250)).round().tolist(), x)
    for row in weights.tolist():
        prob += pulp.lpDot(row, x) <= sum(row) // 4


def objective(prob):
    """CBC leaves no value in the variable that PuLP adds to a constant objective."""
    return 0 if prob.objective is None else prob.objective.valueOrDefault()


@pytest.mark.parametrize("model", MODELS)
def test_a_model_gets_the_optimum_of_cbc(solver, model):
    ours, theirs = built(model), built(model)
    assert ours.solve(solver) == theirs.solve(CBC) == ours.status == pulp.LpStatusOptimal
    assert ours.sol_status == theirs.sol_status == pulp.LpSolutionOptimal
    assert objective(ours) == pytest.approx(objective(theirs), rel=1e-12)
    assert ours.valid(1e-9)


def test_a_loop_that_cuts_off_each_answer_lists_the_best_in_order(solver):
    def best(solver):
        prob = built(knapsack)
        for _ in range(8):
            prob.solve(solver)
            yield pulp.value(prob.objective)
            prob += pulp.lpSum(1 - v if v.value() else v for v in prob.variables()) >= 1

    assert list(best(solver)) == pytest.approx(list(best(CBC)), rel=1e-12)


@pytest.mark.parametrize("digits", [20, 10])
def test_an_optimum_is_pinned_and_the_objective_changed(solver, digits):
    def second_optimum(solver):
        prob = built(set_cover)
        first = pulp.lpSum(v / 7 for v in prob.variables())
        second, prob.objective = prob.objective, first
        prob.solve(solver)
        prob += first == round(pulp.value(first), digits)
        prob.setObjective(second)
        assert prob.solve(solver) == pulp.LpStatusOptimal
        return pulp.value(second)

    assert second_optimum(solver) == second_optimum(CBC)


def test_fixed_variables_of_any_type_and_edits_between_solves(solver):
    def answers(solver):
        prob = pulp.LpProblem(sense=pulp.LpMaximize)
        x, y, z = binaries(prob, "<b>é", "xyz").values()
        load, count = prob.add_variable("load", 2.5, 2.5), prob.add_variable("count", -3.5, -2.5, "Integer")
        prob += 5 * x + 4 * y + 3 * z + 2 * load + count + 100
        room = 2 * x + 3 * y + z + load + count <= 2.5
        prob += room

        def answer():
            return prob.solve(solver), pulp.value(prob.objective), [v.value() for v in prob.variables()], room.slack

        yield answer()
        y.setInitialValue(1)
        y.fixValue()
        yield answer()
        room.changeRHS(5)
        yield answer()
        y.unfixValue()
        prob.sense = pulp.LpMinimize
        yield answer()

    assert list(answers(solver)) == list(answers(CBC))


def test_a_variable_that_matters_nowhere_may_be_of_any_type(solver):
    prob = pulp.LpProblem()
    x, spare, idle = prob.add_variable("x", cat="Binary"), prob.add_variable("spare", 2), prob.add_variable("y", 0, 1)
    prob += pulp.LpAffineExpression({x: -1, spare: 0, idle: 0})
    prob.solve(solver)
    assert [x.value(), spare.value(), idle.value()] == [1, 2, 0]


def test_variables_that_share_a_name_stay_apart(solver):
    prob = pulp.LpProblem()
    first, second = prob.add_variable("a-b", cat="Binary"), prob.add_variable("a+b", cat="Binary")
    prob += first - second
    prob.solve(solver)
    assert (first.name, first.value(), second.value()) == (second.name, 0, 1)


def test_a_model_may_have_no_variable(solver):
    prob = pulp.LpProblem()
    prob += 7
    prob += pulp.lpSum([]) <= 1
    assert (prob.solve(solver), pulp.value(prob.objective)) == (pulp.LpStatusOptimal, 7)


@pytest.mark.parametrize("spoil", ["row", "constant row", "bounds"])
def test_an_infeasible_model_keeps_no_old_values(solver, spoil):
    prob = built(knapsack)
    prob.solve(solver)
    if spoil == "bounds":
        prob.variables()[0].bounds(0.2, 0.8)
    else:
        prob += pulp.lpSum(prob.variables() if spoil == "row" else []) >= 25
    assert prob.solve(solver) == prob.status == pulp.LpStatusInfeasible
    assert prob.sol_status == pulp.LpSolutionInfeasible
    assert {v.value() for v in prob.variables()} == {None}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [((0, 1), r"continuous in \[0, 1\]"), ((0, None, "Integer"), r"an integer in \[0, inf\]")],
)
def test_another_kind_of_variable_is_refused_by_name(solver, arguments, cause):
    prob = built(knapsack)
    prob += prob.add_variable("overtime", *arguments) <= 3
    with pytest.raises(pulp.PulpSolverError, match=f"variable overtime is {cause}"):
        prob.solve(solver)


def test_what_would_change_the_answer_is_refused_and_tuning_is_ignored(solver):
    prob = built(knapsack)
    with pytest.warns(RuntimeWarning, match="ignores the options threads$"):
        assert prob.solve(LTMN(msg=False, threads=4, keepFiles=False), use_mps=False) == pulp.LpStatusOptimal
    with pytest.raises(pulp.PulpSolverError, match="mip=False"):
        prob.solve(LTMN(mip=False))
    prob.sos1["one"] = dict.fromkeys(prob.variables(), 1)
    with pytest.raises(pulp.PulpSolverError, match="special ordered sets"):
        prob.solve(solver)


def test_a_time_limit_and_a_gap_give_the_statuses_of_cbc(capsys):
    prob = built(hard)
    prob.solve(LTMN(timeLimit=0.3, memory="off"))
    assert (prob.status, prob.sol_status) == (pulp.LpStatusOptimal, pulp.LpSolutionIntegerFeasible)
    assert f"objective {objective(prob):.0f}" in capsys.readouterr().out
    prob.solve(LTMN(msg=False, gapRel=0.1, memory="off"))
    assert (prob.status, prob.sol_status) == (pulp.LpStatusOptimal, pulp.LpSolutionOptimal)
    prob += pulp.lpSum(prob.variables()) >= 60
    prob.solve(LTMN(msg=False, timeLimit=0, memory="off"))
    assert (prob.status, prob.sol_status) == (pulp.LpStatusNotSolved, pulp.LpSolutionNoSolutionFound)


def test_a_warm_start_is_never_lost():
    """No search finds a point of these equations in the time."""
    prob, rng = pulp.LpProblem(), np.random.default_rng(0)
    x, hidden = list(binaries(prob, "x", range(80)).values()), rng.integers(0, 2, 80)
    for row in rng.integers(1, 10**6, (8, 80)):
        prob += pulp.lpDot(row.tolist(), x) == int(row @ hidden)
    for j in np.flatnonzero(hidden):
        x[j].setInitialValue(1)
    prob.solve(LTMN(msg=False, warmStart=True, timeLimit=5, memory="off"))
    assert [v.value() for v in x] == hidden.tolist()


def test_names_go_to_the_memory_of_the_namespace(solver, ltmn, namespace, monkeypatch):
    sent, solve = [], type(ltmn).solve
    monkeypatch.setattr(type(ltmn), "solve", lambda self, **request: sent.append(request) or solve(self, **request))
    prob = built(knapsack)
    prob.solve(solver)
    assert (sent[0]["names"], sent[0]["tolerance"]) == ([v.name for v in prob.variables()], 1e-9)
    assert ltmn.memory(namespace)["steps"] == 1


def test_a_solver_is_copied_and_pickled_whole_and_saved_without_its_key(url):
    solver = LTMN(url=url, key="secret", timeLimit=3)
    assert "secret" not in str(solver.toDict())
    for twin in solver.copy(), pickle.loads(pickle.dumps(solver)):
        assert (twin.toDict(), twin.available()) == (solver.toDict(), True)
        with pytest.raises(pulp.PulpSolverError, match="the API key is unknown"):
            built(knapsack).solve(twin)
