"""The graph core on the paper's distribution, against brute force: python -m benchmarks.sampling"""

import numpy as np
import torch
import typer

from model import families
from model.checkpoint import Checkpoint, shipped, untrained_modules
from model.fragment import NOTHING
from model.network import Network, Proposal
from model.pipeline import answer
from model.recall import Recalled
from solver.options import Options
from solver.pool import Pool
from solver.problem import Problem, Singles
from solver.stop import Stop


class CostSigns:
    """The control: each cost's sign as its logit, whatever the rows."""

    def encode(self, problem: Problem) -> Singles:
        return NOTHING

    def propose(self, problem: Problem, recalled: Recalled | None, stop: Stop) -> Proposal:
        return Proposal(-np.sign(problem.costs), np.zeros(problem.m), NOTHING)


def optimum(problem: Problem) -> float:
    points = np.arange(2**problem.n)[:, None] >> np.arange(problem.n) & 1
    return float((points[(points @ problem.A.T <= problem.upper).all(axis=1)] @ problem.c).max())


def row(name: str, pools: list[Pool], optima: list[float]) -> str:
    """A problem with no answer scores 0."""
    values = np.array([pool.problem.objective(pool.best.x) if pool.best else 0.0 for pool in pools])
    repaired = np.mean([pool.best is not None and pool.best.source == "repair" for pool in pools])
    missing = sum(pool.best is None for pool in pools)
    shares = f"{values.mean() / np.mean(optima):.1%} | {np.mean(values == optima):.1%} | {repaired:.1%}"
    return f"| {name} | {values.mean():.1f} | {shares} | {missing} |"


def main(problems: int = 1000, variables: int = 0, temperature: float = 0.6, seed: int = 12345) -> None:
    """With --variables 10, the paper's test set; by default n is in 3..10."""
    rng = np.random.default_rng(seed)
    drawn = [families.paper(rng, variables) for _ in range(problems)]
    optima = [optimum(problem) for problem in drawn]
    torch.manual_seed(seed)
    networks: dict[str, Network] = {
        "trained network": shipped("graph").network,
        "untrained network": Checkpoint.of("graph", untrained_modules("graph"), {}).network,
        "signs of the costs": CostSigns(),
    }
    print(f"{problems} problems, mean optimum {np.mean(optima):.1f}\n")
    print("| Method | Mean objective | Of the optimum | Optimal | Repaired | No answer |\n|---|---|---|---|---|---|")
    searched = [answer(problem, Options(), shipped("graph").network, None, Stop(1)).pool for problem in drawn]
    print(row("search", searched, optima))
    for name, network in networks.items():
        options = (Options(method="sample", temperature=temperature, seed=k) for k in range(problems))
        pools = [answer(p, each, network, None, Stop(1)).pool for p, each in zip(drawn, options, strict=True)]
        print(row(f"one draw, {name}", pools, optima))


if __name__ == "__main__":
    typer.run(main)
