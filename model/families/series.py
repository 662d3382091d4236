"""Endless series of related problems.

A series is told each answer as it is asked for the next problem: `problem = series.send(x)`, with None at first.
"""

from collections.abc import Callable, Generator
from dataclasses import replace

import numpy as np
from scipy.sparse import vstack
from scipy.sparse.linalg import norm

from solver.problem import Bits, Problem

Family = Callable[[np.random.Generator], Problem]
Series = Generator[Problem, Bits | None, None]

DRIFT = 0.05  # of each cost, from one request to another


def moved(problem: Problem, rng: np.random.Generator, share: float = DRIFT) -> Problem:
    """The same constraints, with each cost moved by a normal share of itself."""
    return replace(problem, c=np.round(problem.c * rng.normal(1, share, problem.n), 2))


def costs(family: Family, rng: np.random.Generator) -> Series:
    model = family(rng)
    while True:
        yield moved(model, rng)


def edits(family: Family, rng: np.random.Generator) -> Series:
    """Of the named variables 1% go and 1% come, and all change places."""
    model = family(rng)
    changed = max(1, model.n // 100)
    absent, present = np.split(rng.permutation(model.n), [min(5 * changed, model.n // 2)])
    while True:
        names = [f"x{j}" for j in present]
        yield Problem.build(
            model.c[present], model.A[:, present], model.lower, model.upper, sense=model.sense, names=names
        )
        present, absent = np.r_[present[changed:], absent[:changed]], np.r_[absent[changed:], present[:changed]]
        rng.shuffle(present)
        rng.shuffle(absent)


def bounds(family: Family, rng: np.random.Generator) -> Series:
    """Costs move, and so does each capacity, by a normal 2% of its row's norm, rounded."""
    model = family(rng)
    spread = np.where(model.lower == -np.inf, 0.02 * norm(model.A, axis=1), 0)
    while True:
        yield replace(moved(model, rng), upper=model.upper + np.round(rng.normal(0, spread)))


def cuts(family: Family, rng: np.random.Generator) -> Series:
    """Each problem adds a row that makes the last answer drop 2% of its chosen variables, and at least two."""
    model = family(rng)
    while True:
        x = yield model
        if x is not None and (chosen := int(x.sum())) >= 2:
            lower, upper = np.r_[model.lower, -np.inf], np.r_[model.upper, chosen - max(2, chosen // 50)]
            model = Problem.build(model.c, vstack([model.A, x[None]]), lower, upper, sense=model.sense)


def regimes(family: Family, rng: np.random.Generator) -> Series:
    """Costs move around one of five centres, which are 20% apart."""
    model = family(rng)
    centres = [moved(model, rng, 0.2) for _ in range(5)]
    while True:
        yield moved(centres[rng.integers(len(centres))], rng)


def flood(family: Family, rng: np.random.Generator, recurring: int = 20, one_offs: float = 0.8) -> Series:
    """A few models recur, with moved costs, among problems that never do."""
    models = [family(rng) for _ in range(recurring)]
    while True:
        yield family(rng) if rng.random() < one_offs else moved(models[rng.integers(recurring)], rng)


def unrelated(family: Family, rng: np.random.Generator) -> Series:
    while True:
        yield family(rng)


SERIES: dict[str, Callable[[Family, np.random.Generator], Series]] = {
    series.__name__: series for series in (costs, edits, bounds, cuts, regimes, flood, unrelated)
}
