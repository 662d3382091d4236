"""Deep Q-learning with experience replay, for the memory controller.

In the total reward, the little that one slot adds is lost in the noise of all the others. So the reward is split
among the stored fragments, and each one's part of the value is learnt from its own part, as if it were to be kept.
"""

from copy import deepcopy
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from torch.nn.functional import mse_loss
from torch.nn.utils import clip_grad_norm_

from model.bank import TARGETS, Action, Bank
from model.controller import ACTIONS, Controller
from model.training.course import Recipe
from solver.problem import Singles

CAPACITY = 20_000  # transitions
SYNC_STEPS = 20  # between copies to the target network
LEAST_EXPLORATION = 0.05


class Moment(NamedTuple):
    """What `observe` gives."""

    bank: Bank
    state: Singles


class Transition(NamedTuple):
    state: Singles
    action: int
    rewards: Singles  # for each slot of the following state
    following: Singles
    used: bool  # whether the following request had a use for a slot, which is then the last
    moves: NDArray[np.intp]  # for each slot and for the new fragment, its line in the following state


class QLearner:
    def __init__(self, controller: Controller, recipe: Recipe, rng: Generator) -> None:
        self.controller, self.recipe, self.rng = controller, recipe, rng
        self.target = deepcopy(controller)
        self.optimiser = torch.optim.Adam(controller.parameters(), fused=True)
        self.replay: list[Transition] = []
        self.transitions = self.steps = 0

    def act(self, state: Singles, done: float) -> Action:
        """At random with a chance that falls over the first half of training, else the best action."""
        explore = self.rng.random() < max(0.5 - done, LEAST_EXPLORATION)
        return ACTIONS[self.rng.integers(len(ACTIONS))] if explore else self.controller.choose(state)

    def remember(self, before: Moment, action: Action, reward: float, after: Moment) -> None:
        """The reward goes to the slot that was used. The paper core reads all its slots, so they share it."""
        ring, size, used = before.bank.ring, len(before.bank.ring), after.bank.just_used is not None
        rewards = np.full(size, reward / size if after.bank.core == "paper" else 0, np.float32)
        rewards[-1] += reward * used
        moves = np.argsort(after.bank.ring)[[*ring, ring[TARGETS.get(action, -1)]]]
        place = self.transitions % CAPACITY
        self.replay[place : place + 1] = [
            Transition(before.state, ACTIONS.index(action), rewards, after.state, used, moves)
        ]
        self.transitions += 1

    def learn(self, done: float) -> None:
        """One step of Q-learning. No state is final: an episode's end is not the memory's."""
        if len(self.replay) < self.recipe.replay_batch:
            return
        drawn = [self.replay[i] for i in self.rng.integers(len(self.replay), size=self.recipe.replay_batch)]
        parts = (torch.from_numpy(np.array(part)) for part in zip(*drawn, strict=True))
        states, actions, rewards, following, used, moves = parts
        each = torch.arange(len(drawn))
        with torch.no_grad():
            later = self.target(following)
            later[:, -2] += later[:, -1] * used[:, None]  # the slot that was used lives on in its heir
            returns = (rewards + self.recipe.discount * later[:, :-1].amax(dim=2)).gather(1, moves)
            self.controller.norm.train()(states.flatten(0, 1))
        # Values are always worked out with the running statistics: a batch's own would add noise to every target.
        values = self.controller.eval()(states)[each, :, actions]
        self.optimiser.zero_grad()
        mse_loss(values, returns).backward()  # type: ignore[no-untyped-call]
        clip_grad_norm_(self.controller.parameters(), 1.0)
        self.optimiser.param_groups[0]["lr"] = self.recipe.controller_rate * (1 - done)
        self.optimiser.step()
        self.steps += 1
        if self.steps % SYNC_STEPS == 0:
            self.target.load_state_dict(self.controller.state_dict())
