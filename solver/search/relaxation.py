"""The linear relaxation, solved roughly and soon by a first-order method.

This is primal-dual hybrid gradient with reflection, Halpern anchoring and restarts. It needs only products with
the matrix, so it can be stopped at any moment and takes any size. Variables that rest firmly on a bound sit out a
batch of iterations, which spares most of the matrix.
"""

import math
from typing import NamedTuple

import numpy as np

from solver.guide import Guide
from solver.kernel import fast, kernel, signed
from solver.problem import Floats, Indices, Problem, Singles
from solver.search.arrays import Sparse, sparse

DENSE = 0.2  # share of non-zeros from which dense products are the faster
BATCH = 20  # iterations between looks at the residual and at the resting variables
WILD = 1e9  # times the mean cost; a remembered price so large would swamp single precision
ZERO = np.float32(0)


class Columns(NamedTuple):
    """The scaled matrix. It is in `full` when it is dense."""

    start: Indices
    indices: Indices
    value: Singles
    full: Singles


class Side(NamedTuple):
    """The iterates of the variables, or of the prices."""

    now: Singles
    stepped: Singles  # one plain step from `now`: always within its bounds
    anchor: Singles
    product: Singles  # the reduced costs when the batch began, or the activities
    lower: Singles  # of the variable, or of the price's row
    upper: Singles


class Batch(NamedTuple):
    cost: Singles
    awake: Indices
    resting: Singles  # the activity that is due to the other variables


class Relaxation:
    def __init__(self, problem: Problem, prices: Floats | None = None) -> None:
        n, m = problem.n, problem.m
        self._row_scale, self._column_scale = _equilibrate(sparse(problem.A), n)
        dense = problem.A.nnz > DENSE * n * m
        self._columns = _scale(sparse(problem.columns), self._column_scale, self._row_scale, dense)
        self._column_work = 10 + (m / 6 if dense else 1.5 * problem.A.nnz / n)
        cost = problem.c * self._column_scale
        self._cost_scale = float(np.abs(cost).mean()) or 1.0
        self._batch = Batch(
            (cost / self._cost_scale).astype(np.float32), np.zeros(n, np.int32), np.zeros(m, np.float32)
        )
        self._x = _side(np.zeros(n), np.zeros(n), 1 / self._column_scale)
        plausible = prices is not None and (np.abs(prices) / self._row_scale < WILD * self._cost_scale).all()
        y = prices / self._row_scale / self._cost_scale if prices is not None and plausible else np.zeros(m)
        self._y = _side(y, problem.lower * self._row_scale, problem.upper * self._row_scale)
        self._step = 0.95 / _spectral_norm(self._columns, n, m)
        self._weight = 4 * float(self._column_scale.mean())  # of the prices' step against the variables'
        self._since_restart = 0
        self._first = self._last = math.inf
        self.iterations = 0

    def advance(self) -> int:
        """Iterate one batch, and return the work done."""
        x, y, weight = self._x, self._y, self._weight
        awake = _wake(self._columns, self._batch, x, y)
        steps = self._step / weight, self._step * weight
        moved_x, moved_y = _iterate(self._columns, self._batch, awake, x, y, *steps, self._since_restart)
        self._since_restart += BATCH
        self.iterations += BATCH
        residual = math.sqrt(weight * moved_x + moved_y / weight)
        self._first = residual if self._since_restart == BATCH else self._first
        stalled = self._last < residual < 0.8 * self._first
        self._last = residual
        if residual < 0.2 * self._first or stalled or self._since_restart > 0.36 * self.iterations:
            far_x, far_y = (float(np.linalg.norm(side.stepped - side.anchor)) for side in (x, y))
            if far_x > 1e-4 and far_y > 1e-4:
                self._weight = min(max(math.sqrt(weight * far_y / far_x), 1e-8), 1e8)
            for side in (x, y):
                side.now[:] = side.anchor[:] = side.stepped
            self._since_restart = 0
        return int((len(x.now) + BATCH * awake) * self._column_work) + BATCH * len(y.now) + 20_000

    @property
    def x(self) -> Floats:
        return self._x.stepped * self._column_scale

    @property
    def prices(self) -> Floats:
        return self._y.stepped * self._row_scale * self._cost_scale

    def guide(self) -> tuple[Guide, float]:
        """The guide, and the iterates' error: the larger of the relative duality gap and infeasibility.

        The scores follow the relaxed value where it is fractional, and the reduced cost elsewhere.
        """
        x, y, cost = self._x.stepped, self._y.stepped, self._batch.cost
        activity, reduced = np.empty_like(y), np.empty_like(x)
        _multiply(self._columns, x, y, activity, reduced)
        reduced += cost
        broken = np.maximum(np.maximum(activity - self._y.upper, self._y.lower - activity), 0)
        binding = np.where(y > 0, self._y.upper, np.where(y < 0, self._y.lower, 0))
        primal, dual = cost @ x, np.minimum(reduced, 0) @ self._x.upper - y @ binding
        gap = (abs(primal - dual) + np.abs(y) @ broken) / (abs(primal) + abs(dual) + 0.1)
        error = max(gap, (broken / self._row_scale).mean() * self._row_scale.mean() / 10)
        return Guide(2 * self.x - 1 + leaning(reduced / self._column_scale), self.prices), float(error)


def leaning(reduced_costs: Floats) -> Floats:
    """The part of each score that is due to the variable's reduced cost."""
    return -10 * reduced_costs / (np.abs(reduced_costs).mean() or 1.0)


def _side(start: Floats, lower: Floats, upper: Floats) -> Side:
    return Side(*(array.astype(np.float32) for array in (start, start, start, 0 * start, lower, upper)))


