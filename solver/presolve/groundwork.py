"""The first stage of presolve. It keeps every feasible point, and so serves any costs."""

from typing import NamedTuple

import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray

from solver.presolve.integers import FREE, Matrix, Records, free_variables, integer_rows
from solver.presolve.overlaps import drop_implied_rows, merge_parallel_rows
from solver.presolve.rows import INFEASIBLE, simplify_rows
from solver.problem import Bits, Problem
from solver.stop import Stop

KEPT_BYTES = 2**27  # enough for about five million non-zeros


class Groundwork(NamedTuple):
    rows: Matrix
    variables: Records
    pinned: NDArray[np.bool_]  # the variables in a row that the integers only approximate
    changes: int  # or INFEASIBLE

    @classmethod
    def of(cls, problem: Problem, stop: Stop, values: Bits | int = FREE) -> "Groundwork":
        """Only the points count that agree with `values`, where those are not FREE."""
        rows, variables, pinned = integer_rows(problem), free_variables(problem.n), np.zeros(problem.n, np.bool_)
        variables["value"] = values
        if rows.lines["loose"].any():
            pinned[problem.A.indices[rows.lines["loose"].repeat(np.diff(problem.A.indptr))]] = True
        changes = simplify_rows(rows, variables, False)
        if changes != INFEASIBLE and not stop():
            changes += merge_parallel_rows(rows) + drop_implied_rows(rows, variables)
        return cls(rows, variables, pinned, changes)

    def copy(self) -> "Groundwork":
        """Records are copied as bytes, which is many times faster than field by field."""
        lines, variables = (a.view(np.uint8).copy().view(a.dtype) for a in (self.rows.lines, self.variables))
        return self._replace(rows=Matrix(lines, self.rows.indices.copy(), self.rows.value.copy()), variables=variables)


class Groundworks:
    """Those of the constraints that recurred last. The constraints are compared whole, so no proof rests on the key."""

    def __init__(self) -> None:
        self._kept: LRUCache[str, tuple[list[NDArray[np.generic]], Groundwork]] = LRUCache(KEPT_BYTES, _size)

    def of(self, key: str, problem: Problem, stop: Stop) -> Groundwork:
        A = problem.A
        constraints = [
            np.array([problem.n, problem.tolerance]),
            A.indptr,
            A.indices,
            A.data,
            problem.lower,
            problem.upper,
        ]
        kept = self._kept.get(key)
        if kept is None or not all(map(np.array_equal, kept[0], constraints)):
            kept = constraints, Groundwork.of(problem, stop)
            if _size(kept) > KEPT_BYTES or stop():
                return kept[1]
            self._kept[key] = kept
        return kept[1].copy()


def _size(kept: tuple[list[NDArray[np.generic]], Groundwork]) -> int:
    constraints, groundwork = kept
    return sum(array.nbytes for array in (*constraints, *groundwork.rows, groundwork.variables)) + 2000
