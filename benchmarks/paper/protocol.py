"""The paper's way of scoring a network: the first feasible one of at most 100 draws, never repaired."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.stats import binomtest, ttest_1samp

from benchmarks.paper.baseline import Seq2Seq
from model.bank import Bank
from model.checkpoint import Checkpoint
from model.recall import recall
from model.sampling import draw
from model.training.course import Example
from solver.problem import Bits, Floats, Problem
from solver.stop import Stop

TEMPERATURES = 0.6, 1.0, 1.2, 1.5, 2.2
DRAWS = 100

Scores = Sequence[Floats]  # a network's, for each problem of a set


@dataclass(frozen=True, eq=False)
class Outcomes:
    """The objective reached on each problem of a set, or NaN where no draw was feasible."""

    reached: Floats

    @property
    def values(self) -> Floats:
        return np.nan_to_num(self.reached)

    @property
    def missing(self) -> int:
        return int(np.isnan(self.reached).sum())

    def better_than(self, solver: "Outcomes") -> int:
        """Only a feasible draw can be better."""
        return int((self.reached > solver.reached).sum())

    def __str__(self) -> str:
        return f"{self.values.mean():.1f} ({self.missing})"


def holding(problem: Problem, points: Bits) -> NDArray[np.bool_]:
    """Which points are feasible. It is exact on the paper's `<=` rows of small integers."""
    return np.asarray((points @ problem.A.toarray().T <= problem.upper).all(axis=1))


def every_point(n: int) -> Bits:
    return (np.arange(2**n)[:, None] >> np.arange(n) & 1).astype(np.int8)


def solved(problem: Problem) -> Example:
    """With its optimum, by brute force."""
    points = every_point(problem.n)
    return Example(problem, max(points[holding(problem, points)], key=problem.c.dot))


def labelled(examples: Sequence[Example]) -> Outcomes:
    return Outcomes(np.array([example.problem.objective(example.label) for example in examples]))


def sampled(examples: Sequence[Example], scores: Scores, temperature: float, seed: int = 0) -> Outcomes:
    """Under one seed every network is given the same random numbers, so that their outcomes can be paired."""
    rng, reached = np.random.default_rng(seed), []
    for example, own in zip(examples, scores, strict=True):
        points = draw(np.tile(own, DRAWS), temperature, rng).reshape(DRAWS, -1)
        feasible = points[holding(example.problem, points)]
        reached.append(example.problem.objective(feasible[0]) if len(feasible) else np.nan)
    return Outcomes(np.array(reached))


def sampled_from_baseline(network: Seq2Seq, examples: Sequence[Example], temperature: float) -> Outcomes:
    """The same for a network whose scores depend on what it has drawn. The problems have one number of variables."""
    problems = [example.problem for example in examples]
    rng, states, reached = np.random.default_rng(0), network.encode(problems), np.full(len(problems), np.nan)
    for _ in range(DRAWS):
        if len(waiting := np.flatnonzero(np.isnan(reached))):
            for k, x in zip(waiting, network.draw(states[:, waiting], problems[0].n, temperature, rng), strict=True):
                if holding(problems[k], x[None])[0]:
                    reached[k] = problems[k].objective(x)
    return Outcomes(reached)


def served(checkpoint: Checkpoint, examples: Sequence[Example], keep_memory: bool = True) -> Scores:
    """The scores that one namespace would get, starting new. Each problem is remembered with its label."""
    bank, scores = Bank(checkpoint.core), []
    for example in examples:
        proposal = checkpoint.network.propose(example.problem, recall(example.problem, bank), Stop(np.inf))
        scores.append(proposal.scores)
        if keep_memory:
            bank = checkpoint.controller.session(bank, [example.fragment.with_key(proposal.key)])[-1]
    return scores


def cost_signs(examples: Sequence[Example]) -> Scores:
    """The control, which never looks at the constraints."""
    return [np.sign(example.problem.c) for example in examples]


def mean_with_interval(values: Floats) -> str:
    """With Student's 95% interval."""
    low, high = ttest_1samp(values, 0).confidence_interval() if values.std() else values[:2]
    return f"{values.mean():.1f} [{low:.1f}, {high:.1f}]"


def share_with_interval(count: int, total: int) -> str:
    """With Wilson's 95% interval."""
    low, high = binomtest(count, total).proportion_ci(method="wilson")
    return f"{count / total:.1%} [{100 * low:.1f}, {100 * high:.1f}]"
