"""JSON lists of numbers to arrays, with no Python object per entry.

msgspec has checked the syntax, so the kernels need only tell numbers from other values, and never run off the end.
"""

from functools import lru_cache
from typing import Any

import numpy as np
from msgspec import Raw
from scipy.sparse import csr_array

from app.parsing.members import split_object
from solver.files.messages import NUMBER_RULE
from solver.files.numerals import Text, as_text, read_number
from solver.files.sums import sum_entries
from solver.kernel import hot
from solver.problem import MAX_MAGNITUDE, BadInput, Floats, Indices

OPEN, CLOSE, COMMA, SPACE, OPEN_OBJECT = b"[], {"
FINE, NOT_A_LIST, BAD_NUMBER, TOO_LONG, TOO_SHORT, TOO_MANY_ROWS, TOO_MANY_NONZEROS = range(7)
KINDS = dict(zip(b'tfn"[{', ["true", "false", "null", "a string", "a list", "an object"], strict=True))
SPARSE_FIELDS = ("rows", "cols", "values")


def read_vector(raw: Raw, field: str, most: int, too_long: str) -> Floats:
    text = as_text(memoryview(raw))
    numbers = np.empty(min(most, len(text) // 2))
    fault, count, at = _scan_list(text, 0, numbers)
    if fault == TOO_LONG:
        raise BadInput(f"{field}: {too_long.format(most)}")
    if fault:
        raise _wrong_value(fault, field, count, text[at])
    return numbers[:count].copy()


def read_matrix(raw: Raw, m: int, n: int, nonzeros: int) -> csr_array:
    text = as_text(memoryview(raw))
    return _read_sparse(raw, m, n, nonzeros) if text[0] == OPEN_OBJECT else _read_dense(text, m, n, nonzeros)


def _read_dense(text: Text, m: int, n: int, nonzeros: int) -> csr_array:
    if text[0] != OPEN:
        raise BadInput(f"A: must be a list of rows, or an object with rows, cols and values, not {_kind(text[0])}")
    room = min(nonzeros, m * n, len(text) // 2)
    start, index, value = np.zeros(m + 1, np.int32), np.empty(room, np.int32), np.empty(room)
    fault, rows, count, at = _scan_rows(text, 0, np.empty(n), start, index, value)
    if fault == TOO_MANY_NONZEROS:
        raise BadInput(f"A: over the limit of {nonzeros:,} non-zeros")
    if fault in (TOO_LONG, TOO_SHORT):
        raise BadInput(f"A[{rows}]: has {'over ' * (fault == TOO_LONG)}{count} entries, but c has {n}")
    if fault in (NOT_A_LIST, BAD_NUMBER):
        raise _wrong_value(fault, f"A[{rows}]", count, text[at])
    if fault or rows < m:
        raise BadInput(f"A: has {'over ' * (fault == TOO_MANY_ROWS)}{rows} rows, but b has {m} entries")
    return _matrix(start, index[: start[m]], value[: start[m]], n)


def _matrix(start: Indices, index: Indices, value: Floats, n: int) -> csr_array:
    """scipy's constructor would check the arrays again, which takes as long as all else in reading a small problem."""
    A = csr_array.__new__(csr_array)
    vars(A).update(_other_attributes(len(start) - 1, n), indptr=start, indices=index, data=value)
    return A


@lru_cache(1024)
def _other_attributes(m: int, n: int) -> dict[str, Any]:
    return {name: value for name, value in vars(csr_array((m, n))).items() if not isinstance(value, np.ndarray)}


def _read_sparse(raw: Raw, m: int, n: int, nonzeros: int) -> csr_array:
    members = split_object(raw, SPARSE_FIELDS, "A")
    for field in SPARSE_FIELDS:
        if field not in members:
            raise BadInput(f"A.{field}: is required")
    rows, cols, values = (
        read_vector(members[field], f"A.{field}", nonzeros, "over the limit of {:,} non-zeros")
        for field in SPARSE_FIELDS
    )
    if not len(rows) == len(cols) == len(values):
        raise BadInput(f"A: rows, cols and values differ in length ({len(rows)}, {len(cols)} and {len(values)})")
    start = np.zeros(m + 1, np.int32)
    if _count_rows(rows, cols, values, n, start):
        return _matrix(start, cols.astype(np.int32), values, n)
    A = sum_entries(_indices(rows, "rows", m, "b"), _indices(cols, "cols", n, "c"), values, (m, n))
    if A.nnz < len(values) and (large := np.flatnonzero(abs(A.data) > MAX_MAGNITUDE)).size:
        i, j = np.searchsorted(A.indptr, large[0], side="right") - 1, A.indices[large[0]]
        raise BadInput(f"A: the entries at row {i}, column {j} add up to a magnitude over 1e15")
    return A


def _indices(numbers: Floats, field: str, size: int, owner: str) -> Indices:
    indices = numbers.clip(0, size).astype(np.int32)
    wrong = (indices != numbers) | (indices == size)
    if wrong.any():
        k = wrong.argmax()
        raise BadInput(f"A.{field}[{k}]: {numbers[k]:.16g} is not an index into {owner}, which has {size} entries")
    return indices


def _kind(first_byte: int) -> str:
    return KINDS.get(first_byte, "a number")


def _wrong_value(fault: int, field: str, index: int, first_byte: int) -> BadInput:
    if fault == NOT_A_LIST:
        return BadInput(f"{field}: must be a list of numbers, not {_kind(first_byte)}")
    cause = f"must be a number, not {KINDS[first_byte]}" if first_byte in KINDS else NUMBER_RULE
    return BadInput(f"{field}[{index}]: {cause}")


@hot
def _count_rows(rows: Floats, cols: Floats, values: Floats, n: int, start: Indices) -> bool:
    """Fill the rows' `start`, and say whether the entries are a CSR matrix already: valid, in order and not zero."""
    for k in range(len(rows)):
        i, j = rows[k], cols[k]
        if not (0 <= i < len(start) - 1 and 0 <= j < n and i == int(i) and j == int(j) and values[k]):
            return False
        if k and (i < rows[k - 1] or (i == rows[k - 1] and j <= cols[k - 1])):
            return False
        start[int(i) + 1] += 1
    for row in range(1, len(start)):
        start[row] += start[row - 1]
    return True


@hot
def _next_value(text: Text, at: int) -> int:
    while text[at] <= SPACE or text[at] == COMMA:
        at += 1
    return at


@hot
def _scan_list(text: Text, at: int, numbers: Floats) -> tuple[int, int, int]:
    """Fill `numbers` from the list at `at`. Gives the fault, how many were read, and where the scan stopped."""
    if text[at] != OPEN:
        return NOT_A_LIST, 0, at
    count = 0
    at = _next_value(text, at + 1)
    while text[at] != CLOSE:
        number, end = read_number(text, at)
        if not abs(number) <= MAX_MAGNITUDE:
            return BAD_NUMBER, count, at
        if count == len(numbers):
            return TOO_LONG, count, at
        numbers[count] = number
        count += 1
        at = _next_value(text, end)
    return FINE, count, at


@hot
def _scan_rows(
    text: Text, at: int, row: Floats, start: Indices, index: Indices, value: Floats
) -> tuple[int, int, int, int]:
    """Fill a CSR matrix from a list of lists. Gives the fault, the rows read, and the rest as `_scan_list` does."""
    rows = filled = 0
    at = _next_value(text, at + 1)
    while text[at] != CLOSE:
        fault, count, at = _scan_list(text, at, row)
        if fault or count < len(row):
            return fault or TOO_SHORT, rows, count, at
        if rows == len(start) - 1:
            return TOO_MANY_ROWS, rows, count, at
        for j in range(count):
            if row[j]:
                if filled == len(value):
                    return TOO_MANY_NONZEROS, rows, count, at
                index[filled], value[filled] = j, row[j]
                filled += 1
        rows += 1
        start[rows] = filled
        at = _next_value(text, at + 1)
    return FINE, rows, 0, at
