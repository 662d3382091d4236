"""SciPy's `milp` is the oracle."""

from collections import Counter

import numpy as np
import pytest
from scipy import optimize, sparse
from scipy.optimize import Bounds, LinearConstraint

from ltmn_client import LtmnError, UnsupportedModel, milp

A, BINARY = np.array([[2, 3, 1], [1, 1, 1]]), {"integrality": 1, "bounds": Bounds(0, 1)}


def drawn(seed):
    """Rows of every kind around a hidden point, in tenths for odd seeds. Some variables are fixed, at any value."""
    rng = np.random.default_rng(seed)
    n, m, unit = rng.integers(1, 25), rng.integers(1, 7), 0.1 if seed % 2 else 1
    fixed, values = rng.random(n) < 0.15, rng.integers(-4, 5, n) / 2
    matrix = rng.integers(-9, 10, (m, n)) * (rng.random((m, n)) < 0.6)
    centre = matrix @ np.where(fixed, values, rng.integers(0, 2, n)) + rng.integers(-12, 13, m) * (seed % 3 == 0)
    lower, upper = centre - rng.choice([0, 1, 4, np.inf], m), centre + rng.choice([0, 1, 4, np.inf], m)
    form = sparse.csr_array if seed % 4 < 2 else np.array
    return {
        "c": rng.integers(-50, 51, n) * unit,
        "integrality": ~fixed | (rng.random(n) < 0.3) & (values % 1 == 0),
        "bounds": Bounds(np.where(fixed, values, 0), np.where(fixed, values, rng.choice([1, 1, 1.5], n))),
        "constraints": LinearConstraint(form(matrix * unit), lower * unit, upper * unit),
    }


def test_200_problems_get_the_answers_of_scipy(namespace):
    """SciPy is told 1 for an integer's upper bound of 1.5, with which it calls two feasible problems infeasible."""
    statuses = Counter()
    for seed in range(200):
        problem = drawn(seed)
        ours = milp(**problem, options={"namespace": namespace})
        lb, ub = problem["bounds"].lb, problem["bounds"].ub
        theirs = optimize.milp(**problem | {"bounds": (lb, np.where(ub > lb, 1, ub))}, options={"mip_rel_gap": 0})
        assert (ours.status, ours.success, set(ours)) == (theirs.status, theirs.success, set(theirs)), seed
        assert ours.fun == pytest.approx(theirs.fun, abs=1e-5), seed
        statuses[ours.status] += 1
        if ours.success:
            assert ours.fun == ours.mip_dual_bound == pytest.approx(problem["c"] @ ours.x)
            assert min(np.min(problem[part].residual(ours.x)) for part in ("bounds", "constraints")) > -1e-9
        else:
            assert ours.x is None
    assert statuses[0] > 100
    assert statuses[2] > 20


@pytest.mark.parametrize(
    "constraints",
    [
        None,
        [],
        (A, [1, 1], [3, 1]),
        [(A, -np.inf, 3)],
        [LinearConstraint(A[0], ub=4), (sparse.coo_matrix(A), 0, 5), LinearConstraint(A[1], 1, 1)],
        [(A[0], 0, 3), (A[1], 0, 3), (A[1], 2, 2)],
        LinearConstraint(A, [-1e30, 2], [3, 1e20]),
        LinearConstraint(sparse.csr_array(A > 1), ub=1),
        LinearConstraint(A, 3, 2),
        LinearConstraint(sparse.coo_array(([2, 2, 3, 1], ([0, 0, 0, 0], [0, 0, 1, 2]))), ub=4),
    ],
)
def test_constraints_take_every_form_that_scipy_takes(constraints):
    arguments = {"integrality": [1, 1, 1], "bounds": (0, 1), "constraints": constraints}
    ours, theirs = milp([-5, -4, -3], **arguments), optimize.milp([-5, -4, -3], **arguments)
    assert (ours.status, ours.fun) == (theirs.status, theirs.fun)


@pytest.mark.parametrize(
    ("arguments", "error", "cause"),
    [
        ({"integrality": [1, 0, 0]}, UnsupportedModel, r"x\[1\] is continuous in \[0, 1\].*1 more"),
        ({"bounds": None}, UnsupportedModel, r"x\[0\] is an integer in \[0, inf\]"),
        ({"integrality": [1, 1, 2]}, UnsupportedModel, r"x\[2\] has integrality 2"),
        ({"integrality": [1, 1]}, ValueError, "integrality: must have one entry or 3"),
        ({"constraints": LinearConstraint([1, 1])}, ValueError, "must have 3 columns"),
        ({"constraints": (A, np.inf, np.inf)}, LtmnError, r"b\[0\]"),
        ({"c": [1, np.nan, 1]}, ValueError, "c: must be"),
    ],
)
def test_bad_arguments_are_named(arguments, error, cause):
    with pytest.raises(error, match=cause):
        milp(**{"c": [5, 4, 3]} | BINARY | arguments)
