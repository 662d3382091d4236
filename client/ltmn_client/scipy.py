"""`milp`, in place of `scipy.optimize.milp`. SciPy is imported only when it is called."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ltmn_client.bodies import entries_of
from ltmn_client.errors import UnsupportedModel
from ltmn_client.model import Model
from ltmn_client.solving import solve

STATUSES = {
    "solved": (0, "Optimization terminated successfully."),
    "stopped": (1, "Time limit reached."),
    "infeasible": (2, "The problem is infeasible."),
}


def milp(
    c: ArrayLike,
    *,
    integrality: ArrayLike | None = None,
    bounds: Any = None,
    constraints: Any = None,
    options: Mapping[str, Any] | None = None,
) -> Any:
    """Minimise `c @ x`, with the arguments and the `OptimizeResult` of `scipy.optimize.milp`.

    Each variable must be an integer in [0, 1], or fixed. `options` has SciPy's `time_limit`, `mip_rel_gap` and `disp`,
    and our `url`, `key`, `namespace`, `memory`, `model`, `seed` and `tolerance`.
    """
    from scipy.optimize import OptimizeResult

    rest = dict(options or {})
    time_limit, gap, verbose = rest.pop("time_limit", None), rest.pop("mip_rel_gap", None), rest.pop("disp", False)
    outcome = solve(_model(c, integrality, bounds, constraints), time_limit, gap, verbose, rest)
    status, message = STATUSES[outcome.status]
    return OptimizeResult(
        status=status,
        message=message,
        success=status == 0,
        x=outcome.x,
        fun=outcome.objective,
        mip_node_count=None,
        mip_dual_bound=outcome.bound,
        mip_gap=outcome.gap,
    )


def _model(c: ArrayLike, integrality: ArrayLike | None, bounds: Any, constraints: Any) -> Model:
    from scipy.optimize import Bounds

    costs = np.atleast_1d(c).astype(float)
    n = costs.size
    if costs.ndim != 1 or not n or not np.isfinite(costs).all():
        raise ValueError("c: must be a vector of finite numbers, with at least one")
    kinds = _for_each(n, 0 if integrality is None else integrality, "integrality")
    if (other := np.flatnonzero((kinds != 0) & (kinds != 1))).size:
        raise UnsupportedModel(f"variable x[{other[0]}] has integrality {kinds[other[0]]:g}, but ltmn takes 0 and 1")
    box = bounds if isinstance(bounds, Bounds) else Bounds(*((0, np.inf) if bounds is None else bounds))
    rows, cols, values, row_lower, row_upper = _stacked(_blocks(constraints or [(np.empty((0, n)),)]), n)
    return Model(
        c=costs,
        rows=rows,
        cols=cols,
        values=values,
        row_lower=row_lower,
        row_upper=row_upper,
        lower=_for_each(n, box.lb, "bounds.lb"),
        upper=_for_each(n, box.ub, "bounds.ub"),
        integer=kinds == 1,
    )


def _stacked(blocks: list[Any], n: int) -> list[Any]:
    """The entries of all blocks, and their rows' two bounds. SciPy's `vstack` takes longer than a small solve."""
    parts, first = [], 0
    for block in blocks:
        m, width = block.A.shape
        if width != n:
            raise ValueError(f"constraints: each A must have {n} columns, as c has {n} entries")
        rows, cols, values = entries_of(block.A)
        bounds = _for_each(m, block.lb, "constraints.lb"), _for_each(m, block.ub, "constraints.ub")
        parts.append((first + rows, cols, values.astype(float), *bounds))
        first += m
    return [np.concatenate(part) for part in zip(*parts, strict=True)]


def _for_each(n: int, numbers: ArrayLike, name: str) -> NDArray[np.float64]:
    if np.shape(numbers) not in ((), (1,), (n,)):
        raise ValueError(f"{name}: must have one entry or {n}, not the shape {np.shape(numbers)}")
    return np.full(n, numbers, float)


def _blocks(constraints: Any) -> list[Any]:
    """SciPy takes a `LinearConstraint`, a tuple `(A, lb, ub)`, or a sequence of either."""
    from scipy.optimize import LinearConstraint

    if isinstance(constraints, LinearConstraint):
        return [constraints]
    if len(constraints) == 3:
        with suppress(TypeError, ValueError):  # then they are three constraints
            return [LinearConstraint(*constraints)]
    return [block if isinstance(block, LinearConstraint) else LinearConstraint(*block) for block in constraints]
