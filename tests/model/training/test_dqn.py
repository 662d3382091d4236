from dataclasses import replace

import numpy as np
import pytest
import torch

from model import families
from model.bank import Action, Bank
from model.controller import ACTIONS, Controller, observe
from model.training import recipe_for
from model.training.dqn import Moment, QLearner


def test_a_slot_that_pays_at_every_step_is_worth_the_geometric_series(fragment_of):
    torch.manual_seed(0)
    rng = np.random.default_rng(0)
    useful, idle = (fragment_of(families.knapsack(rng, 100, 2)) for _ in range(2))
    bank = Bank(slots=(None,) * 4).after(Action.STORE_INC, idle).after(Action.STORE_INC, useful)
    recipe = replace(recipe_for("graph"), discount=0.5, replay_batch=8, controller_rate=0.01)
    learner = QLearner(Controller(0, 8).eval(), recipe, rng)

    now = Moment(*observe(bank, useful))
    for action in [Action.NO_OP, Action.STORE] * 8:
        before, now = now, Moment(*observe(now.bank.after(action, useful), useful))
        learner.remember(before, action, 1.0, now)
    for step in range(300):
        learner.learn(step / 300)

    values = learner.controller(torch.from_numpy(now.state)[None])[0].detach()
    assert values[:, ACTIONS.index(Action.NO_OP)].tolist() == pytest.approx([0, 0, 0, 2, 0], abs=0.2)
    assert values[:, ACTIONS.index(Action.DELETE)].sum() < 0.2
