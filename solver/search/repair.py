"""Making draws feasible without improving them."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain

import numpy as np

from solver.check import is_feasible
from solver.problem import Bits, Floats, Problem
from solver.search.walks import KINDS, Kind, kinds_for, strides
from solver.stop import Stop

TINY = ("descent", "weighting")  # which flip only to mend a row, and so stay nearest to the draw
ROUNDS = 6  # of every kind of walk, each four times as long as the last, before a draw is given up


def repair(problem: Problem, draws: Iterable[Bits], scores: Floats, seed: int, stop: Stop) -> Iterator[Bits | None]:
    """For each draw a feasible point near it, or None. The objective plays no part: a flip costs its score's doubt."""
    rng = np.random.default_rng(seed)
    kinds: list[Kind] = []
    for draw in draws:
        if is_feasible(problem, draw):
            yield draw
            continue
        kinds = kinds or [KINDS[name] for name in (TINY if problem.A.nnz < 1000 else chain(*kinds_for(problem)))]
        kinds = [kind for kind in kinds if problem.n <= kind.widest]
        away = 1.0 - 2 * draw
        distance = replace(problem, c=away * np.logaddexp(0, -away * scores), sense="min", offset=0.0)
        lengths = (4**attempt * (20_000 + 20 * problem.A.nnz) for attempt in range(ROUNDS))
        tries = (_walk(distance, kind, draw, length, rng, stop) for length in lengths for kind in kinds if not stop())
        yield next((x for x in tries if x is not None), None)


def _walk(problem: Problem, kind: Kind, draw: Bits, length: int, rng: np.random.Generator, stop: Stop) -> Bits | None:
    walk = kind.begin(problem, np.zeros(problem.m), draw, rng, spread=0.0)
    for work in strides(walk, length):
        stop.spend(work)
        if walk.best.cost[0] < np.inf or stop():
            break
    return walk.best.x if walk.best.cost[0] < np.inf and is_feasible(problem, walk.best.x) else None
