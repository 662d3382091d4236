from dataclasses import replace

import numpy as np
import pytest
import torch

from model import families
from model.checkpoint import Checkpoint, shipped, untrained_modules
from model.graph import course
from model.training import comparison, retrain
from model.training.comparison import Comparison
from model.training.retrain import TooFewProblems
from solver.stop import Stop

RNG = np.random.default_rng(0)
SOLVED = [(families.knapsack(RNG, 25, 2), None) for _ in range(30)]


@pytest.fixture(autouse=True)
def _short(monkeypatch):
    """Bounded by steps, so that the outcome does not depend on the machine's speed."""
    monkeypatch.setattr(retrain, "STEPS_PER_PROBLEM", 2)
    monkeypatch.setattr(retrain, "HELD_OUT", 0.4)
    monkeypatch.setattr(course, "BATCH_SIZE", 500)
    monkeypatch.setattr(course, "WARM_UP_STEPS", 1)
    monkeypatch.setattr(comparison, "DRAW_WORK", 10**5)


def test_a_checkpoint_that_has_much_to_learn_is_bettered_and_promoted():
    torch.manual_seed(0)
    active, stages = Checkpoint.of("graph", untrained_modules("graph"), {}), []
    active.weights["network.variables.last"][-1] -= 0.05  # lowers every score
    result = retrain.retrain(SOLVED, active, Stop(600), lambda stage, done, total: stages.append(stage))
    assert result.promoted
    assert result.comparison.candidate.sample < result.comparison.active.sample
    assert (result.trained_on, result.comparison.problems) == (18, 12)
    assert result.comparison.cbc == 0
    assert result.candidate.recipe["from"] == active.id
    assert list(dict.fromkeys(stages)) == ["labelling", "training", "comparing"]


def test_shuffled_labels_are_not_promoted_and_the_newest_problems_are_never_labelled():
    labelled = []

    def shuffled(problem, *budget):
        labelled.append(problem)
        return np.random.default_rng(len(labelled)).permutation(retrain.label(problem, *budget))

    assert not retrain.retrain(SOLVED, shipped("graph"), Stop(600), labeller=shuffled).promoted
    assert labelled == [problem for problem, _ in SOLVED[:18]]


def test_repeats_do_not_count_as_problems():
    with pytest.raises(TooFewProblems, match=r"needs 20 different .* there are 19"):
        retrain.retrain([*SOLVED[:19], (replace(SOLVED[0][0]), None)], shipped("graph"), Stop(600))


def test_a_cancelled_retrain_has_no_result():
    reports = []
    stop = Stop(600, cancelled=lambda: len(reports) >= 3)
    assert retrain.retrain(SOLVED, shipped("graph"), stop, lambda *report: reports.append(report)) is None
    assert len(reports) == 3


@pytest.mark.parametrize(
    ("sample", "search", "promoted"),
    [(0, 0, False), (0.05, 0, False), (1, 0, True), (0, 1, True), (1, -1, False), (-1, 1, False)],
)
def test_promotion_needs_a_gain_beyond_noise_and_no_loss(sample, search, promoted):
    noise = np.tile([-1.0, 1.0], 15)
    lines = [[105 - sample + e / 2, 103 - search - e / 2, 105, 103, 100] for e in noise]
    assert Comparison.of(lines).favours_candidate == promoted


def test_a_candidate_carries_the_searchers_that_paid_and_not_weights_that_did_harm(monkeypatch):
    monkeypatch.setattr(retrain, "REHEARSALS", 3)
    monkeypatch.setattr(retrain, "REHEARSAL_SECONDS", 0.3)
    monkeypatch.setattr(retrain, "STEPS_PER_PROBLEM", 6)
    rng, active = np.random.default_rng(0), shipped("graph")
    solved = [(families.knapsack(rng, 100, 10), None) for _ in range(20)]
    monkeypatch.setattr(comparison, "CBC_SECONDS", 0.01)
    monkeypatch.setattr(comparison, "SEARCH_SECONDS", 0.01)
    candidate = retrain.retrain(solved, active, Stop(600), labeller=lambda p, *_: (p.c < 700).view(np.int8)).candidate
    assert candidate.weights is active.weights
    assert sum(candidate.tactics.paid.values()) > 0.4
    stored = Checkpoint.from_bytes(candidate.to_bytes())
    assert (stored.id, stored.tactics.paid) == (candidate.id, candidate.tactics.paid)
