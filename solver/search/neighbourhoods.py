"""Exact solves of small parts of the problem, around the incumbent."""

import math
from collections.abc import Callable, Generator, Iterator

import numpy as np

from solver.exact import Tree
from solver.kernel import kernel
from solver.options import Options
from solver.presolve import presolve
from solver.problem import Bits, Floats, Indices
from solver.search.arrays import Seed, Sparse, below, seed_from, sparse
from solver.search.commons import Commons
from solver.search.cores import lowest
from solver.search.part import Part, restrict
from solver.search.structure import Mask

FIRST_SIZE = 40
FIRST_BUDGET = 2_000_000  # work for one part; a share of all that has been spent is added
PATIENCE = 0.03
STRIDE = 1_000_000
LOOKS = 40  # entries of a row among which a region picks

Choice = Callable[[Commons, Bits, int, np.random.Generator], Mask]


def doubts(commons: Commons, x: Bits, size: int, rng: np.random.Generator) -> Mask:
    """The variables whose value in x the guide supports least."""
    scores = commons.belief.guide.scores
    support = np.where((scores > 0) == (x != 0), 1.0, 0.2) * (np.abs(scores) + 0.05)
    return lowest(support * rng.lognormal(0, 0.7, len(x)), size)


def differences(commons: Commons, x: Bits, size: int, rng: np.random.Generator) -> Mask:
    """Where x differs from as many of the elite as fit, and then a region."""
    free = np.zeros(len(x), np.bool_)
    for index in rng.permutation(len(elite := commons.elite)):
        wider = free | (elite[index][1] != x)
        free = wider if np.count_nonzero(wider) <= size else free
    return free | region(commons, x, size - int(free.sum()), rng)


def region(commons: Commons, x: Bits, size: int, rng: np.random.Generator) -> Mask:
    """Variables linked by rows, found by going from ones to likely zeros and from zeros to the ones in their way."""
    problem, starts = commons.problem, np.flatnonzero(doubts(commons, x, 30, rng)).astype(np.int32)
    if rng.random() < 0.5 and x.any():
        starts = np.flatnonzero(x).astype(np.int32)
    scores = commons.belief.guide.scores
    return _grow(sparse(problem.A), sparse(problem.columns), x, scores, starts, size, seed_from(rng))


CHOICES: dict[str, Choice] = {"doubts": doubts, "differences": differences, "region": region}


def neighbourhoods(commons: Commons, choose: Choice, rng: np.random.Generator) -> Iterator[int]:
    """Parts grow while they are solved within the budget, and shrink when they are not."""
    problem, size, spent, failures = commons.problem, float(FIRST_SIZE), 0, 0
    while True:
        x = commons.incumbent
        if x is None:
            x = (commons.belief.guide.scores > 0).astype(np.int8)
        part = restrict(problem, x, choose(commons, x, round(size), rng))
        yield 200_000 + 2 * problem.A.nnz + 20 * problem.n
        solved, work = (
            (yield from _solve(commons, part, FIRST_BUDGET + PATIENCE * spent)) if part.possible else (True, 0)
        )
        spent, failures = spent + work, failures + (not solved)
        change = 1.08 + 0.5 / (1 + failures)
        size = min(max(size * change if solved else size / change, 10), problem.n)


def _solve(commons: Commons, part: Part, budget: float) -> Generator[int, None, tuple[bool, int]]:
    """Offer what is better in the part. Returns whether it was searched in full, and the work that took."""
    reduced = presolve(part.problem, Options(), commons.stop)
    if reduced.infeasible:
        return True, 0
    tree, held_cost = Tree(reduced.problem), part.problem.offset + reduced.problem.offset
    tree.follow(commons.belief.guide.scores[part.variables[reduced.kept]])
    while not tree.finished and tree.work < budget:
        if commons.cost < math.inf:
            tree.lower_cutoff(commons.cost - held_cost)
        before = tree.work
        if (y := tree.improve(STRIDE)) is not None:
            commons.offer(part.whole(reduced.restore(y)))
        yield tree.work - before
    return tree.finished, tree.work


@kernel
def _grow(rows: Sparse, columns: Sparse, x: Bits, scores: Floats, starts: Indices, size: int, seed: Seed) -> Mask:
    free, queue = np.zeros(len(x), np.bool_), np.empty(len(x), np.int32)
    count = head = 0
    for _ in range(4 * size):
        if count >= size:
            break
        if head < count:
            j = queue[head]
            head += 1
        elif count and below(seed, 8):
            j = queue[below(seed, count)]
        else:
            j = starts[below(seed, len(starts))]
            if not free[j]:
                free[j], queue[count] = True, j
                count += 1
        length = columns.start[j + 1] - columns.start[j]
        first = below(seed, length)
        for step in range(min(length, 3 if x[j] else 12)):
            i = columns.indices[columns.start[j] + (first + step) % length]
            other = _partner(rows, i, x, x[j], scores, free, seed)
            if other >= 0:
                free[other], queue[count] = True, other
                count += 1
    return free


@kernel
def _partner(rows: Sparse, i: int, x: Bits, value: int, scores: Floats, free: Mask, seed: Seed) -> int:
    """A held variable of row i that is not at `value`: the one that most wants to be, among some."""
    length = rows.start[i + 1] - rows.start[i]
    place, chosen, most, looks = below(seed, length), -1, -np.inf, 0
    for _ in range(length):
        place = place + 1 if place + 1 < length else 0
        j = rows.indices[rows.start[i] + place]
        if x[j] != value and not free[j]:
            wish = scores[j] if value else -scores[j]
            if wish > most:
                chosen, most = j, wish
            looks += 1
            if looks >= (max(LOOKS, length // 4) if value else 3):
                break
    return chosen
