"""Each example is run as a script, and its answer checked by other means."""

import runpy

import numpy as np
import pulp
import pytest
from scipy.optimize import milp

from benchmarks.server import ROOT


@pytest.fixture
def run(client, monkeypatch):
    monkeypatch.setenv("LTMN_URL", str(client.base_url))
    monkeypatch.delenv("LTMN_API_KEY", raising=False)
    return lambda name: runpy.run_path(str(ROOT / "examples" / name), run_name="__main__")


def test_the_projects_are_worth_what_cbc_finds(run, capsys):
    prob = run("projects.py")["prob"]
    prob.solve(pulp.COIN_CMD(path=pulp.PULP_CBC_CMD.pulp_cbc_path, msg=False))
    assert capsys.readouterr().out.endswith(f"worth {pulp.value(prob.objective):.0f}\n")


def test_the_stations_cost_what_scipy_finds(run):
    example = run("stations.py")
    costs, reaches, result = example["costs"], example["reaches"], example["result"]
    assert (reaches @ result.x >= 1).all()
    assert result.fun == round(milp(costs, integrality=1, bounds=(0, 1), constraints=(reaches, 1, np.inf)).fun)


def test_each_day_of_the_week_gets_a_plan_and_reads_the_days_before(run):
    example = run("week.py")
    replies, minutes = list(example["week"].values()), example["minutes"]
    for reply in replies:
        x = np.reshape(reply["x"], minutes.shape)
        assert (x.sum(axis=0) == 1).all()
        assert ((x * minutes).sum(axis=1) <= example["plan"]["b"][: len(x)]).all()
    assert [reply["memory"]["slots_read"] > 0 for reply in replies] == [False, True, True, True, True]
    assert {reply["trace"][0]["source"] for reply in replies[1:]} == {"memory"}
