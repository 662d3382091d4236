import numpy as np
import pytest

from solver.search.arrays import linear
from solver.search.scores import COST, flip, scored


@pytest.mark.parametrize("squared", [False, True])
def test_scores_kept_flip_by_flip_equal_recomputed_ones(problem, squared):
    rng = np.random.default_rng(0)
    model, margin, weight = linear(problem), rng.normal(size=problem.m), rng.uniform(1, 2, problem.m)
    point = scored(problem, model, np.zeros(problem.n, np.int8), margin, weight, squared)
    for j in rng.integers(problem.n, size=50).tolist():
        flip(model, point, j)

    def distances(x, margin):
        activity = problem.A @ x + margin
        return np.maximum(np.maximum(activity - model.upper, model.lower - activity), 0)

    def penalty(x):
        return weight @ distances(x, margin) ** (1 + squared)

    neighbours = point.x ^ np.eye(problem.n, dtype=np.int8)
    assert point.score == pytest.approx([penalty(point.x) - penalty(y) for y in neighbours], abs=1e-9)
    assert set(point.broken.items[: point.broken.size[0]]) == set(np.flatnonzero(distances(point.x, 0)))
    assert point.sums[COST] == problem.cost(point.x)
