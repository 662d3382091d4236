"""The linear relaxation, solved roughly and soon by a first-order method.

This is primal-dual hybrid gradient with reflection, Halpern anchoring and restarts. It needs only products with
the matrix, so it can be stopped at any moment and takes any size.
"""

import math
from typing import NamedTuple

import numpy as np

from solver.guide import Guide
from solver.kernel import fast, kernel
from solver.problem import Floats, Indices, Problem
from solver.search.arrays import Singles, Sparse, sparse

DENSE = 0.2  # share of non-zeros from which dense products are the faster
BATCH = 20  # iterations between looks at the residual


class Scaled(NamedTuple):
    """The scaled matrix by rows or by columns. It is in `full` when it is dense."""

    start: Indices
    index: Indices
    value: Singles
    full: Singles


class Side(NamedTuple):
    """The iterates of the variables, or of the prices."""

    now: Singles
    stepped: Singles  # one plain step from `now`: always within its bounds
    anchor: Singles
    product: Singles  # scratch
    lower: Singles  # of the variable, or of the price's row
    upper: Singles


class Relaxation:
    def __init__(self, problem: Problem, prices: Floats | None = None) -> None:
        self.problem = problem
        rows = sparse(problem.A)
        self._row_scale, self._column_scale = _equilibrate(rows, problem.n)
        dense = problem.A.nnz > DENSE * problem.n * problem.m
        self._rows = _scale(rows, self._row_scale, self._column_scale, dense)
        if dense:
            self._columns = self._rows._replace(full=np.ascontiguousarray(self._rows.full.T))
        else:
            self._columns = _scale(sparse(problem.columns), self._column_scale, self._row_scale, dense)
        self.iteration_work = (problem.n * problem.m // 6 if dense else problem.A.nnz) + 3 * (problem.n + problem.m)
        cost = problem.c * self._column_scale
        self._cost_scale = float(np.abs(cost).mean()) or 1.0
        self._cost = (cost / self._cost_scale).astype(np.float32)
        self._x = _side(np.zeros(problem.n), np.zeros(problem.n), 1 / self._column_scale)
        y = np.zeros(problem.m) if prices is None else prices / self._row_scale / self._cost_scale
        self._y = _side(y, problem.lower * self._row_scale, problem.upper * self._row_scale)
        self._step = 0.95 / _spectral_norm(self._rows, self._columns, self._x.product, self._y.product)
        self._weight = 4 * float(self._column_scale.mean())  # of the prices' step against the variables'
        self._since_restart = 0
        self._first = self._last = math.inf
        self.iterations = 0

    def advance(self) -> int:
        """Iterate one batch, and return the work done."""
        x, y, weight = self._x, self._y, self._weight
        steps = self._step / weight, self._step * weight
        moved_x, moved_y = _iterate(self._rows, self._columns, self._cost, x, y, *steps, self._since_restart)
        self._since_restart += BATCH
        self.iterations += BATCH
        residual = math.sqrt(weight * moved_x + moved_y / weight)
        self._first = residual if self._since_restart == BATCH else self._first
        stalled = self._last < residual < 0.8 * self._first
        self._last = residual
        if residual < 0.2 * self._first or stalled or self._since_restart > 0.36 * self.iterations:
            far_x, far_y = (float(np.linalg.norm(side.stepped - side.anchor)) for side in (x, y))
            if far_x > 1e-4 and far_y > 1e-4:
                self._weight = math.sqrt(weight * far_y / far_x)
            for side in (x, y):
                side.now[:] = side.anchor[:] = side.stepped
            self._since_restart = 0
        return BATCH * self.iteration_work

    @property
    def x(self) -> Floats:
        return self._x.stepped * self._column_scale

    @property
    def prices(self) -> Floats:
        return self._y.stepped * self._row_scale * self._cost_scale

    @property
    def error(self) -> float:
        """How far the iterates are from optimal: the larger of the relative duality gap and infeasibility."""
        x, y = self._x.stepped, self._y.stepped
        activity = self._y.product
        _multiply(self._rows, x, activity)
        broken = np.maximum(np.maximum(activity - self._y.upper, self._y.lower - activity), 0)
        binding = np.where(y > 0, self._y.upper, np.where(y < 0, self._y.lower, 0))
        primal, dual = self._cost @ x, np.minimum(self._reduced(), 0) @ self._x.upper - y @ binding
        gap = (abs(primal - dual) + np.abs(y) @ broken) / (abs(primal) + abs(dual) + 0.1)
        return float(max(gap, (broken / self._row_scale).mean() * self._row_scale.mean() / 10))

    def guide(self) -> Guide:
        """Scores that follow the relaxed value where it is fractional, and the reduced cost elsewhere."""
        reduced = self._reduced() / self._column_scale
        x = self.x
        typical = float(np.abs(reduced).mean()) or 1.0
        return Guide(2 * x - 1 - 10 * reduced / typical, self.prices)

    def _reduced(self) -> Singles:
        _multiply(self._columns, self._y.stepped, self._x.product)
        return self._cost + self._x.product


def _side(start: Floats, lower: Floats, upper: Floats) -> Side:
    return Side(*(array.astype(np.float32) for array in (start, start, start, start, lower, upper)))


@kernel
def _equilibrate(rows: Sparse, n: int) -> tuple[Floats, Floats]:
    """Scales that bring each row's largest entry to 1, and then the sums of rows and columns close together."""
    row_scale, column_sum = np.ones(len(rows.start) - 1), np.zeros(n)
    for i in range(len(row_scale)):
        largest, total = 1e-300, 1e-300
        for k in range(rows.start[i], rows.start[i + 1]):
            largest = max(largest, abs(rows.value[k]))
            total += abs(rows.value[k])
        for k in range(rows.start[i], rows.start[i + 1]):
            column_sum[rows.index[k]] += abs(rows.value[k]) / largest
        if total > 1e-299:
            row_scale[i] = 1 / (np.sqrt(total) * np.sqrt(largest))
    for j in range(n):
        column_sum[j] = 1 / np.sqrt(max(column_sum[j], 0.01))
    return row_scale, column_sum


@kernel
def _scale(matrix: Sparse, outer: Floats, inner: Floats, dense: bool) -> Scaled:
    value = np.empty(0 if dense else len(matrix.value), np.float32)
    full = np.zeros((len(outer) if dense else 0, len(inner)), np.float32)
    for i in range(len(outer)):
        for k in range(matrix.start[i], matrix.start[i + 1]):
            entry = matrix.value[k] * outer[i] * inner[matrix.index[k]]
            if dense:
                full[i, matrix.index[k]] = entry
            else:
                value[k] = entry
    return Scaled(matrix.start, matrix.index, value, full)


@fast
def _multiply(matrix: Scaled, vector: Singles, out: Singles) -> None:
    for i in range(len(out)):
        total = np.float32(0)
        if len(matrix.full):
            for j in range(len(vector)):
                total += matrix.full[i, j] * vector[j]
        else:
            for k in range(np.uint32(matrix.start[i]), np.uint32(matrix.start[i + 1])):
                total += matrix.value[k] * vector[np.uint32(matrix.index[k])]
        out[i] = total


def _spectral_norm(rows: Scaled, columns: Scaled, x: Singles, y: Singles) -> float:
    """By power iteration, with a margin for what that underestimates. The scaling keeps it at most 1."""
    x[:] = 1 + np.cos(np.arange(len(x)) ** 2)
    square = 1.0
    for _ in range(12):
        x /= np.linalg.norm(x) or 1
        _multiply(rows, x, y)
        _multiply(columns, y, x)
        square = float(np.linalg.norm(x))
    return min(1.1 * math.sqrt(square), 1.0) or 1.0


@fast
def _iterate(
    rows: Scaled, columns: Scaled, cost: Singles, x: Side, y: Side, x_step: float, y_step: float, done: int
) -> tuple[float, float]:
    """Run a batch, and return the squared length of the last step of the variables and of the prices."""
    tau, sigma, zero = np.float32(x_step), np.float32(y_step), np.float32(0)
    moved_x = moved_y = zero
    for k in range(done, done + BATCH):
        pull = np.float32(1 / (k + 2))
        moved_x = moved_y = zero
        _multiply(columns, y.now, x.product)
        for j in range(len(cost)):
            stepped = min(max(x.now[j] - tau * (cost[j] + x.product[j]), zero), x.upper[j])
            reflected = stepped + stepped - x.now[j]
            moved_x += (stepped - x.now[j]) * (stepped - x.now[j])
            x.stepped[j], x.product[j], x.now[j] = stepped, reflected, reflected + pull * (x.anchor[j] - reflected)
        _multiply(rows, x.product, y.product)
        for i in range(len(y.now)):
            free = y.now[i] + sigma * y.product[i]
            stepped = max(free - sigma * y.upper[i], zero) + min(free - sigma * y.lower[i], zero)
            reflected = stepped + stepped - y.now[i]
            moved_y += (stepped - y.now[i]) * (stepped - y.now[i])
            y.stepped[i], y.now[i] = stepped, reflected + pull * (y.anchor[i] - reflected)
    return float(moved_x), float(moved_y)
