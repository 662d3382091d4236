"""The one form that every 0-1 linear program takes."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csc_array, csr_array

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Indices = NDArray[np.int32]
Longs = NDArray[np.int64]
Mask = NDArray[np.bool_]
Bits = NDArray[np.int8]
Sense = Literal["max", "min"]

MAX_MAGNITUDE = 1e15  # below 2**53, so that every integer that is accepted is exact as a float


def overlaid(x: Bits, places: Indices, values: Bits) -> Bits:
    """A copy of `x` with other values in some places."""
    x = x.copy()
    x[places] = values
    return x


class BadInput(ValueError):
    """A problem or an option that cannot be accepted. The message is for the user, and names the cause."""


@dataclass(frozen=True)
class Limits:
    """The largest input that a reader accepts."""

    variables: int = 1_000_000
    rows: int = 1_000_000
    nonzeros: int = 10_000_000
    body_bytes: int = 256 * 2**20  # after inflating


@dataclass(frozen=True, eq=False)
class Problem:
    """Optimise `c @ x + offset` over 0-1 vectors with `lower <= A @ x <= upper`.

    `A` has float64 values, sorted int32 indices, and no repeated or zero entries. A missing bound is infinite.
    No array is ever written to. `solver.check` says what it takes for a row to hold.
    """

    c: Floats
    A: csr_array
    lower: Floats
    upper: Floats
    sense: Sense = "min"
    offset: float = 0.0
    names: Sequence[str] | None = None
    tolerance: float = 0.0
    constants: Mapping[str, float] = field(default_factory=dict)  # a file's other variables, which it fixes

    @classmethod
    def build(
        cls, c: ArrayLike, A: Any, lower: ArrayLike = -np.inf, upper: ArrayLike = np.inf, **fields: Any
    ) -> "Problem":
        """Make a problem from trusted numbers: any dense or sparse matrix, and one bound for all rows or for each."""
        matrix = csr_array(A, dtype=np.float64, copy=True)
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
        matrix.indices = matrix.indices.astype(np.int32, copy=False)
        matrix.indptr = matrix.indptr.astype(np.int32, copy=False)
        low, high = (np.full(matrix.shape[0], bound, dtype=np.float64) for bound in (lower, upper))
        return cls(np.array(c, dtype=np.float64), matrix, low, high, **fields)

    @property
    def n(self) -> int:
        return len(self.c)

    @property
    def m(self) -> int:
        return len(self.lower)

    @cached_property
    def columns(self) -> csc_array:
        return self.A.tocsc()

    @cached_property
    def costs(self) -> Floats:
        """`c` with the sign that makes lower better. Inside the solver every cost and bound is in these terms."""
        return -self.c if self.sense == "max" else self.c

    def with_rows(self, rows: Mask | Indices) -> "Problem":
        return replace(self, A=self.A[rows], lower=self.lower[rows], upper=self.upper[rows])

    def cost(self, x: Bits) -> float:
        """`costs @ x`, rounded once."""
        return math.fsum(self.costs[x != 0].tolist())

    def objective(self, x: Bits) -> float:
        """`c @ x + offset`, rounded once: the value that the user sees."""
        return math.fsum([*self.c[x != 0].tolist(), self.offset])

    def objective_of(self, cost: float) -> float:
        """A cost, or a bound on costs, in the user's terms."""
        return self.offset - cost if self.sense == "max" else self.offset + cost
