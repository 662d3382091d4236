"""Ways to write the constraint matrices of the families."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array, vstack

from solver.problem import Problem, Sense

Table = NDArray[np.int64]


def rows_of(members: Table, n: int, values: ArrayLike = 1.0) -> csr_array:
    """A row for each line of `members`, with `values` at the variables that the line lists."""
    rows = np.repeat(np.arange(len(members)), members.shape[1])
    entries = np.broadcast_to(np.asarray(values, np.float64), members.shape).ravel()
    return csr_array((entries, (rows, members.ravel())), shape=(len(members), n))


def random_sets(rng: np.random.Generator, sizes: Table, items: int) -> csr_array:
    """A 0-1 row for each size, with that many of `items` columns."""
    members = np.concatenate([rng.choice(items, min(size, items), replace=False) for size in sizes])
    starts = np.concatenate([[0], np.minimum(sizes, items).cumsum()])
    return csr_array((np.ones(len(members)), members, starts), shape=(len(sizes), items))


def random_edges(rng: np.random.Generator, nodes: int, degree: float) -> Table:
    """Distinct pairs of nodes, the lower first."""
    pairs = nodes * (nodes - 1) // 2
    chosen = rng.choice(pairs, min(round(nodes * degree / 2), pairs), replace=False)
    high = ((1 + np.sqrt(1 + 8 * chosen)) // 2).astype(np.int64)
    return np.column_stack([chosen - high * (high - 1) // 2, high])


def grid(lines: int, width: int) -> Table:
    """The indices of a block of variables `x[line, place]`."""
    return np.arange(lines * width).reshape(lines, width)


def stacked(c: ArrayLike, *blocks: tuple[csr_array, ArrayLike, ArrayLike], sense: Sense = "min") -> Problem:
    """A problem from blocks of rows, each with its lower and upper bounds."""
    lower = np.concatenate([np.full(rows.shape[0], low) for rows, low, _ in blocks])
    upper = np.concatenate([np.full(rows.shape[0], high) for rows, _, high in blocks])
    return Problem.build(np.ravel(c), vstack([rows for rows, _, _ in blocks]), lower, upper, sense=sense)
