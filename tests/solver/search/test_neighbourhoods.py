from itertools import islice

import numpy as np
import pytest

from solver.search.neighbourhoods import CHOICES, neighbourhoods
from tests.oracles import feasible_points, optimum_by_brute_force


@pytest.mark.parametrize("name", CHOICES)
def test_neighbourhoods_lead_from_the_worst_point_to_the_best(name, problem, commons_of):
    commons = commons_of(problem)
    commons.offer(max(feasible_points(problem), key=problem.cost))
    list(islice(neighbourhoods(commons, CHOICES[name], np.random.default_rng(0)), 30))
    assert commons.cost == optimum_by_brute_force(problem)
