"""Figure 2 and Table 3: problems larger than those that the paper trains on."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from numpy.random import Generator

from benchmarks.paper.protocol import TEMPERATURES, Outcomes, Scores, cost_signs, labelled, sampled, served
from benchmarks.scoring import table
from model import families
from model.checkpoint import shipped
from model.training.course import Example
from solver.cbc import solve_with_cbc

VARIABLES = 10, 25, 50, 100, 150
CBC_SECONDS = 5

# For variables and rows, the solver's value and the network's at each temperature.
PUBLISHED = {
    (100, 50): (441, 387, 599, 462, 420, 286),
    (300, 100): (1026, 1513, 467, 942, 1107, 785),
    (500, 700): (1175, 1866, 1334, 2062, 2263, 1754),
    (1000, 350): (870, 4189, 3694, 4247, 4341, 3309),
}


def rivals(examples: Sequence[Example]) -> dict[str, Scores]:
    return {
        "Paper core": served(shipped("paper"), examples),
        "Graph core": served(shipped("graph"), examples),
        "Signs of the costs": cost_signs(examples),
    }


def table_3(rng: Generator) -> str:
    """One problem of each size. A hidden point satisfies the bounds, as the paper's own leave these infeasible."""
    rows: list[list[object]] = []
    for (n, m), published in PUBLISHED.items():
        problem = families.dense(rng, n, m)
        cbc, examples = solve_with_cbc(problem, CBC_SECONDS), [Example(problem, np.zeros(n, np.int8))]
        rows.append([f"{n} x {m}", "Published", *published])
        for name, scores in rivals(examples).items():
            values = [cbc.objective, *(sampled(examples, scores, t).reached[0] for t in TEMPERATURES)]
            rows.append(["", name, *("none" if v is None or np.isnan(v) else round(v) for v in values)])
    return table(["Variables x rows", "", "Solver", *(f"T = {t}" for t in TEMPERATURES)], rows)


def figure_2(rng: Generator, problems: int, path: Path) -> str:
    """Saves the plot, and gives its numbers."""
    lines: dict[str, list[Outcomes]] = {"CBC": []}
    rows = []
    for n in VARIABLES:
        results = [(p, solve_with_cbc(p, CBC_SECONDS)) for p in (families.paper(rng, n) for _ in range(problems))]
        examples = [Example(problem, cbc.x) for problem, cbc in results if cbc.x is not None]
        lines["CBC"].append(labelled(examples))
        for name, scores in rivals(examples).items():
            lines.setdefault(name, []).append(sampled(examples, scores, TEMPERATURES[0]))
        cbc, *others = (line[-1] for line in lines.values())
        proved, better = sum(r.status == "optimal" for _, r in results), sum(o.better_than(cbc) for o in others)
        rows.append([n, f"{cbc.values.mean():.1f}", *others, f"{proved} of {problems}", better])
    _plot(lines).savefig(path, dpi=110)
    return table(["Variables", *lines, "Proved by CBC", "Draws better than CBC"], rows)


def _plot(lines: dict[str, list[Outcomes]]) -> Figure:
    figure = Figure((12, 3.8), layout="constrained")
    costs, better, missing = figure.subplots(1, 3)
    for (name, line), style in zip(lines.items(), ("k.--", "C3o-", "C0s-", "C7x:"), strict=True):
        costs.plot(VARIABLES, [outcomes.values.mean() for outcomes in line], style, label=name)
        if name != "CBC":
            pairs = list(zip(line, lines["CBC"], strict=True))
            better.plot(VARIABLES, [100 * own.better_than(cbc) / len(cbc.values) for own, cbc in pairs], style)
            missing.plot(VARIABLES, [100 * own.missing / len(cbc.values) for own, cbc in pairs], style)
    costs.set(title="(a) Average objective", xlabel="variables")
    better.set(title="(b) Problems better than CBC, %", xlabel="variables", ylim=(-3, 100))
    missing.set(title="(c) Problems with no feasible draw, %", xlabel="variables", ylim=(-3, 100))
    costs.legend()
    return figure
