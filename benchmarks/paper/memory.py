"""Section 5.4, Tables 4 and 5: does the memory help?"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import cast

import numpy as np
import torch
from numpy.random import Generator

from benchmarks.paper.protocol import (
    TEMPERATURES,
    Outcomes,
    Scores,
    every_point,
    holding,
    labelled,
    mean_with_interval,
    sampled,
    served,
    share_with_interval,
    solved,
)
from benchmarks.scoring import table
from model import families
from model.bank import Action, Bank, Core
from model.checkpoint import shipped
from model.paper.network import PaperNetwork
from model.recall import recall
from model.training.course import Example
from solver.problem import Problem
from solver.stop import Stop

PUBLISHED_KEPT, PUBLISHED_RESET = (51.345, 42.938, 43.056, 36.646, 29.417), (46.896, 42.526, 39.727, 35.621, 28.063)
PUBLISHED_COUNTS = 66, 87, 28  # faults, trues and equals
SIMILAR = 0.8  # the least cosine of a pair's keys
NUDGES = 30


def table_4(examples: Sequence[Example], kept: dict[Core, Scores]) -> str:
    """`kept` has each core's scores with its memory never reset."""
    reset = {core: served(shipped(core), examples, keep_memory=False) for core in kept}
    zeroed = paper_scores(examples, [Bank("paper")] * len(examples))
    rows = []
    for temperature, with_memory, without in zip(TEMPERATURES, PUBLISHED_KEPT, PUBLISHED_RESET, strict=True):
        cells = [f"{temperature}", f"{without:.1f}", f"{with_memory - without:.1f}"]
        for own, other in (kept["paper"], reset["paper"]), (kept["paper"], zeroed), (kept["graph"], reset["graph"]):
            full, emptied = (sampled(examples, scores, temperature) for scores in (own, other))
            cells += [str(emptied), mean_with_interval(full.values - emptied.values)]
        rows.append(cells)
    arms = "Published", "Paper core, reset", "Paper core, all zero", "Graph core, reset"
    return table(["T", *(title for arm in arms for title in (arm, "Gain of memory"))], rows)


@torch.inference_mode()
def paper_scores(examples: Sequence[Example], banks: Sequence[Bank]) -> Scores:
    """Each problem reads its bank as it is: the controller does not act. They have one number of variables."""
    network, problems = cast(PaperNetwork, shipped("paper").network), [example.problem for example in examples]
    return list(network.decode(problems, network.vectors(problems), banks).T.double().numpy())


def graph_scores(examples: Sequence[Example], banks: Sequence[Bank]) -> Scores:
    problems, network = (example.problem for example in examples), shipped("graph").network
    return [network.propose(p, recall(p, bank), Stop(np.inf)).scores for p, bank in zip(problems, banks, strict=True)]


def feasible_set(problem: Problem) -> bytes:
    return holding(problem, every_point(problem.n)).tobytes()


def twin(problem: Problem, rng: Generator) -> Problem:
    """Other costs and another matrix with the same feasible set: rows shuffled, and entries moved where they can be."""
    order, points = rng.permutation(problem.m), every_point(problem.n).astype(np.float64)
    A, b, feasible = problem.A.toarray()[order], problem.upper[order], holding(problem, every_point(problem.n))
    for _ in range(NUDGES):
        moved = A.copy()
        moved[rng.integers(problem.m), rng.integers(problem.n)] += rng.integers(-5, 6)
        if np.array_equal((points @ moved.T <= b).all(axis=1), feasible):
            A = moved
    return Problem.build(rng.integers(-99, 100, problem.n), A, upper=b, sense="max")


def alike_pairs(firsts: Sequence[Example], rng: Generator) -> Iterator[tuple[Example, Bank, Example]]:
    """Each problem, a bank that holds its key, and its twin, if their matrices differ and their keys are similar."""
    network = shipped("paper").network
    for first in firsts:
        second = solved(twin(first.problem, rng))
        key, other = network.encode(first.problem), network.encode(second.problem)
        differ = (first.problem.A != second.problem.A).nnz
        if differ and key @ other >= SIMILAR * np.linalg.norm(key) * np.linalg.norm(other):
            yield first, Bank("paper").after(Action.STORE, replace(first.fragment, key=key)), second


def table_5(examples: Sequence[Example], rng: Generator) -> str:
    """The paper takes its pairs from consecutive problems, among which there are next to none; so ours are made."""
    stream = 10 * len(examples)
    by_chance = sum(a == b for a, b in pairwise(feasible_set(families.paper(rng, 10)) for _ in range(stream)))
    firsts, banks, seconds = zip(*alike_pairs(examples, rng), strict=True)
    graph_banks = [Bank().after(Action.STORE, first.fragment) for first in firsts]
    paper, paper_empty = (paper_scores(seconds, each) for each in (banks, [Bank("paper")] * len(seconds)))
    graph, graph_empty = (graph_scores(seconds, each) for each in (graph_banks, [Bank()] * len(seconds)))
    arms = {
        "Paper core": (paper, paper_empty, 0),
        "Paper core, other random numbers": (paper, paper_empty, 1),
        "Empty against empty, other random numbers": (paper_empty, paper_empty, 1),
        "Graph core": (graph, graph_empty, 0),
    }
    rows = [["Published", *(share_with_interval(count, sum(PUBLISHED_COUNTS)) for count in PUBLISHED_COUNTS), ""]]
    for name, (full, empty, seed) in arms.items():
        outcomes = sampled(seconds, full, TEMPERATURES[0], seed), sampled(seconds, empty, TEMPERATURES[0])
        rows.append([name, *_verdicts(*outcomes)])
    return (
        f"Consecutive problems with one feasible set: {by_chance} in {stream} (published: {sum(PUBLISHED_COUNTS)}). "
        f"Made pairs: {len(seconds)}, with a mean optimum of {labelled(seconds).values.mean():.1f}.\n\n"
    ) + table(["", "Faults", "Trues", "Equals", "Gain of memory"], rows)


def _verdicts(full: Outcomes, empty: Outcomes) -> list[str]:
    gains = full.values - empty.values
    shares = (share_with_interval(int(which.sum()), len(gains)) for which in (gains < 0, gains > 0, gains == 0))
    return [*shares, mean_with_interval(gains)]
