"""Prints the paper's Tables 1 to 5 and the baseline beside ours, and draws its Figure 2."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
import typer

from benchmarks.paper import baseline, memory, sizes
from benchmarks.paper.protocol import (
    TEMPERATURES,
    Outcomes,
    Scores,
    cost_signs,
    labelled,
    mean_with_interval,
    sampled,
    sampled_from_baseline,
    served,
    solved,
)
from benchmarks.scoring import table
from model import families
from model.bank import Core
from model.checkpoint import Checkpoint, shipped, untrained_modules
from model.training.course import Example
from solver.cbc import solve_with_cbc

CORES: tuple[Core, ...] = "paper", "graph"
PUBLISHED_SOLVER = 24.76
PUBLISHED_BETTER = 575, 546, 565, 544, 503
PUBLISHED_UNTRAINED = "", 1.4, 3.8, 0.5, -2.6


def solvers(examples: Sequence[Example], cbc: Outcomes) -> str:
    optima = labelled(examples).values
    return (
        f"{len(examples)} problems. Mean optimum by brute force: {mean_with_interval(optima)}. "
        f"CBC: {cbc.values.mean():.1f} (published: {PUBLISHED_SOLVER}), optimal on {(cbc.reached == optima).sum()}."
    )


def table_1(examples: Sequence[Example], cbc: Outcomes, scores: dict[Core, Scores]) -> str:
    rows, seq2seq = [], baseline.trained()
    for temperature, *published in zip(TEMPERATURES, memory.PUBLISHED_KEPT, PUBLISHED_BETTER, strict=True):
        paper, graph, signs = (sampled(examples, s, temperature) for s in (*scores.values(), cost_signs(examples)))
        ours = paper, paper.better_than(cbc), signs, mean_with_interval(paper.values - signs.values)
        rivals = sampled_from_baseline(seq2seq, examples, temperature), graph
        rows.append([temperature, f"{published[0]:.1f}", published[1], *ours, *rivals])
    paper_columns = "Published", "Beat its solver", "Paper core", "Beat CBC"
    return table(["T", *paper_columns, "Signs of the costs", "Gain over signs", "Baseline", "Graph core"], rows)


def table_2(examples: Sequence[Example]) -> str:
    untrained = [served(Checkpoint.of(core, untrained_modules(core), {}), examples) for core in CORES]
    rows = (
        [temperature, published, *(sampled(examples, scores, temperature) for scores in untrained)]
        for temperature, published in zip(TEMPERATURES, PUBLISHED_UNTRAINED, strict=True)
    )
    return table(["T", "Published", "Paper core", "Graph core"], rows)


def main(problems: int = 1000, figure_problems: int = 200, figure: Path = Path("figure2.png"), seed: int = 1) -> None:
    """The paper has 1000 problems for each size of the figure too, which takes five times as long."""
    torch.manual_seed(seed)
    tables, pairs, large, growing = np.random.default_rng(seed).spawn(4)
    examples = [solved(families.paper(tables, 10)) for _ in range(problems)]
    cbc = Outcomes(np.array([solve_with_cbc(e.problem, sizes.CBC_SECONDS).objective for e in examples], float))
    scores = {core: served(shipped(core), examples) for core in CORES}
    print(*(shipped(core).id for core in CORES), sep=", ")
    print("In round brackets, the problems with no feasible draw, which score 0. In square ones, 95% intervals.")
    sections: dict[str, Callable[[], str]] = {
        "The test set": lambda: solvers(examples, cbc),
        "Table 1, with the control and the baseline": lambda: table_1(examples, cbc, scores),
        "Table 2: untrained": lambda: table_2(examples),
        f"Figure 2, drawn in {figure}": lambda: sizes.figure_2(growing, figure_problems, figure),
        "Table 3: large problems": lambda: sizes.table_3(large),
        "Table 4: memory reset": lambda: memory.table_4(examples, scores),
        "Table 5: a memory of the same feasible set": lambda: memory.table_5(examples, pairs),
    }
    for title, section in sections.items():
        print(f"\n## {title}\n\n{section()}", flush=True)


if __name__ == "__main__":
    typer.run(main)
