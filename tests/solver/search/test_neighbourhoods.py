from contextlib import closing
from itertools import islice

import numpy as np
import pytest

from solver.search.neighbourhoods import WITH_HIGHS, WITH_TREE, neighbourhoods
from tests.oracles import feasible_points, optimum_by_brute_force


@pytest.mark.parametrize("name", [*WITH_TREE, *WITH_HIGHS])
def test_neighbourhoods_lead_from_the_worst_point_to_the_best(name, problem, commons_of):
    commons = commons_of(problem)
    commons.offer(max(feasible_points(problem), key=problem.cost))
    optimum = optimum_by_brute_force(problem)
    with closing(neighbourhoods(commons, (WITH_TREE | WITH_HIGHS)[name], np.random.default_rng(0))) as steps:
        assert any(commons.cost == optimum for _ in islice(steps, 5000))
