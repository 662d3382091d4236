"""Kinds of row, recognised from the numbers alone."""

from typing import NamedTuple

import numpy as np

from solver.kernel import kernel
from solver.problem import Floats, Mask, Problem
from solver.search.arrays import Sparse, sparse

DENSE = 0.15  # the share of non-zeros from which rows are treated as full
NEARLY_ALL = 0.95
LAX = 0.2  # the most of its range that a row cuts off, if it forbids only the near copies of one point
MUCH_THE_SAME = 0.03  # the share of the non-zeros by which presolve under other costs may leave more or fewer


class Shape(NamedTuple):
    nonzeros: int
    density: float
    pairs: float  # of variables that share an at-most-one row
    dense: bool  # and with more than one value, so that it is no set system
    one_signed: bool
    cliques_only: bool  # nearly all rows say "at most one" or "exactly one"
    choices: bool  # some say "exactly one"
    covers_only: bool  # nearly all rows need a sum of positive terms to reach a bound, or the mirror image of that
    assignment: bool  # nearly every variable is in exactly one "exactly one" row, and in a few rows of other kinds


def shape_of(problem: Problem, earlier: Shape | None = None) -> Shape:
    """`earlier` is of the same constraints, presolved under other costs."""
    A = problem.A
    if earlier and abs(earlier.nonzeros - A.nnz) <= MUCH_THE_SAME * A.nnz:
        return earlier
    least, most = (float(A.data.min()), float(A.data.max())) if A.nnz else (0.0, 0.0)
    density = A.nnz / max(problem.n * problem.m, 1)
    clique, needed = clique_rows(problem)
    lengths = np.diff(A.indptr)
    covering = ~np.isfinite(problem.upper if least >= 0 else problem.lower) & (least * most >= 0)
    lax = _lax_rows(sparse(A), problem.lower, problem.upper) & ~clique
    lengths = np.where(lax & (10 * lax.sum() <= problem.m), 0, lengths)  # a few such rows give a problem no shape
    entries = lengths.sum()
    chosen = np.bincount(A[needed].indices, minlength=problem.n) if needed.any() else np.zeros(problem.n)
    assigned = (chosen == 1).mean() >= NEARLY_ALL
    return Shape(
        int(A.nnz),
        density,
        pairs=float(np.square(lengths[clique], dtype=np.float64).sum()),
        dense=density > DENSE and least != most,
        one_signed=least * most >= 0,
        cliques_only=bool(lengths[clique].sum() >= NEARLY_ALL * entries),
        choices=bool(needed.any()),
        covers_only=bool(lengths[covering].sum() >= NEARLY_ALL * entries),
        assignment=bool(assigned and entries < 6 * problem.n and np.array_equal(clique, needed)),
    )


def clique_rows(problem: Problem) -> tuple[Mask, Mask]:
    """The rows that say "at most one of these" and no more, or "exactly one"; and those that say the latter."""
    return _clique_rows(sparse(problem.A), problem.lower, problem.upper)


@kernel
def _lax_rows(rows: Sparse, lower: Floats, upper: Floats) -> Mask:
    lax = np.zeros(len(lower), np.bool_)
    for i in range(len(lower)):
        least = most = 0.0
        for k in range(np.uint32(rows.start[i]), np.uint32(rows.start[i + 1])):
            least, most = least + min(rows.value[k], 0.0), most + max(rows.value[k], 0.0)
        lax[i] = max(most - upper[i], 0.0) + max(lower[i] - least, 0.0) < LAX * (most - least)
    return lax


@kernel
def _clique_rows(rows: Sparse, lower: Floats, upper: Floats) -> tuple[Mask, Mask]:
    clique, needed = np.zeros(len(lower), np.bool_), np.zeros(len(lower), np.bool_)
    for i in range(len(lower)):
        if rows.start[i + 1] - rows.start[i] < 2:
            continue
        sign = 1.0 if rows.value[rows.start[i]] > 0 else -1.0
        low, high = (lower[i], upper[i]) if sign > 0 else (-upper[i], -lower[i])
        least, second, most = np.inf, np.inf, 0.0
        for k in range(rows.start[i], rows.start[i + 1]):
            a = sign * rows.value[k]
            least, second, most = min(least, a), min(second, max(least, a)), max(most, a)
        clique[i] = least > 0 and low <= least and most <= high < least + second
        needed[i] = clique[i] and low > 0
    return clique, needed
