"""A point, and for every variable what flipping it would do to a weighted penalty on the rows."""

from typing import NamedTuple

import numpy as np

from solver.kernel import hot, signed
from solver.problem import Bits, Floats, Problem
from solver.search.arrays import Linear, Members, members, set_member

COST, WORK = range(2)  # the places in `Scored.sums`


class Scored(NamedTuple):
    """Row i's penalty is `weight[i]` times the distance of `activity[i] + margin[i]` from its bounds, or the square."""

    x: Bits
    activity: Floats
    margin: Floats
    weight: Floats
    squared: bool
    score: Floats  # by how much the penalty would fall
    broken: Members
    sums: Floats


def scored(problem: Problem, model: Linear, x: Bits, margin: Floats, weight: Floats, squared: bool) -> Scored:
    point = Scored(
        x.copy(), problem.A @ x, margin, weight, squared, np.zeros(problem.n), members(problem.m), np.zeros(2)
    )
    measure(model, point)
    return point


def row_units(problem: Problem) -> Floats:
    """The mean magnitude in each row."""
    sums: Floats = abs(problem.A) @ np.ones(problem.n)
    return np.where(sums > 1e-100, sums / np.maximum(np.diff(problem.A.indptr), 1), 1.0)


@hot
def is_broken(model: Linear, i: int, activity: float) -> bool:
    return bool((activity > model.upper[i]) | (activity < model.lower[i]))


@hot
def _penalty(activity: float, lower: float, upper: float, squared: bool) -> float:
    distance = max(activity - upper, lower - activity, 0.0)
    return distance * distance if squared else distance


@hot
def score_row(model: Linear, point: Scored, i: int, weight: float) -> None:
    """Add to the scores what row i gives them at this weight."""
    rows, lower, upper = model.rows, model.lower[i], model.upper[i]
    activity = point.activity[i] + point.margin[i]
    point.sums[WORK] += 4
    if activity + model.largest[i] <= upper and activity - model.largest[i] >= lower:
        return
    now = _penalty(activity, lower, upper, point.squared)
    for k in range(np.uint32(rows.start[i]), np.uint32(rows.start[i + 1])):
        j = np.uint32(rows.indices[k])
        after = _penalty(activity + (1 - 2 * point.x[j]) * rows.value[k], lower, upper, point.squared)
        point.score[j] += weight * (now - after)
    point.sums[WORK] += rows.start[i + 1] - rows.start[i]


@hot
def measure(model: Linear, point: Scored) -> None:
    """Compute the scores, the broken rows and the cost afresh."""
    point.sums[COST] = 0
    for j in range(len(point.x)):
        point.score[j] = 0
        point.sums[COST] += point.x[j] * model.cost[j]
    for i in range(len(point.activity)):
        score_row(model, point, i, point.weight[i])
        set_member(point.broken, i, is_broken(model, i, point.activity[i]))


@hot
def flip(model: Linear, point: Scored, j: int) -> None:
    """Flip x[j], keeping the activities, the scores, the broken rows and the cost true."""
    rows, columns, squared = model.rows, model.columns, point.squared
    sign, score, work = 1 - 2 * point.x[j], point.score[j], 20
    for entry in range(np.uint32(columns.start[j]), np.uint32(columns.start[j + 1])):
        i = np.uint32(columns.indices[entry])
        old = point.activity[i] + point.margin[i]
        new = old + sign * columns.value[entry]
        point.activity[i] += sign * columns.value[entry]
        set_member(point.broken, signed(i), is_broken(model, signed(i), point.activity[i]))
        lower, upper, reach = model.lower[i], model.upper[i], model.largest[i]
        work += 4
        if max(old, new) + reach <= upper and min(old, new) - reach >= lower:
            continue  # no single flip brings a penalty here, before or after
        rise = _penalty(new, lower, upper, squared) - _penalty(old, lower, upper, squared)
        weight = point.weight[i]
        for k in range(np.uint32(rows.start[i]), np.uint32(rows.start[i + 1])):
            other = np.uint32(rows.indices[k])
            change = (1 - 2 * point.x[other]) * rows.value[k]
            before, after = _penalty(old + change, lower, upper, squared), _penalty(new + change, lower, upper, squared)
            point.score[other] += weight * (rise - after + before)
        work += 8 + 3 * (rows.start[i + 1] - rows.start[i]) // 2
    point.x[j] ^= 1
    point.score[j] = -score
    point.sums[COST] += sign * model.cost[j]
    point.sums[WORK] += work
