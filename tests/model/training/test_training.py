from dataclasses import asdict, replace

import numpy as np
import pytest
import torch

import model.training
from model import families
from model.checkpoint import Checkpoint, untrained_modules
from model.training import labels, recipe_for, train
from model.training.labels import label
from solver.stop import Stop
from tests.oracles import holds, optimum_by_brute_force

RECIPE = replace(recipe_for("graph"), problems=12, cbc_seconds=0.02, search_work=10**6, steps=12, replay_batch=8)


class Interrupted(Exception):
    pass


def test_a_label_is_the_optimum_where_cbc_finishes():
    problem = families.paper(np.random.default_rng(0), 8)
    assert problem.objective(label(problem, None, 10, Stop(60))) == optimum_by_brute_force(problem)


def test_a_label_is_no_worse_than_the_answer_that_it_starts_from():
    problem = families.dense(np.random.default_rng(0), 150, 50)
    known = label(problem, None, 0, Stop(60, work_limit=3 * 10**7))
    assert holds(problem, known)
    assert problem.cost(label(problem, known, 0.01, Stop(60, work_limit=1))) <= problem.cost(known)


def test_training_goes_on_from_its_labels_and_its_last_save(tmp_path, monkeypatch):
    monkeypatch.setattr(model.training, "SAVE_STEPS", 4)

    def interrupt(stage, done, total):
        if (stage, done) == ("training", 10):
            raise Interrupted

    with pytest.raises(Interrupted):
        train("graph", tmp_path, RECIPE, interrupt)
    monkeypatch.delattr(labels, "label")
    reports = []
    checkpoint = train("graph", tmp_path, RECIPE, lambda *report: reports.append(report))

    assert [done for stage, done, _ in reports if stage == "training"] == [9, 10, 11, 12]
    assert checkpoint.recipe == asdict(RECIPE)
    torch.manual_seed(RECIPE.seed)
    untrained = Checkpoint.of("graph", untrained_modules("graph"), {})
    for part in "network.rows.last", "network.variables.first", "controller.worth.weight":
        assert not np.array_equal(checkpoint.weights[part], untrained.weights[part])
