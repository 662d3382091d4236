"""Exact solves of small parts of the problem, around the incumbent."""

import math
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import dataclass, replace

import numpy as np

from solver.exact import Tree
from solver.exact.highs import Highs
from solver.exact.passes import BUILDING, Passes
from solver.exact.proofs import HIGHS_SLICE
from solver.exact.scope import Scope
from solver.kernel import kernel
from solver.options import Options
from solver.pool import Pool
from solver.presolve import presolve
from solver.presolve.reduced import Board
from solver.problem import Bits, Floats, Indices, Mask
from solver.search.arrays import Seed, Sparse, below, seed_from, sparse
from solver.search.commons import Commons
from solver.search.cores import lowest, rare_core
from solver.search.part import Part, restrict
from solver.searcher import Steps
from solver.stop import WORK_A_SECOND, Stop

PATIENCE = 0.03  # the share of the work so far that is added to the budget for one part
LARGEST = 20_000  # so that setting a part up stays short
DIVES = 6
LONG_DIVES = 1e8  # the work after which no other begins
DETOUR = 20  # nodes of a dive beyond those that lead down
MOST_READ = 3_000_000  # entries, in growing a region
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


def likely(commons: Commons, x: Bits, size: int, rng: np.random.Generator) -> Mask:
    """The ones of x, all that the guide gives a chance, and its best zeros."""
    belief = commons.belief
    scores = belief.guide.scores * rng.lognormal(0, 0.3, len(x))
    return rare_core(commons.problem, scores, x, belief.support + size, choices=2)


def either(*choices: Choice) -> Choice:
    return lambda commons, x, size, rng: choices[int(rng.integers(len(choices)))](commons, x, size, rng)


def with_tree(scope: Scope, stop: Stop, rng: np.random.Generator) -> Iterator[int]:
    tree = Tree(scope.problem)
    while not tree.finished:
        yield scope.advance(tree)


def with_dives(scope: Scope, stop: Stop, rng: np.random.Generator) -> Iterator[int]:
    """A few dives by the LP from one root, each of which may back up a little."""
    tree = Tree(scope.problem, diving=True)
    for number in range(DIVES):
        if tree.work > LONG_DIVES:
            return
        tree.dive(rng.lognormal(0, 0.05 * number, scope.problem.n))
        until = tree.nodes + DETOUR
        while not tree.finished and tree.nodes < until + tree.depth:
            yield scope.advance(tree)


def with_cuts(scope: Scope, stop: Stop, rng: np.random.Generator) -> Iterator[int]:
    yield from Passes(scope, stop)


def with_highs(scope: Scope, stop: Stop, rng: np.random.Generator) -> Iterator[int]:
    with closing(Highs(scope.problem, scope.cutoff, find=True)) as highs:
        while not highs.finished:
            for y in highs.advance(HIGHS_SLICE):
                scope.offer(y)
            yield int(HIGHS_SLICE * WORK_A_SECOND)


@dataclass(frozen=True)
class Recipe:
    choose: Choice
    solve: Callable[[Scope, Stop, np.random.Generator], Iterator[int]]
    size: int  # at first
    budget: float  # the work for one part at first


WITH_TREE = {
    "differences": Recipe(differences, with_tree, 40, 2e6),
    "region": Recipe(region, with_tree, 40, 2e6),
    "dives likely": Recipe(likely, with_dives, 2000, math.inf),
    "cuts region": Recipe(either(doubts, differences, region), with_cuts, 200, 3e7),
}
WITH_HIGHS = {
    "highs likely": Recipe(likely, with_highs, 500, 3e8),
    "highs region": Recipe(either(doubts, differences, region), with_highs, 300, 6e7),
}


def neighbourhoods(commons: Commons, recipe: Recipe, rng: np.random.Generator) -> Iterator[int]:
    """Parts grow while they are solved within the budget, and shrink when they are not."""
    problem, size, spent, failures = commons.problem, float(recipe.size), 0, 0
    while commons.stop.affords(40 * commons.pass_work):
        x = commons.incumbent
        if x is None:
            x = (commons.belief.guide.scores > 0).astype(np.int8)
        part = restrict(problem, x, recipe.choose(commons, x, round(size), rng))
        yield 200_000 + 3 * commons.pass_work
        budget, done = recipe.budget + PATIENCE * spent, 0
        with closing(_solve(commons, part, recipe, rng)) as steps:
            for work in steps:
                yield work
                if (done := done + work) > budget:
                    break
        spent, failures = spent + done, failures + (done > budget)
        change = 1.08 + 0.5 / (1 + failures)
        size = min(max(size / change if done > budget else size * change, 10), problem.n, LARGEST)


def _solve(commons: Commons, part: Part, recipe: Recipe, rng: np.random.Generator) -> Generator[int, None, None]:
    """Offer whatever in the part is better than the incumbent was, crossed with what has been found since."""
    if not (part.possible and part.problem.n and commons.stop.affords(2 * BUILDING * part.problem.A.nnz)):
        return
    wanted, stop = commons.cost - part.problem.offset, commons.stop
    pool = Pool(part.problem, Options(), stop)
    board = Board(presolve(part.problem, pool.options, stop), pool)
    scope, offered = replace(Scope.whole(board), target=wanted - board.reduced.offset), None
    with closing(Steps(recipe.solve(scope, stop, rng))) as steps:
        work = 100_000 + 30 * part.problem.A.nnz
        while True:
            if pool.best is not offered and pool.best and pool.cost < wanted:
                offered, x = pool.best, part.whole(pool.best.x)
                work += commons.recombine(x) if commons.offer(x) else 0
            yield work
            if pool.settled or steps.finished:
                return
            work = steps.step(1)


@kernel
def _grow(rows: Sparse, columns: Sparse, x: Bits, scores: Floats, starts: Indices, size: int, seed: Seed) -> Mask:
    free, queue = np.zeros(len(x), np.bool_), np.empty(len(x), np.int32)
    count = head = read = 0
    for _ in range(4 * size):
        if count >= size or read > MOST_READ:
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
            read += rows.start[i + 1] - rows.start[i]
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
