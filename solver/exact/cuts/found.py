"""Where the separators write their cuts: rows of integers, each with an upper bound."""

from typing import NamedTuple

import numpy as np

from solver.kernel import inner
from solver.problem import Floats, Indices

MOST_CUTS = 600
SHALLOW = 1e-4  # a cut must pass the LP's point by more than this


class Found(NamedTuple):
    """The cut being written is the one after the last. Its entries end at `start[cuts + 1]`."""

    start: Indices
    indices: Indices
    value: Floats
    upper: Floats
    depth: Floats  # the distance by which it cuts the point off
    cuts: Indices  # of one: how many there are


def new_found(room: int) -> Found:
    start, count = np.zeros(MOST_CUTS + 2, np.int32), np.zeros(1, np.int32)
    upper, depth = np.zeros((2, MOST_CUTS + 1))
    return Found(start, np.empty(room, np.int32), np.empty(room), upper, depth, count)


@inner
def begin_cut(found: Found) -> None:
    found.start[found.cuts[0] + 1], found.upper[found.cuts[0]] = found.start[found.cuts[0]], 0.0


@inner
def add_term(found: Found, j: int, positive: bool, coefficient: int) -> None:
    """Add a multiple of x[j], or of 1 - x[j]."""
    cut = found.cuts[0]
    end = found.start[cut + 1]
    if coefficient != 0 and end < len(found.value):
        found.indices[end], found.value[end] = j, coefficient if positive else -coefficient
        found.upper[cut] -= 0 if positive else coefficient
        found.start[cut + 1] += 1


@inner
def end_cut(found: Found, upper: int, x: Floats) -> None:
    """Keep the cut if it is deep enough, and all of it found room."""
    cut, activity, squares = found.cuts[0], 0.0, 1e-9
    found.upper[cut] += upper
    for k in range(found.start[cut], found.start[cut + 1]):
        activity += found.value[k] * x[found.indices[k]]
        squares += found.value[k] ** 2
    found.depth[cut] = (activity - found.upper[cut]) / np.sqrt(squares)
    if found.depth[cut] > SHALLOW and cut < MOST_CUTS and found.start[cut + 1] < len(found.value):
        found.cuts[0] += 1
