"""Drawing assignments from a network's scores."""

from collections.abc import Iterator
from itertools import tee

import numpy as np

from solver.pool import Pool
from solver.problem import Bits, Floats
from solver.search.repair import repair
from solver.stop import Stop

PATIENCE = 20  # draws in a row that add nothing, after which the temperature is let go
WARMING = 0.05  # it then rises by this after such a draw, and falls by it after any other, so about half are new
HOPELESS = 1000  # draws in a row that add nothing, after which sampling ends
FAILED_REPAIRS = 4  # in a row, which end it too


def draw(scores: Floats, temperature: float, rng: np.random.Generator) -> Bits:
    """Each variable is 1 with probability `sigmoid(score / temperature)`."""
    return (scores > temperature * rng.logistic(size=len(scores))).view(np.int8)


def sample(pool: Pool, scores: Floats, stop: Stop) -> None:
    """Offer draws, repaired if need be, until the pool has as many distinct ones as the request wants."""
    options, rng = pool.options, np.random.default_rng(pool.options.seed)
    fruitless = failures = 0
    heat, exhausted = 0.0, False

    def draws() -> Iterator[Bits]:
        while True:
            yield draw(scores, options.temperature + heat, rng)

    drawn, to_repair = tee(draws())
    for x, repaired in zip(drawn, repair(pool.problem, to_repair, scores, options.seed, stop), strict=False):
        had = len(pool.solutions)
        if repaired is not None:
            pool.offer(repaired, "network" if np.array_equal(x, repaired) else "repair")
        fruitless = 0 if len(pool.solutions) > had else fruitless + 1
        exhausted |= fruitless > PATIENCE
        heat = max(heat + (WARMING if fruitless else -WARMING), 0) * exhausted
        failures = failures + 1 if repaired is None else 0
        if len(pool.solutions) == options.samples or fruitless == HOPELESS or failures == FAILED_REPAIRS or stop():
            return
