"""Problems as the graph core sees them: maximised, with `<=` rows, and free of the user's scales."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

from model.graph.products import multiply, products_of
from solver.problem import Floats, Indices, Problem, Singles

ROW_FACTS, VARIABLE_FACTS = 4, 2
LARGEST = 1e4  # of a scaled cost; bounds are cut at its square


@dataclass(frozen=True, eq=False)
class Scaled:
    """Maximise `c @ x` with `A @ x <= b`. Each bound of a row is a row here, and its largest entry has size 1."""

    c: Singles
    A: csr_array
    b: Singles
    origins: Indices  # for each row here, the problem's
    units: Floats  # for each row here, the problem's price for a price of 1
    row_facts: Singles  # (ROW_FACTS, rows); the first is the mean square of the row's entries

    @classmethod
    def of(cls, problem: Problem) -> "Scaled":
        filled = np.diff(problem.A.indptr) > 0
        above, below = (np.flatnonzero(filled & np.isfinite(bound)) for bound in (problem.upper, problem.lower))
        origins = np.r_[above, below].astype(np.int32)
        A = problem.A if np.array_equal(origins, np.arange(problem.m)) else problem.A[origins]
        starts, lengths = A.indptr[:-1], np.diff(A.indptr)
        scales = np.maximum(np.maximum.reduceat(np.abs(A.data), starts), 1e-100)
        scales[len(above) :] *= -1
        values = (A.data / np.repeat(scales, lengths)).astype(np.float32)
        b = np.clip(np.r_[problem.upper[above], problem.lower[below]] / scales, -(LARGEST**2), LARGEST**2)

        sizes = np.abs(problem.c[problem.c != 0])
        typical = max(np.exp(np.log(sizes).mean()), 1e-100) if len(sizes) else 1.0
        c = np.clip(-problem.costs / typical, -LARGEST, LARGEST)

        mean, square = (np.add.reduceat(v, starts) / lengths for v in (values, values * values))
        equality = problem.lower[origins] == problem.upper[origins]
        facts = np.array([square, mean, equality, np.log(np.minimum(lengths, 64)) / 4], np.float32)
        matrix = csr_array((values, A.indices, A.indptr), shape=A.shape)
        return cls(c.astype(np.float32), matrix, b.astype(np.float32), origins, typical / scales, facts)


class Graph:
    """One problem, or several side by side, as tensors with a column for each row or variable."""

    def __init__(self, parts: list[Scaled]) -> None:
        self.c, self.b, self.row_facts = (
            torch.from_numpy(np.concatenate([getattr(part, name) for part in parts], axis=-1))
            for name in ("c", "b", "row_facts")
        )
        self.sizes = [len(part.c) for part in parts]
        self.variable_owners = _one_hot(self.sizes)  # (problems, variables)
        self.row_owners = _one_hot([len(part.b) for part in parts])  # (problems, rows)
        self._forward, self._backward = products_of(_side_by_side([part.A for part in parts]))
        signed, _, squared, _ = self.to_variables(*torch.ones(4, len(self.b)))
        self.variable_facts = torch.stack([signed / (squared + 1), squared / (squared + 4)])

    def to_rows(self, *vectors: Tensor) -> Tensor:
        """`A @ v` for the first two of four vectors, and `(A * A) @ v` for the others."""
        return multiply(torch.stack(vectors), self._forward, self._backward)

    def to_variables(self, *vectors: Tensor) -> Tensor:
        """The same with the transpose."""
        return multiply(torch.stack(vectors), self._backward, self._forward)


def _one_hot(sizes: list[int]) -> Tensor:
    return torch.from_numpy(np.repeat(np.eye(len(sizes), dtype=np.float32), sizes, axis=1))


def _side_by_side(blocks: list[csr_array]) -> csr_array:
    """`scipy.sparse.block_diag`, without its slow way round through coordinates."""
    if len(blocks) == 1:
        return blocks[0]
    lefts = np.cumsum([0, *(block.shape[1] for block in blocks)])
    indices = np.concatenate([block.indices + left for block, left in zip(blocks, lefts, strict=False)])
    starts = np.concatenate([[0], *(np.diff(block.indptr) for block in blocks)]).cumsum()
    values = np.concatenate([block.data for block in blocks])
    return csr_array((values, indices, starts), shape=(len(starts) - 1, lefts[-1]))
