"""Remembered solutions in the present variables, and what they are worth on the present problem."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from model.fragment import Fragment
from model.signature import Signature, Tags
from solver.kernel import fast, kernel
from solver.problem import Bits, Floats, Indices, Problem, Singles
from solver.search.arrays import Sparse, sparse

HABIT_PRIOR = 0.3  # solutions imagined on each side, so that no habit is certain


class Aligner:
    """Variables match by name, else by position if the counts agree, else not at all."""

    def __init__(self, now: Signature) -> None:
        self._now = now

    def votes(self, fragment: Fragment) -> Bits:
        """A line for each solution: 1 or -1 for each variable's remembered value, or 0 if the variable is new."""
        then, now, signed = fragment.signature, self._now, 2 * fragment.solutions - 1
        if len(then.tags) and len(now.tags) and then.digest != now.digest and not np.array_equal(then.tags, now.tags):
            votes, common = _by_name(self._table, now.tags, then.tags, signed)
            if 2 * common > min(then.n, now.n):
                return votes
        return signed if then.n == now.n else np.zeros((0, now.n), np.int8)

    @cached_property
    def _table(self) -> Indices:
        return _index(self._now.tags, 1 << (2 * self._now.n).bit_length())


def judge(problem: Problem, votes: Bits, sure: Sequence[bool]) -> tuple[Floats, Floats, Floats]:
    """For each solution its cost, the share of rows that it breaks, and its total excess in units of the mean entry.

    Those that are `sure` to hold are not looked at, and the others share one pass over the matrix.
    """
    chosen, unsure = (votes > 0).view(np.int8), ~np.array(sure)
    costs, broken, excess = np.zeros((3, len(votes)))
    _add_costs(problem.costs, chosen, costs)
    if unsure.any() and problem.A.nnz + problem.m:
        points = np.ascontiguousarray(chosen[unsure].T)
        lower, upper = problem.lower - problem.tolerance, problem.upper + problem.tolerance
        broken[unsure], excess[unsure] = _violations(sparse(problem.A), lower, upper, points)
    entry = np.abs(problem.A.data[:: 1 + problem.A.nnz // 1000]).mean() if problem.A.nnz else 1.0
    return costs, broken / max(problem.m, 1), np.minimum(excess, 1e6 * entry) / entry


def habits_of(votes: Bits, weights: Floats | Singles) -> Floats:
    """For each variable, the log-odds of 1 in the weighted solutions. It is 0 for a variable that none of them had."""
    ones, zeros = _tally(votes, weights.astype(np.float64)) + HABIT_PRIOR
    return np.log(ones / zeros)  # type: ignore[no-any-return]


@kernel
def _tally(votes: Bits, weights: Floats) -> Floats:
    tally = np.zeros((2, votes.shape[1]))
    for k in range(len(votes)):
        for j in range(votes.shape[1]):
            tally[0, j] += weights[k] * (votes[k, j] > 0)
            tally[1, j] += weights[k] * (votes[k, j] < 0)
    return tally


@kernel
def _place(table: Indices, tags: Tags, tag: int) -> int:
    """Where the tag is in an open table of positions, or else the empty place where it would go."""
    place = tag & (len(table) - 1)
    while table[place] >= 0 and tags[table[place]] != tag:
        place = (place + 1) & (len(table) - 1)
    return place


@kernel
def _index(tags: Tags, size: int) -> Indices:
    table = np.full(size, -1, np.int32)
    for j in range(len(tags)):
        table[_place(table, tags, tags[j])] = j
    return table


@kernel
def _by_name(table: Indices, now: Tags, then: Tags, signed: Bits) -> tuple[Bits, int]:
    votes, common = np.zeros((len(signed), len(now)), np.int8), 0
    for old in range(len(then)):
        new = table[_place(table, now, then[old])]
        if new >= 0:
            common += 1
            for k in range(len(signed)):
                votes[k, new] = signed[k, old]
    return votes, common


@fast
def _add_costs(c: Floats, points: Bits, costs: Floats) -> None:
    for k in range(len(points)):
        cost = 0.0
        for j in range(len(c)):
            cost += c[j] * points[k, j]
        costs[k] = cost


@kernel
def _violations(rows: Sparse, lower: Floats, upper: Floats, points: Bits) -> tuple[Floats, Floats]:
    """`points` has a line for each variable. Most variables are the same in all points, and are added only once."""
    count = points.shape[1]
    ones, activity, broken, total = np.zeros(len(points), np.int32), np.zeros(count), np.zeros(count), np.zeros(count)
    for j in range(len(points)):
        for k in range(count):
            ones[j] += points[j, k]
    for i in range(len(lower)):
        common, varied = 0.0, False
        for entry in range(np.uint32(rows.start[i]), np.uint32(rows.start[i + 1])):
            at, a = np.uint32(rows.indices[entry]), rows.value[entry]
            common += a * (ones[at] == count)
            if 0 < ones[at] < count:
                varied = True
                for k in range(count):
                    activity[k] += a * points[at, k]
        if varied or not lower[i] <= common <= upper[i]:
            for k in range(count):
                value, activity[k] = activity[k] + common, 0.0
                excess = max(value - upper[i], lower[i] - value)
                excess = excess if excess > 1e-12 * abs(value) else 0.0
                broken[k] += excess > 0
                total[k] += excess
    return broken, total
