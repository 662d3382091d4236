"""The graph core: a primal-dual iteration whose corrections are learnt.

Each variable has a logit, `gain + bias`, where `gain = beta * c - A.T @ y`. Each row has a price `y`, in logits.
Untrained, a round is a damped Newton step of the prices towards the rows' bounds, while the coldness `beta` grows:
that solves the linear relaxation, smoothed. The two small networks learn the steps, the margins and the biases that
0-1 solutions call for. They see only ratios that mean the same at any size, so small problems teach large ones.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from model.fragment import NOTHING
from model.graph.inputs import ROW_FACTS, VARIABLE_FACTS, Graph, Scaled
from model.network import Proposal
from model.recall import FACTS, Recalled
from solver.problem import Problem, Singles
from solver.stop import Stop

ROUNDS = 20
LEVELLING_ROUNDS = 6  # the first ones, which also scale all prices at once; later that would fight the biases
STATE = 6  # numbers that a row or a variable carries from round to round
HIDDEN = 48


def squash(x: Tensor) -> Tensor:
    """Like asinh, and several times faster."""
    return torch.copysign(x.abs().log1p(), x)


def squashed(*inputs: Tensor) -> Tensor:
    return squash(torch.stack(inputs))


def probability(logits: Tensor) -> Tensor:
    return logits.clamp(-20, 20).sigmoid()  # clamped, because subnormal numbers are slow


def level(graph: Graph, budgets: Tensor, charge: Tensor, p: Tensor) -> Tensor:
    """For each problem, a Newton step on the common level of its prices, as a share of them."""
    slope = graph.variable_owners @ (charge * p) - graph.row_owners @ budgets
    curvature = graph.variable_owners @ (charge * charge * (p - p * p)) + 0.1
    return 0.3 * (2.7 * slope / curvature).tanh()


class Update(nn.Module):
    """A perceptron applied to every column. Its weights serve all rounds, but its hidden layer knows the round."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.first = nn.Parameter(torch.randn(HIDDEN, STATE + inputs) / (STATE + inputs) ** 0.5)
        self.rounds = nn.Parameter(torch.zeros(ROUNDS, HIDDEN, 1))
        self.last = nn.Parameter(torch.randn(STATE + outputs, HIDDEN) * 0.01)

    def forward(self, number: int, state: Tensor, *inputs: Tensor) -> tuple[Tensor, Tensor]:
        """(STATE, nodes), (inputs, nodes) -> the next state, (outputs, nodes)"""
        hidden = torch.addmm(self.rounds[number], self.first, torch.cat([state, *inputs])).relu_()
        outputs = 2 * (2 * self.last @ hidden).sigmoid_() - 1  # tanh, at a quarter of the price of torch's
        return state.lerp(outputs[:STATE], 0.5), outputs[STATE:]


class Belief(NamedTuple):
    """What a round ends with. Scores and prices are worked out only for the rounds that are asked for them."""

    logits: Tensor
    y: Tensor
    beta: Tensor  # for each problem
    score_terms: Tensor
    price_term: Tensor

    def scores(self) -> Tensor:
        return squash(self.logits) * (1.5 * self.score_terms[0]).exp() + 4 * self.score_terms[1]

    def prices(self, graph: Graph) -> Tensor:
        return self.y * (2 * self.price_term).exp() / (self.beta @ graph.row_owners)


class GraphNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.reader = nn.Sequential(nn.Linear(FACTS, HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, 1), nn.Tanh())
        self.rows = Update(9 + ROW_FACTS, 7)
        self.variables = Update(12 + VARIABLE_FACTS, 8)

    def read(self, recalled: Recalled | None, n: int) -> Tensor:
        """Each variable's vote: its remembered values, under a weight in [-1, 1] for each solution."""
        if recalled is None or not len(recalled.votes):
            return torch.zeros(n)
        weights = self.reader(torch.from_numpy(recalled.facts))[:, 0]
        votes: Tensor = weights @ torch.from_numpy(recalled.votes).float() / weights.abs().sum().clamp(min=1)
        return votes

    def forward(self, graph: Graph, votes: Tensor) -> Iterator[Belief]:
        n, m, of_rows, of_variables = len(graph.c), len(graph.b), graph.row_owners, graph.variable_owners
        beta, worth, gain, logits, bias = torch.ones(len(graph.sizes)), graph.c, graph.c, graph.c + votes, votes
        y, move = torch.zeros(2, m)
        row_state, variable_state, told = torch.zeros(STATE, m), torch.zeros(STATE, n), torch.zeros(2, n)
        least_variance = 0.02 * graph.row_facts[0] + 1e-6
        share = 1 - 0.5 * graph.row_facts[2]  # an equality is two rows, and both move
        variable_facts = torch.cat([graph.variable_facts, 2 * votes[None]])

        for number in range(ROUNDS):
            p = probability(logits)
            doubt = p - p * p
            activity, signed, variance, unsigned = graph.to_rows(p, doubt * told[0], doubt, doubt * told[1])

            # Each row proposes a move of its price.
            excess, variance = activity - graph.b, variance + least_variance
            spread = variance.sqrt()
            seen = squashed(
                excess / variance, excess / spread, excess, y, y * spread, move * spread, spread, signed / spread
            )
            row_state, out = self.rows(number, row_state, seen, (unsigned / variance)[None], graph.row_facts)
            step, margin, momentum, decay, push, stiffness, price_term = out
            newton = share * (1.5 * step).exp() * (seen[0] + margin / spread)
            move = torch.maximum(newton + momentum * move + 0.5 * decay * y, -y)
            binding = ((y + move) * spread).tanh()
            pull, push, stiffness, apart = graph.to_variables(
                move, binding * push / spread, binding * (1 + stiffness) / variance, move * move
            )

            # Rows that share variables would together overshoot, so their moves are cut by how much they overlap.
            moving = (doubt + (p - probability(logits - pull.clamp(-4, 4))).abs()).detach()
            together = pull * pull
            alone = of_variables @ (moving * apart) + 1e-3
            length = alone / torch.maximum(alone, of_variables @ (moving * together))
            move, pull = move * (length @ of_rows), pull * (length @ of_variables)
            y, gain = y + move, gain - pull

            # Each variable corrects its logit, and the doubtful ones say how much colder to go.
            overlap = together / (apart + 0.01)
            seen = squashed(stiffness * (p - 0.5), gain, worth, logits, bias, pull, push, stiffness, overlap)
            variable_state, out = self.variables(number, variable_state, seen, p[None], 4 * doubt[None], variable_facts)
            (keep, nudge, echo, cooling), told, score_terms = out[:4], out[4:6], out[6:]
            bias = (0.5 + 0.5 * keep) * bias + 4 * nudge + 2 * echo * seen[0]
            growth = (0.16 + 0.7 * (of_variables @ (doubt * cooling)) / (of_variables @ doubt + 0.01)).exp()
            beta, y, growth = beta * growth, y * (growth @ of_rows), growth @ of_variables
            worth, gain = worth * growth, gain * growth

            if number < LEVELLING_ROUNDS:
                charge = worth - gain
                rise = level(graph, y * (graph.b - margin * spread), charge, probability(gain + bias))
                y, gain = y + y * (rise @ of_rows), gain - charge * (rise @ of_variables)
            logits = gain + bias
            yield Belief(logits, y, beta, score_terms, price_term)

    def encode(self, problem: Problem) -> Singles:
        return NOTHING

    @torch.inference_mode()
    def propose(self, problem: Problem, recalled: Recalled | None, stop: Stop) -> Proposal:
        scaled = Scaled.of(problem)
        graph = Graph([scaled])
        for belief in self(graph, self.read(recalled, problem.n)):  # noqa: B007
            if stop():
                break
        prices = np.bincount(scaled.origins, belief.prices(graph).numpy() * scaled.units, problem.m)
        return Proposal(belief.scores().double().numpy(), prices.astype(np.float64), NOTHING)