@kernel
def _equilibrate(rows: Sparse, n: int) -> tuple[Floats, Floats]:
    """Scales that bring each row's largest entry to 1, and then the sums of rows and columns close together."""
    row_scale, column_sum = np.ones(len(rows.start) - 1), np.zeros(n)
    for i in range(len(row_scale)):
        largest, total = 1e-150, 1e-150
        for k in range(rows.start[i], rows.start[i + 1]):
            largest = max(largest, abs(rows.value[k]))
            total += abs(rows.value[k])
        inverse = 1 / largest
        for k in range(rows.start[i], rows.start[i + 1]):
            column_sum[rows.indices[k]] += abs(rows.value[k]) * inverse
        if total > 1e-149:
            row_scale[i] = 1 / np.sqrt(total * largest)
    for j in range(n):
        column_sum[j] = 1 / np.sqrt(max(column_sum[j], 0.01))
    return row_scale, column_sum


@kernel
def _scale(columns: Sparse, column_scale: Floats, row_scale: Floats, dense: bool) -> Columns:
    value = np.empty(0 if dense else len(columns.value), np.float32)
    full = np.zeros((len(column_scale) if dense else 0, len(row_scale)), np.float32)
    for j in range(len(column_scale)):
        for k in range(columns.start[j], columns.start[j + 1]):
            entry = columns.value[k] * column_scale[j] * row_scale[columns.indices[k]]
            if dense:
                full[j, columns.indices[k]] = entry
            else:
                value[k] = entry
    return Columns(columns.start, columns.indices, value, full)


def _spectral_norm(columns: Columns, n: int, m: int) -> float:
    """By power iteration, with a margin for what that underestimates. The scaling keeps it at most 1."""
    x, y = (1 + np.cos(np.arange(size, dtype=np.float32) ** 2) for size in (n, m))
    norm = 1.0
    for _ in range(16 if len(columns.full) else 0):  # on sparse matrices it is hardly ever below 1
        x, y, activity, priced = x / np.linalg.norm(x), y / np.linalg.norm(y), np.empty_like(y), np.empty_like(x)
        _multiply(columns, x, y, activity, priced)
        x, y, norm = priced + 1e-20, activity + 1e-20, float(max(np.linalg.norm(activity), np.linalg.norm(priced)))
    return min(1.1 * norm, 1.0) or 1.0


@fast
def _dot(columns: Columns, j: int, y: Singles) -> np.float32:
    total = ZERO
    if len(columns.full):
        for i in range(len(y)):
            total += columns.full[j, i] * y[i]
    else:
        for k in range(np.uint32(columns.start[j]), np.uint32(columns.start[j + 1])):
            total += columns.value[k] * y[np.uint32(columns.indices[k])]
    return total


@fast
def _add(columns: Columns, j: int, amount: np.float32, activity: Singles) -> None:
    if amount == 0:
        return
    if len(columns.full):
        for i in range(len(activity)):
            activity[i] += amount * columns.full[j, i]
    else:
        for k in range(np.uint32(columns.start[j]), np.uint32(columns.start[j + 1])):
            activity[np.uint32(columns.indices[k])] += amount * columns.value[k]


@fast
def _multiply(columns: Columns, x: Singles, y: Singles, activity: Singles, priced: Singles) -> None:
    """Both `A @ x` and `A.T @ y`, in one pass."""
    activity[:] = 0
    for j in range(len(x)):
        priced[j] = _dot(columns, j, y)
        _add(columns, j, x[j], activity)


@fast
def _wake(columns: Columns, batch: Batch, x: Side, y: Side) -> int:
    """List the variables that are moving, or whose reduced cost could change sign at the pace that it has."""
    count, drift = 0, 0.0
    batch.resting[:] = 0
    for j in range(len(x.now)):
        reduced = batch.cost[j] + _dot(columns, j, y.now)
        change, x.product[j] = abs(reduced - x.product[j]), reduced
        drift += (change - drift) / min(j + 1, 64)
        bound = ZERO if reduced > 0 else x.upper[j]
        if x.now[j] != bound or x.anchor[j] != bound or abs(reduced) < 0.7 * (change + drift):
            batch.awake[count] = j
            count += 1
        else:
            x.stepped[j] = bound
            _add(columns, j, bound, batch.resting)
    return count


@fast
def _iterate(
    columns: Columns, batch: Batch, awake: int, x: Side, y: Side, x_step: float, y_step: float, done: int
) -> tuple[float, float]:
    """Run a batch, and return the squared length of the last step of the variables and of the prices."""
    tau, sigma = np.float32(x_step), np.float32(y_step)
    moved_x = moved_y = ZERO
    for k in range(done, done + BATCH):
        pull = np.float32(1 / (k + 2))
        moved_x = moved_y = ZERO
        for i in range(len(y.now)):
            y.product[i] = batch.resting[i]
        for place in range(awake):
            j = signed(batch.awake[place])
            stepped = min(max(x.now[j] - tau * (batch.cost[j] + _dot(columns, j, y.now)), ZERO), x.upper[j])
            reflected = stepped + stepped - x.now[j]
            moved_x += (stepped - x.now[j]) * (stepped - x.now[j])
            x.stepped[j], x.now[j] = stepped, reflected + pull * (x.anchor[j] - reflected)
            _add(columns, j, reflected, y.product)
        for i in range(len(y.now)):
            free = y.now[i] + sigma * y.product[i]
            stepped = max(free - sigma * y.upper[i], ZERO) + min(free - sigma * y.lower[i], ZERO)
            reflected = stepped + stepped - y.now[i]
            moved_y += (stepped - y.now[i]) * (stepped - y.now[i])
            y.stepped[i], y.now[i] = stepped, reflected + pull * (y.anchor[i] - reflected)
    return float(moved_x), float(moved_y)
