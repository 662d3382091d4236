"""What the joint training loop needs to know about one core."""

import pkgutil
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

from numpy.random import Generator

from model.bank import SLOTS, Bank, Core
from model.controller import Controller
from model.families import Series
from model.fragment import NOTHING, Fragment
from model.signature import Signature
from solver.problem import Bits, Problem

COURSES: dict[Core, str] = {"graph": "model.graph.course:GraphCourse", "paper": "model.paper.course:PaperCourse"}


@dataclass(frozen=True, kw_only=True)
class Recipe:
    seed: int = 0
    problems: int
    cbc_seconds: float  # for each label
    cbc_nonzeros: int  # larger problems, which CBC would not finish, go straight to our search
    search_work: int  # for each label that CBC does not prove
    steps: int  # each trains the network on one batch, and the controller on one batch of its replay memory
    learning_rate: float
    controller_rate: float = 2e-3
    slots: int = SLOTS  # of the banks used in training
    actions: int = 1  # that the controller takes in each step
    replay_batch: int = 32
    discount: float = 0.9


@dataclass(frozen=True, eq=False)
class Example:
    problem: Problem
    label: Bits  # the best solution that the solvers found

    @cached_property
    def fragment(self) -> Fragment:
        """What solving it would leave in memory, but for a key."""
        solutions = Fragment.pack_solutions([self.label], self.problem.n)
        return Fragment(Signature.of(self.problem), NOTHING, solutions, -float("inf"), NOTHING, {})


class Course(ABC):
    """A network with its data. Each list of `data` holds examples that came one after another."""

    shipped_recipe: ClassVar[Recipe]
    retraining_rate: ClassVar[float] = 0.5  # as a share of the shipped recipe's learning rate

    def __init__(self, network: Any, data: list[list[Example]], recipe: Recipe) -> None:
        self.network, self.data, self.recipe = network, data, recipe
        self.retraining = False  # whether the data are one user's, and the network need suit no others
        self.finished = False  # set it to stop early

    @staticmethod
    @abstractmethod
    def draw(rng: Generator) -> tuple[Series, int]:
        """A series for the training set, and how many of its problems to take."""

    @staticmethod
    @abstractmethod
    def fits(problem: Problem) -> bool:
        """Whether a user's problem is small enough to train on."""

    @abstractmethod
    def episode(self, rng: Generator, done: float) -> Sequence[Example]:
        """A stream of random length for the controller. `done` is the share of training that is over."""

    @abstractmethod
    def batch(self, rng: Generator) -> Sequence[Example]:
        """The network's next examples, in the order in which the memory is to see them."""

    def fragment(self, example: Example) -> Fragment:
        return example.fragment.with_key(self.network.encode(example.problem))

    @abstractmethod
    def reward(self, acted_on: Example, following: Example, bank: Bank) -> float:
        """1 if the example that first reads `bank`, which an action left, does better than with an empty one."""

    @abstractmethod
    def learn(self, batch: Sequence[Example], controller: Controller, done: float) -> None:
        """One step of the network's optimiser, with the controller filling the memory as the examples go by."""


def course_for(core: Core) -> type[Course]:
    course: type[Course] = pkgutil.resolve_name(COURSES[core])
    return course


def recipe_for(core: Core) -> Recipe:
    return course_for(core).shipped_recipe
