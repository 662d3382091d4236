"""The memory controller against fixed policies, on floods: python -m benchmarks.flood

A flood has 20 recurring models among 80% one-offs. Each policy runs its own bank through the same 600 requests, and
is scored on the recurring ones after the first 200. One-offs are remembered unsolved, since nothing ever reads them.
"""

from collections import Counter
from collections.abc import Callable
from itertools import product

import numpy as np
import typer

from model import families
from model.answer import Answer
from model.bank import Action, Bank
from model.checkpoint import shipped
from model.controller import ACTIONS, observe
from model.fragment import Fragment
from model.pipeline import answer
from model.recall import recall
from model.signature import digests
from solver.options import Options
from solver.pool import Pool
from solver.problem import Problem
from solver.stop import Stop

REQUESTS, UNSCORED = 600, 200
FAMILIES: dict[str, families.Family] = {
    "auction 600x120": lambda rng: families.auction(rng, 600, 120),
    "dense 300x100": lambda rng: families.dense(rng, 300, 100),
}

Policy = Callable[[Bank, Fragment], Bank]


def policies(rng: np.random.Generator) -> dict[str, Policy]:
    return {
        "learned": shipped("graph").controller.step,
        "always STORE-INC": lambda bank, fragment: observe(bank, fragment)[0].after(Action.STORE_INC, fragment),
        "first in, first out": lambda bank, fragment: bank.after(Action.STORE_INC, fragment),
        "random": lambda bank, fragment: observe(bank, fragment)[0].after(ACTIONS[rng.integers(5)], fragment),
    }


def solve(problem: Problem, bank: Bank | None, work: int) -> Answer:
    return answer(problem, Options(work_limit=work), shipped("graph").network, bank, Stop(np.inf, work_limit=work))


def scores(problems: list[Problem], cold: dict[Problem, Answer], policy: Policy, work: int) -> tuple[float, float]:
    """The share of the scored requests that found their model in memory, and that beat their cost without it."""
    bank, outcomes = Bank(), []
    for number, problem in enumerate(problems):
        found = cold.get(problem) or Answer(Pool(problem, Options(), Stop(0)))
        if problem in cold and recall(problem, bank).read:  # otherwise the solve would be the cold one again
            found = solve(problem, bank, work)
        if problem in cold and number >= UNSCORED:
            outcomes.append((found.slots_read > 0, found.pool.cost < cold[problem].pool.cost))
        fragment = found.fragment()
        bank = policy(bank.seen(fragment), fragment)
    recalled, better = np.mean(outcomes, axis=0)
    return recalled, better


def main(seeds: int = 3, work: int = 15_000_000) -> None:
    print("Recalled / better than with memory off\n")
    names = list(policies(np.random.default_rng(0)))
    print("| Family | Seed |", " | ".join(names), "|\n|---|---|" + "---|" * len(names))
    for (name, family), seed in product(FAMILIES.items(), range(seeds)):
        rng = np.random.default_rng([7, seed])
        series = families.SERIES["flood"](family, rng)
        problems = [series.send(None) for _ in range(REQUESTS)]
        models = Counter(digests(problem)[1] for problem in problems)
        cold = {p: solve(p, None, work) for p in problems if models[digests(p)[1]] > 1}
        cells = ("{:.0%} / {:.0%}".format(*scores(problems, cold, each, work)) for each in policies(rng).values())
        print(f"| {name} | {seed} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    typer.run(main)
