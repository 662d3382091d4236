"""How the graph core is trained."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, normalize
from torch.nn.utils import clip_grad_norm_

from model.bank import Bank
from model.controller import Controller
from model.families import Series, classic, series
from model.families.mixture import count, random_family
from model.fragment import Fragment
from model.graph.inputs import Graph, Scaled
from model.graph.network import ROUNDS, Belief, GraphNetwork
from model.pipeline import answer
from model.recall import Recalled, recall, shortlist
from model.signature import cosines
from model.training.course import Course, Example, Recipe
from solver.options import Options
from solver.problem import Problem
from solver.stop import Stop

TINY_SHARE = 0.6  # of the series; each is two problems of the paper's
RELATED_SHARE = 0.3  # of the other series; the rest are one problem each
BATCH_SIZE = 6000  # in `size`
FORGETTING = 0.3  # the chance that an example is learnt with memory off
JUDGED_ROUNDS = {ROUNDS // 2: 0.1, ROUNDS - 2: 0.3, ROUNDS: 1.0}  # with their weights in the loss
PRICE_WEIGHT = 0.05
REGRET_WEIGHT = 40  # over the number of variables: only in a tiny problem is one doubtful variable dear
RETRAINING_REGRET = 4  # the least weight when retraining, where it was seen to halve the draws' gap
WARM_UP_STEPS = 30
STEEPEST = 0.5  # the largest gradient of a logit, in units of the largest that the loss itself gives a score
REWARD_WORK = 300_000


def size(problem: Problem) -> float:
    """In units of what one variable adds to a pass."""
    return problem.n + problem.m + len(problem.A.data) / 50 + 30


def _recurs(examples: list[Example]) -> bool:
    first, *others = (example.fragment.signature for example in examples)
    return bool(cosines(first, others).any())


class GraphCourse(Course):
    shipped_recipe = Recipe(
        problems=4900,
        cbc_seconds=0.1,
        cbc_nonzeros=3000,
        search_work=100_000_000,
        steps=6000,
        learning_rate=7e-3,
        slots=16,  # the controller sees ages as shares of the bank, so it learns sooner on a small one
        actions=8,
        replay_batch=64,
        discount=0.97,
    )
    retraining_rate = 1.3

    def __init__(self, network: GraphNetwork, data: list[list[Example]], recipe: Recipe) -> None:
        super().__init__(network, data, recipe)
        self.optimiser = torch.optim.Adam(network.parameters(), betas=(0.9, 0.98), fused=True)
        self.related = [examples for examples in data if _recurs(examples)]
        self.steps = 0
        self.scaled = cache(Scaled.of)
        self.outcomes: dict[tuple[Example, Fragment | None], float] = {}
        self.rng = np.random.default_rng(recipe.seed)
        self.bank = Bank("graph", (None,) * recipe.slots)  # never cleared between batches

    @staticmethod
    def draw(rng: Generator) -> tuple[Series, int]:
        if rng.random() < TINY_SHARE:
            return series.unrelated(classic.paper, rng), 2
        kinds = [series.costs, series.edits, series.bounds, series.cuts, series.regimes]
        length = int(rng.integers(2, 6)) if rng.random() < RELATED_SHARE else 1
        kind = kinds[rng.integers(len(kinds))] if length > 1 else series.unrelated
        return kind(random_family(rng), rng), length

    @staticmethod
    def fits(problem: Problem) -> bool:
        return size(problem) <= 100_000  # a backward pass then needs about a gigabyte

    def episode(self, rng: Generator, done: float) -> Sequence[Example]:
        """The data in their order, or more often a flood: a few models, which slowly change, among one-offs."""
        slots = self.recipe.slots
        length = int(rng.integers(4 * slots, 24 * slots))
        related = self.related
        if rng.random() < 0.1 or not related:
            return [example for examples in self.data[rng.integers(len(self.data)) :] for example in examples][:length]
        models = list(rng.integers(len(related), size=count(rng, slots / 8, slots * 0.7)))
        one_offs, lifetime, stream = rng.uniform(0.5, 0.85), count(rng, 3 * slots, 40 * slots), []
        for _ in range(length):
            if rng.random() < len(models) / lifetime:
                models = [*models[1:], rng.integers(len(related))]
            examples = (
                self.data[rng.integers(len(self.data))] if rng.random() < one_offs else related[rng.choice(models)]
            )
            stream.append(examples[rng.integers(len(examples))])
        return stream

    def batch(self, rng: Generator) -> Sequence[Example]:
        batch: list[Example] = []
        room = float(BATCH_SIZE)
        while True:
            for example in self.data[rng.integers(len(self.data))]:
                batch.append(example)
                if (room := room - size(example.problem)) <= 0:
                    return batch

    def fragment(self, example: Example) -> Fragment:
        return example.fragment

    def reward(self, acted_on: Example, following: Example, bank: Bank) -> float:
        """Outcomes are replayed: an example is solved once for each fragment that it finds the closest."""
        read, _, _ = shortlist(bank, following.fragment.signature)
        if not read:
            return 0.0
        return float(self._outcome(following, read[0], bank) < self._outcome(following, None, None))

    def _outcome(self, example: Example, closest: Fragment | None, bank: Bank | None) -> float:
        if (example, closest) not in self.outcomes:
            options, stop = Options(work_limit=REWARD_WORK), Stop(np.inf, work_limit=REWARD_WORK)
            self.outcomes[example, closest] = answer(example.problem, options, self.network, bank, stop).pool.cost
        return self.outcomes[example, closest]

    def learn(self, batch: Sequence[Example], controller: Controller, done: float) -> None:
        *banks, self.bank = controller.session(self.bank, [example.fragment for example in batch])
        graph = Graph([self.scaled(example.problem) for example in batch])
        votes = [self.network.read(self._recall(e, bank), e.problem.n) for e, bank in zip(batch, banks, strict=True)]
        labels = torch.from_numpy(np.concatenate([example.label for example in batch])).float()
        beliefs = list(self.network(graph, torch.cat(votes)))
        losses = PRICE_WEIGHT * price_loss(graph, beliefs[-1], labels)
        sizes = torch.tensor(graph.sizes)
        boldness = (REGRET_WEIGHT / sizes).clamp(min=RETRAINING_REGRET if self.retraining else 0)
        losses = losses + boldness * regret(graph, beliefs[-1], labels)
        for number, weight in JUDGED_ROUNDS.items():
            losses = losses + weight * score_loss(graph, beliefs[number - 1], labels)
        # One label says more about a large problem than about a tiny one.
        weights = normalize(sizes.clamp(max=200).sqrt(), p=1, dim=0)
        # Where the rounds oscillate, gradients explode, and one problem would drown the whole batch.
        limits = (STEEPEST * weights / ignorance(graph, labels)) @ graph.variable_owners
        for belief in beliefs:
            belief.logits.register_hook(lambda gradient: gradient.clamp(-limits, limits))

        self.optimiser.zero_grad()
        (losses @ weights).backward()  # type: ignore[no-untyped-call]
        self.steps += 1
        self.optimiser.param_groups[0]["lr"] = self.recipe.learning_rate * min(self.steps / WARM_UP_STEPS, 1 - done)
        if clip_grad_norm_(self.network.parameters(), 0.1).isfinite():
            self.optimiser.step()

    def _recall(self, example: Example, bank: Bank) -> Recalled | None:
        """What the example reads, which is never its own label."""
        if self.rng.random() < FORGETTING:
            return None
        own = example.fragment
        slots = tuple(slot if slot and slot.fragment is not own else None for slot in bank.slots)
        others = replace(bank, slots=slots, window=tuple(f for f in bank.window if f is not own))
        return recall(example.problem, others, own.signature)


def ignorance(graph: Graph, labels: Tensor) -> Tensor:
    """For each problem, the cross-entropy of knowing only how many variables are 1."""
    sizes = torch.tensor(graph.sizes)
    share = (graph.variable_owners @ labels + 1) / (sizes + 2)
    return -sizes * (share * share.log() + (1 - share) * (1 - share).log())


def score_loss(graph: Graph, belief: Belief, labels: Tensor) -> Tensor:
    entropies = binary_cross_entropy_with_logits(belief.scores(), labels, reduction="none")
    return graph.variable_owners @ entropies / ignorance(graph, labels)


def regret(graph: Graph, belief: Belief, labels: Tensor) -> Tensor:
    """For each problem, the share of the costs that a draw gets wrong.

    Cross-entropy hedges between good solutions, and a draw then mixes them. This makes the network choose.
    """
    wrong = graph.variable_owners @ (graph.c * (belief.scores().sigmoid() - labels)).abs()
    return wrong / (graph.variable_owners @ graph.c.abs() + 1e-9)


def price_loss(graph: Graph, belief: Belief, labels: Tensor) -> Tensor:
    """For each problem, the logarithm of how far the prices' Lagrangian bound lies above the label's value."""
    prices = belief.prices(graph)
    gains = graph.c - graph.to_variables(prices, *torch.zeros(3, len(prices)))[0]
    excess = graph.row_owners @ (prices * graph.b) + graph.variable_owners @ (gains.relu() - graph.c * labels)
    return (excess.clamp(min=0) / (graph.variable_owners @ (graph.c.abs() * labels) + 0.1) + 0.003).log()
