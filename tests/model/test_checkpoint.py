import subprocess
import sys
from dataclasses import asdict, replace

import numpy as np

from model.checkpoint import Checkpoint, shipped
from model.training import recipe_for


def test_a_checkpoint_comes_back_from_bytes_and_its_id_follows_its_weights():
    checkpoint = shipped("graph")
    copy = Checkpoint.from_bytes(Checkpoint.of("graph", checkpoint.modules(), checkpoint.recipe).to_bytes())
    np.testing.assert_equal(copy.weights, checkpoint.weights)
    assert (copy.id, copy.recipe) == (checkpoint.id, checkpoint.recipe)
    name = "network.rows.last"
    assert replace(copy, weights=copy.weights | {name: copy.weights[name] + 1}).id != copy.id


def test_the_shipped_checkpoint_records_the_default_recipe():
    assert shipped("graph").recipe == asdict(recipe_for("graph"))


def test_a_tiny_problem_is_answered_and_remembered_without_torch():
    script = """
import sys
from model.checkpoint import shipped
from model.pipeline import Bank, Options, Pool, Problem, Stop, at_once
found = at_once(Pool(Problem.build([5, 4, 3], [[2, 3, 1]], upper=3, sense="max"), Options(), Stop(60)), Bank())
print(found.fragment().solutions.tolist(), shipped("graph").core, "torch" in sys.modules)
"""
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert printed == "[[1, 0, 1]] graph False\n"
