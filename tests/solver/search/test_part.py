from itertools import product

import numpy as np

from solver.search.part import restrict
from tests.oracles import feasible_points, holds


def test_a_part_has_the_points_and_costs_of_the_whole_that_agree_with_what_is_held(problem):
    rng = np.random.default_rng(0)
    for held in [feasible_points(problem)[0], *rng.integers(0, 2, (3, problem.n), dtype=np.int8)]:
        part = restrict(problem, held, np.arange(problem.n) % 2 == 0)
        for y in map(np.array, product((0, 1), repeat=part.problem.n)):
            assert (part.possible and holds(part.problem, y)) == holds(problem, part.whole(y))
            assert part.problem.objective(y) == problem.cost(part.whole(y))
