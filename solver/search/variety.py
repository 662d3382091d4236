"""Good points that differ from those in the pool, for requests that want several."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy.sparse import vstack

from solver.problem import Bits, Problem
from solver.search.commons import Commons
from solver.search.cores import lowest
from solver.search.part import Part, restrict
from solver.search.walks import KINDS, Kind, strides

NEAREST = 24  # the pool's points that one walk is held away from
ROOM = (2, 6)  # the range of doubtful variables that are freed for each one of the distance


def variety(commons: Commons, kinds: Sequence[Kind], rng: np.random.Generator) -> Iterator[int]:
    """Hold a few doubtful variables of a pool point at their other values, and walk away from the better points."""
    problem, pool = commons.problem, commons.board.pool
    wanted, distance = pool.options.samples, pool.options.min_distance
    if distance > 1:
        kinds = [kind for kind in (*kinds, KINDS["descent"]) if min(ROOM[1] * distance, problem.n) <= kind.widest]
    length = 50_000.0 + 10 * problem.A.nnz
    while True:
        solutions, belief = pool.solutions, commons.belief
        better = solutions[: len(solutions) if len(solutions) < wanted else rng.integers(1, wanted)]
        x = commons.board.reduced.project(better[rng.integers(len(better))].x)
        rivals = [commons.board.reduced.project(s.x) for s in better] if distance > 1 else []
        rivals = sorted(rivals, key=lambda rival: np.count_nonzero(rival != x))[:NEAREST]
        doubt = np.abs(belief.guide.scores) + 1e-3
        most_pushed = distance // (2 if len(solutions) < wanted else 6) + 1
        pushed = lowest(doubt * rng.exponential(size=problem.n), int(rng.integers(1, most_pushed + 1)))
        kind = kinds[int(rng.integers(len(kinds)))]
        room = lowest(doubt, int(distance * rng.uniform(*ROOM)))
        free = kind.core(problem, belief, belief.guide.scores, x, 1.0) | room
        part = restrict(problem, x ^ pushed, free & ~pushed)
        yield 100_000 + 3 * problem.A.nnz
        if part.possible and part.problem.n:
            apart = _apart(part, rivals, distance)
            flip_cost = np.abs(problem.c + problem.A.T @ belief.guide.prices)[part.variables].mean() if rivals else 0.0
            prices = np.append(belief.guide.prices[part.rows], [-flip_cost / len(rivals) for _ in rivals])
            walk = kind.begin(apart, prices, x[part.variables], rng, spread=0.3)
            yield from strides(walk, length, steps=8)
            if walk.best.cost[0] < np.inf:
                commons.offer(part.whole(walk.best.x))
                length *= 1 + 0.5 / wanted
            else:
                length *= 1.2 if rivals else 1.02
        elif part.possible:
            commons.offer(part.held)


def _apart(part: Part, rivals: list[Bits], distance: int) -> Problem:
    """The part, with a row for each rival that keeps it at least `distance` away."""
    problem = part.problem
    if not rivals:
        return problem
    others = np.array(rivals)
    when_all_zero = np.count_nonzero(others != part.whole(np.zeros(problem.n, np.int8)), axis=1)
    rows = Problem.build(problem.c, 1 - 2 * others[:, part.variables], lower=distance - when_all_zero)
    lower, upper = np.append(problem.lower, rows.lower), np.append(problem.upper, rows.upper)
    return replace(problem, A=vstack([problem.A, rows.A], format="csr"), lower=lower, upper=upper)
