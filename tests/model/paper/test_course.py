from dataclasses import asdict, replace

import numpy as np
import pytest
import torch

from model import families
from model.bank import Action, Bank
from model.checkpoint import shipped, untrained_modules
from model.paper.course import SHORTEST_EPISODE, PaperCourse, split
from model.paper.network import KEY, fragment_of
from model.training import train
from model.training.course import Example
from model.training.retrain import retrain
from solver.problem import Problem
from solver.stop import Stop
from tests.oracles import feasible_points

RECIPE = PaperCourse.shipped_recipe
EXAMPLE = Example(Problem.build([5, 4], [[1, 1]], upper=2, sense="max"), np.ones(2, np.int8))


def solved(count, n):
    rng = np.random.default_rng(1)
    return [(p, min(feasible_points(p), key=p.cost)) for p in (families.paper(rng, n, 2) for _ in range(count))]


def cross_entropy(network, pairs):
    problems, labels = zip(*pairs, strict=True)
    with torch.no_grad():
        return np.logaddexp(0, network(problems).T.numpy() * (1 - 2 * np.array(labels))).mean()


def test_the_data_are_split_as_in_the_paper():
    assert split([[k] for k in range(20_000)]) == (
        list(range(14_000)),
        list(range(14_000, 17_000)),
        list(range(17_000, 20_000)),
    )
    assert split([[EXAMPLE]]) == ([EXAMPLE],) * 3


def test_episodes_have_random_lengths_that_grow_to_an_epochs_batches(modules):
    course, rng = PaperCourse(modules.network, [[EXAMPLE]], RECIPE), np.random.default_rng(0)
    course.tutor.epoch_steps = 33
    early, late = ({len(course.episode(rng, done)) for _ in range(300)} for done in (0, 0.9))
    assert early == set(range(SHORTEST_EPISODE, 17))
    assert late == set(range(SHORTEST_EPISODE, 34))


@pytest.mark.parametrize(("alone", "stored", "reward"), [(-1, 2, 1), (-1, 0.5, 0), (1, 2, 0), (1, -2, 0)])
def test_equation_8_pays_only_for_an_example_that_needs_the_memory(blank, alone, stored, reward):
    """Each score is `alone + stored`, and the label is all ones."""
    _, update, new = blank.decoder.reader.bias_ih_l0.view(3, -1)
    update[:], new[:] = -100, 100
    blank.decoder.output.bias[1], blank.decoder.output.weight[1, -1] = alone, 1
    bank = Bank("paper").after(Action.STORE, fragment_of(EXAMPLE.problem, np.full(KEY, stored, np.float32)))
    following = replace(EXAMPLE, label=np.zeros(2, np.int8))
    assert PaperCourse(blank, [[EXAMPLE]], RECIPE).reward(EXAMPLE, following, bank) == reward


def test_a_tiny_training_run_learns(tmp_path):
    recipe, unseen = replace(RECIPE, problems=40, steps=20, replay_batch=4), solved(60, 5)
    trained = train("paper", tmp_path, recipe)
    torch.manual_seed(recipe.seed)
    before = untrained_modules("paper")
    assert cross_entropy(trained.network, unseen) < 0.9 * cross_entropy(before.network, unseen)
    assert not torch.equal(trained.controller.lstm.bias_hh_l0, before.controller.lstm.bias_hh_l0)


def test_the_shipped_checkpoint_records_the_default_recipe_and_knows_more_than_the_costs_signs():
    pairs = solved(100, 5)
    agreement = np.mean([(problem.c > 0) == label for problem, label in pairs])
    best_from_signs = -agreement * np.log(agreement) - (1 - agreement) * np.log(1 - agreement)
    assert shipped("paper").recipe == asdict(RECIPE)
    assert cross_entropy(shipped("paper").network, pairs) < 0.75 * best_from_signs


def test_retraining_fits_the_network_to_a_users_problems(monkeypatch):
    monkeypatch.setattr("model.training.retrain.STEPS_PER_PROBLEM", 1)
    costs = np.random.default_rng(0).integers(1, 100, (20, 4))
    pairs = [
        (Problem.build(c, [[1, 1, 0, 0], [0, 0, 1, 1]], [1, 1], [1, 1]), np.int8(c < c[[1, 0, 3, 2]] + [1, 0, 1, 0]))
        for c in costs
    ]
    retrained = retrain(pairs, shipped("paper"), Stop(600))
    assert cross_entropy(retrained.candidate.network, pairs) < cross_entropy(shipped("paper").network, pairs)
