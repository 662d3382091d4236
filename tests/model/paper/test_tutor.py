import numpy as np
import pytest
import torch

from model import families
from model.paper import tokens
from model.paper.tutor import BATCH_STEPS, LEAST_STRIP, Tutor
from model.training.course import Example


def examples(count, label=1, n=None):
    rng = np.random.default_rng(0)
    return [Example(p, np.full(p.n, label, np.int8)) for p in (families.paper(rng, n) for _ in range(count))]


def tutor_of(training, validation):
    """Its network has one weight, which is every variable's score."""
    network = torch.nn.ParameterList([torch.zeros(1)])
    return Tutor(network, lambda b: network[0].expand(max(e.problem.n for e in b), len(b)), training, validation, 0.01)


@pytest.mark.parametrize(("n", "count"), [(None, 150), (100, 30)])
def test_an_epoch_has_each_example_once_in_batches_of_bounded_length(n, count):
    training, rng = examples(count, n=n), np.random.default_rng(0)
    tutor = tutor_of(training, training[:1])
    batches = [tutor.batch(rng) for _ in range(tutor.epoch_steps)]
    assert sorted(id(e) for batch in batches for e in batch) == sorted(map(id, training))
    assert max(sum(tokens.steps(e.problem) for e in batch) for batch in batches) <= BATCH_STEPS


@pytest.mark.parametrize(("epoch", "rate"), [(0, 0.01), (9.9, 0.01), (10.1, 0.005), (25, 0.0025)])
def test_the_rate_halves_every_ten_epochs_and_the_gradient_is_clipped(epoch, rate):
    training = examples(1, n=20)  # the gradient is -20 * 0.5
    tutor = tutor_of(training, training)
    tutor.learn(training, epoch / 30)
    assert tutor.network[0].grad.item() == pytest.approx(-5)
    assert tutor.network[0].item() == pytest.approx(rate * 5 / (0.1 * 5**2) ** 0.5)  # RMSprop's first step


def test_a_rising_validation_loss_stops_training_and_brings_back_the_best_weights():
    """Training pushes the weight up for ever. Two thirds of the validation labels are 1, so it is best at log 2."""
    training = examples(1, n=5)
    tutor, validated = tutor_of(training, examples(2, 1, n=5) + examples(1, 0, n=5)), []
    while not tutor.stopped:
        tutor.learn(training, 0)
        validated += [tutor.network[0].item()] * (tutor.steps % LEAST_STRIP == 0)
    assert validated[-2] > 1
    assert validated[-1] == min(validated[:-1], key=lambda weight: abs(weight - np.log(2)))
