"""How the paper core is trained: the data of section 5.1, the episodes of section 4 and the reward of equation 8."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from numpy.random import Generator

from model.bank import Bank
from model.controller import Controller
from model.families import Series, classic, series
from model.paper import tokens
from model.paper.network import PaperNetwork
from model.paper.tutor import BATCH, EPOCHS, Tutor
from model.training.course import Course, Example, Recipe
from solver.problem import Problem

NETWORK_PROBLEMS, CONTROLLER_PROBLEMS, VALIDATION_PROBLEMS = 14_000, 3_000, 3_000
PROBLEMS = NETWORK_PROBLEMS + CONTROLLER_PROBLEMS + VALIDATION_PROBLEMS
ALONE = 1 / 16  # the share of the steps for which the controller goes on after the network has stopped
SHORTEST_EPISODE = 8  # the paper's k
DOUBLING_EPOCHS = 2  # its K, after which the longest episode grows
LONGEST_PROBLEM = 1000  # in tokens; a step on longer ones takes seconds


def split(data: list[list[Example]]) -> tuple[list[Example], list[Example], list[Example]]:
    """The examples for the network, for the controller and for validation, in the paper's proportions."""
    examples = [example for run in data for example in run]
    first, second = (len(examples) * end // PROBLEMS for end in (NETWORK_PROBLEMS, PROBLEMS - VALIDATION_PROBLEMS))
    return examples[:first] or examples, examples[first:second] or examples, examples[second:]


class PaperCourse(Course):
    shipped_recipe = Recipe(
        problems=PROBLEMS,
        cbc_seconds=10,
        cbc_nonzeros=50,
        search_work=1_000_000,
        steps=round(EPOCHS * math.ceil(NETWORK_PROBLEMS / BATCH) / (1 - ALONE)),
        learning_rate=1e-3,
        controller_rate=1e-3,
        replay_batch=16,
    )

    def __init__(self, network: PaperNetwork, data: list[list[Example]], recipe: Recipe) -> None:
        super().__init__(network, data, recipe)
        training, self.played, validation = split(data)
        self.tutor = Tutor(
            network, lambda batch: network([e.problem for e in batch]), training, validation, recipe.learning_rate
        )
        self.last_learnt = 0.0

    @staticmethod
    def draw(rng: Generator) -> tuple[Series, int]:
        return series.unrelated(classic.paper, rng), 1

    @staticmethod
    def fits(problem: Problem) -> bool:
        return tokens.steps(problem) <= LONGEST_PROBLEM

    def episode(self, rng: Generator, done: float) -> Sequence[Example]:
        """Random examples, at least k of them, and at most as many as an epoch has batches."""
        longest = min(SHORTEST_EPISODE * 2 ** int(1 + done * EPOCHS / DOUBLING_EPOCHS), self.tutor.epoch_steps)
        length = rng.integers(SHORTEST_EPISODE, max(longest, SHORTEST_EPISODE) + 1)
        return [self.played[i] for i in rng.integers(len(self.played), size=length)]

    def batch(self, rng: Generator) -> Sequence[Example]:
        return self.tutor.batch(rng)

    @torch.inference_mode()
    def reward(self, acted_on: Example, following: Example, bank: Bank) -> float:
        """Equation 8, where an example is solved if the likeliest assignment is its label."""
        problems = [acted_on.problem]
        scores = self.network.decode(2 * problems, self.network.vectors(problems).repeat(2, 1), [bank, Bank("paper")])
        with_memory, without = (np.array_equal(x, acted_on.label) for x in scores.T.numpy() > 0)
        return float(with_memory and not without)

    def learn(self, batch: Sequence[Example], controller: Controller, done: float) -> None:
        """The network itself calls the controller, between encoding the batch and decoding it."""
        if not self.tutor.stopped:
            self.tutor.learn(batch, done / (1 - ALONE))
            self.last_learnt = done
        self.finished = done >= self.last_learnt + ALONE
