import numpy as np

from solver.search.rivals import KEPT, Rivals


def swapped(first, count):
    """200 ones of 400, of which `count` from `first` on have moved."""
    x = np.repeat(np.int8([1, 0]), 200)
    x[first : first + count], x[200 + first : 200 + first + count] = 0, 1
    return x


def kept(points):
    rivals = Rivals()
    for cost, x in enumerate(points):
        rivals.add(x, cost)
    return [next(k for k, y in enumerate(points) if y is x) for x in rivals.beside(points[0])]


def test_far_points_come_before_cheaper_near_ones_and_near_copies_are_left_out():
    best, copy, near, far = swapped(0, 0), swapped(0, 1), swapped(10, 3), swapped(20, 10)
    assert kept([best, copy, near, far]) == [3, 2]


def test_many_near_points_crowd_out_no_far_one():
    near = [swapped(2 * k, 2) for k in range(20)]
    assert kept([swapped(0, 0), *near, swapped(100, 20)]) == [21, *range(1, KEPT)]


def test_a_cheaper_point_displaces_those_near_it():
    rivals, best, first, second = Rivals(), swapped(0, 0), swapped(0, 20), swapped(0, 21)
    for x, cost in (best, 0), (first, 5), (second, 4), (first, 5):
        rivals.add(x, cost)
    assert [x.tolist() for x in rivals.beside(best)] == [second.tolist()]
