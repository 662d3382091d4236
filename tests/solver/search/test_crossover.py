import numpy as np

from solver.problem import Problem
from solver.search.crossover import crossover
from tests.oracles import feasible_points, holds


def test_the_child_takes_the_cheaper_side_of_each_independent_part():
    problem = Problem.build([1, 2, 4, 3], [[1, 1, 0, 0], [0, 0, 1, 1]], 1, 1)
    x, y = np.array([[1, 0, 1, 0], [0, 1, 0, 1]], np.int8)
    assert crossover(problem, x, y).tolist() == [1, 0, 0, 1]


def test_the_child_is_feasible_and_no_worse_than_either_parent(problem):
    points = feasible_points(problem)
    for x, y in zip(points, reversed(points), strict=True):
        child = crossover(problem, x, y)
        assert holds(problem, child)
        assert problem.cost(child) <= min(problem.cost(x), problem.cost(y))
