import math

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

from model import families
from model.bank import Action, Bank
from model.checkpoint import shipped
from model.paper.network import KEY, fragment_of, memory_of, read
from model.recall import recall
from solver.problem import Problem
from solver.stop import Stop

PROBLEM = Problem.build([5, 4, 3], [[2, 3, 1]], upper=3, sense="max")


def hold(gru, values):
    """Make a GRU whose weights are zero give `values` first in its state. Torch's gates are reset, update, new."""
    _, update, new = gru.bias_ih_l0.view(3, -1)
    update[:], new[: len(values)] = -100, torch.tensor(values).atanh()


def test_it_has_the_papers_size_and_initial_range(modules):
    weights = torch.nn.utils.parameters_to_vector(modules.network.parameters()).detach()
    assert round(len(weights), -5) == 1_900_000
    assert (float(weights.min()), float(weights.max())) == pytest.approx((-0.08, 0.08), abs=1e-4)


def test_equation_2_projects_the_encoders_last_state(blank):
    hold(blank.encoder.last, [0.5, -0.25])
    blank.projection.weight[:2, :2] = torch.tensor([[2, 4], [6, -8]])
    blank.projection.bias[:3] = torch.tensor([1, 2, 3])
    assert_allclose(blank.encode(PROBLEM), [1 - 1 + 1, 3 + 2 + 2, 3, *[0] * (KEY - 3)], atol=1e-6)


def test_the_encoders_first_layer_reaches_its_last_past_the_second(blank):
    hold(blank.encoder.first, [0.5])
    hold(blank.encoder.last, [0.0])
    blank.encoder.last.weight_ih_l0.view(3, 256, -1)[2, 0, 0] = 2
    assert blank.vectors([PROBLEM])[0, 0] == pytest.approx(math.tanh(1))


def test_equation_5_adds_the_slots_under_weights_that_are_not_normalised():
    memory = torch.tensor([[[1.0, 2], [3, 4], [5, 6]]])
    weights = torch.tensor([[[1, 0, -1]], [[0.5, 1, 1]]])
    assert read(weights, memory).tolist() == [[[-4, -4]], [[8.5, 11]]]


def test_equation_6_joins_the_key_the_weights_and_the_read_vector(blank):
    blank.projection.bias[0] = 3
    hold(blank.decoder.reader, [0.5, -0.25])
    blank.decoder.output.weight[1, [0, KEY + 1, KEY + 64]] = torch.tensor([100.0, 40, 1])
    first, second = (fragment_of(PROBLEM, np.full(KEY, value, np.float32)) for value in (8, 4))
    bank = Bank("paper").after(Action.STORE, first).after(Action.STORE_INC, second)
    assert memory_of([bank])[0, :3, 0].tolist() == [8, 4, 0]
    scores = blank.decode([PROBLEM], blank.vectors([PROBLEM]), [bank])
    assert_allclose(scores[:, 0], [100 * 3 + 40 * -0.25 + (0.5 * 8 - 0.25 * 4)] * 3, rtol=1e-6)


@pytest.mark.parametrize(("action", "score"), [(Action.STORE, 1.5), (Action.NO_OP, 0)])
def test_the_decoder_reads_the_memory_as_the_controller_leaves_it(modules, blank, action, score):
    modules.controller.choose = lambda state: action
    blank.projection.bias[0], blank.decoder.output.weight[1, KEY + 64] = 3, 1
    hold(blank.decoder.reader, [0.5])
    assert_allclose(blank.propose(PROBLEM, None, Stop(np.inf)).scores, [score] * 3, rtol=1e-6)


def test_serving_in_pieces_gives_what_training_on_a_padded_batch_does():
    rng, checkpoint, bank = np.random.default_rng(0), shipped("paper"), Bank("paper")
    problems = [families.paper(rng, n, m) for n, m in [(3, 1), (70, 2), (10, 5)]]
    for problem, expected in zip(problems, checkpoint.network(problems).T, strict=True):
        proposal = checkpoint.network.propose(problem, recall(problem, bank), Stop(np.inf))
        assert_allclose(proposal.scores, expected[: problem.n], atol=1e-3)
        bank = checkpoint.controller.session(bank, [fragment_of(problem, proposal.key)])[-1]


def test_a_cancelled_solve_reads_no_further():
    problem = families.knapsack(np.random.default_rng(0), 100_000, 3)
    proposal = shipped("paper").network.propose(problem, None, Stop(np.inf, cancelled=lambda: True))
    assert not proposal.scores.any()
