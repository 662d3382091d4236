"""Rows that say no more than another does."""

from typing import Any

import numpy as np

from solver.kernel import hot, signed
from solver.presolve.integers import NO_BOUND, Matrix, Records, columns_of, empty
from solver.problem import Longs

EFFORT = 4  # steps of a search among pairs, for each non-zero
LEAST_EFFORT = 100_000


def merge_parallel_rows(rows: Matrix) -> int:
    """Of rows that are equal but for their sign, keep the first, with the tightest bounds. Returns how many go."""
    digests = np.zeros(len(rows.lines), np.int64)
    _digest_rows(rows, digests)
    digests <<= (bits := len(digests).bit_length())  # room for the index, which spares a stable sort
    return _merge_neighbours(rows, digests, np.sort(digests | np.arange(len(digests)))[::-1] & (2**bits - 1))


def drop_implied_rows(rows: Matrix, variables: Records) -> int:
    """Among rows of 1 and -1, drop covers that contain another and cliques inside another. Returns how many go."""
    lengths = (rows.lines["end"] - rows.lines["start"])[rows.lines["largest"] == 1]
    if len(lengths) == 0 or lengths.min() == lengths.max():
        return 0
    supports = np.zeros(len(rows.lines), np.int64)
    return _drop_implied(rows, columns_of(rows, variables), supports, EFFORT * int(lengths.sum()) + LEAST_EFFORT)


@hot
def _digest_rows(rows: Matrix, digests: Longs) -> None:
    for i in range(len(digests)):
        row, digest = rows.lines[i], 0
        if row.end > row.start:
            sign = np.sign(rows.value[row.start])
            for k in range(row.start, row.end):
                digest = digest * 1_000_003 + (signed(rows.indices[k]) + 1) * 0x9E3779B97F4A7C1 + sign * rows.value[k]
        digests[i] = digest


@hot
def _difference(rows: Matrix, inner: Any, outer: Any) -> tuple[int, int, int]:
    """A sign, and the range of `outer - sign * inner`. The sign is 0 unless `outer` has all the other's variables."""
    k, sign, low, high = signed(inner.start), 0, 0, 0
    for place in range(outer.start, outer.end):
        a = rows.value[place]
        if k < inner.end and rows.indices[k] == rows.indices[place]:
            sign = sign or np.sign(a) * np.sign(rows.value[k])
            a -= sign * rows.value[k]
            k += 1
        low, high = low + min(a, 0), high + max(a, 0)
    return sign if k == inner.end else 0, low, high


@hot
def _signed_bounds(row: Any, sign: int) -> tuple[int, int]:
    return (row.lower, row.upper) if sign > 0 else (-row.upper, -row.lower)


@hot
def _merge_neighbours(rows: Matrix, digests: Longs, order: Longs) -> int:
    merged = 0
    for place in range(1, len(order)):
        if digests[order[place]] == digests[order[place - 1]]:
            old, kept = rows.lines[order[place - 1]], rows.lines[order[place]]
            sign, low, high = _difference(rows, old, kept)
            if sign != 0 and low == high:
                lower, upper = _signed_bounds(old, sign)
                kept.lower, kept.upper = max(kept.lower, lower), min(kept.upper, upper)
                empty(old)
                merged += 1
    return merged


@hot
def _implies(row: Any, other: Any, sign: int, low: int, high: int) -> bool:
    """Whether `other` holds if `row` does, when it is `sign * row` plus something from `low` to `high`."""
    lower, upper = _signed_bounds(row, sign)
    holds_above = other.upper == NO_BOUND or (upper < NO_BOUND and upper + high <= other.upper)
    return bool(holds_above and (other.lower == -NO_BOUND or (lower > -NO_BOUND and lower + low >= other.lower)))


@hot
def _drop_implied(rows: Matrix, columns: Matrix, supports: Longs, effort: int) -> int:
    for i in range(len(supports)):
        if rows.lines[i].largest == 1:
            for k in range(rows.lines[i].start, rows.lines[i].end):
                supports[i] |= 1 << (signed(rows.indices[k]) & 63)
    dropped = 0
    for i in range(len(supports)):
        inner = rows.lines[i]
        if inner.largest != 1 or effort < 0:
            continue
        rarest = columns.lines[rows.indices[inner.start]]
        for k in range(inner.start, inner.end):
            variable = columns.lines[rows.indices[k]]
            rarest = variable if variable.end - variable.start < rarest.end - rarest.start else rarest
        for k in range(rarest.start, rarest.end):
            effort -= 1
            outer = rows.lines[columns.indices[k]]
            if supports[i] & ~supports[columns.indices[k]] or outer.end - outer.start <= inner.end - inner.start:
                continue
            effort -= signed(outer.end - outer.start)
            sign, low, high = _difference(rows, inner, outer)
            if sign != 0 and _implies(inner, outer, sign, low, high):
                empty(outer)
                dropped += 1
            elif sign != 0 and _implies(outer, inner, sign, -high if sign > 0 else low, -low if sign > 0 else high):
                empty(inner)
                dropped += 1
                break
    return dropped
