"""A file cut into tokens, which are then read many at a time."""

import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from solver.files.messages import quoted
from solver.files.numerals import Text, as_text, read_number
from solver.kernel import hot
from solver.problem import BadInput, Floats, Indices, Limits, Mask

Positions = NDArray[np.intp]  # of tokens
Lexer = Callable[[Text, Indices, Indices, Mask], int]  # fills the arrays of `Tokens`, until they are full

SPACE, LINE_FEED, CARRIAGE_RETURN, UPPER_A, UPPER_Z = b" \n\rAZ"
HASH_FACTOR = secrets.randbits(63) | 1  # unknown to whoever chose the names


class BadLine(BadInput):
    def __init__(self, message: str, offset: int = 0) -> None:
        super().__init__(message)
        self.offset = offset


@dataclass(frozen=True, eq=False)
class Tokens:
    """Token `k` is `data[starts[k]:ends[k]]`, and `fresh[k]` if it opens a line. `data` ends with a line feed."""

    data: bytes
    starts: Indices
    ends: Indices
    fresh: Mask

    @classmethod
    def cut(cls, data: bytes, lexer: Lexer, limits: Limits) -> "Tokens":
        most = 3 * limits.nonzeros + 20 * limits.variables + 10 * limits.rows + 100  # as the wordiest writers spend
        room = min(len(data), most)
        starts, ends, fresh = np.empty(room, np.int32), np.empty(room, np.int32), np.empty(room, np.bool_)
        count = lexer(as_text(data), starts, ends, fresh)
        if count == room:
            raise BadInput(f"the file holds more than the limit of {limits.nonzeros:,} non-zeros allows")
        if count == 0:
            raise BadInput("the file holds nothing but comments")
        return cls(data, starts[:count], ends[:count], fresh[:count])

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, k: Any) -> bytes:
        return self.data[self.starts[k] : self.ends[k]]

    def error(self, k: Any, cause: str) -> BadLine:
        """A refusal that names the line of token `k`. In `cause`, `{}` stands for the token."""
        offset = int(self.starts[k])
        line = 1 + (self.data.count(b"\n", 0, offset) or self.data.count(b"\r", 0, offset))
        return BadLine(f"line {line}: {cause.replace('{}', quoted(self[k]), 1)}", offset)

    def refuse(self, at: Positions, wrong: Mask, cause: str) -> None:
        """Raise the error of the first of the tokens `at` that is `wrong`."""
        if wrong.any():
            raise self.error(at[wrong.argmax()], cause)

    def unindented(self, at: Positions) -> Mask:
        return np.isin(as_text(self.data)[self.starts[at] - 1], [LINE_FEED, CARRIAGE_RETURN])

    def which(self, at: Positions, words: Sequence[str]) -> Indices:
        """For each token, its place among the lower-case `words` in any letter case, or -1."""
        found = np.empty(len(at), np.int32)
        offsets = np.cumsum([0, *map(len, words)], dtype=np.int32)
        _match(as_text(self.data), self.starts[at], self.ends[at], as_text("".join(words).encode()), offsets, found)
        return found

    def among(self, at: Positions, *words: str) -> Mask:
        return self.which(at, words) >= 0

    def numbers(self, at: Positions) -> Floats:
        """The value of each token, or NaN if it is not a number."""
        values = np.empty(len(at))
        _read_numbers(as_text(self.data), self.starts[at], self.ends[at], values)
        others = np.flatnonzero(np.isnan(values))
        spelled = self.which(at[others], ["-inf", "-infinity", "inf", "infinity", "+inf", "+infinity"])
        values[others] = np.select([spelled >= 2, spelled >= 0], [np.inf, -np.inf], np.nan)
        return values

    def distinct(self, at: Positions) -> tuple[Indices, Positions]:
        """Number the tokens' spellings in order of appearance. Also gives the first token of each spelling."""
        ids, firsts = np.empty(len(at), np.int32), np.empty(len(at), np.int32)
        table = np.zeros(2 << len(at).bit_length(), np.int32)
        count = _intern(as_text(self.data), self.starts[at], self.ends[at], HASH_FACTOR, table, ids, firsts)
        return ids, at[firsts[:count]]

    def lookup(self, at: Positions, declared: Positions) -> Indices:
        """For each token, its place among `declared`, which all differ, or -1."""
        ids = self.distinct(np.concatenate([declared, at]))[0][len(declared) :]
        ids[ids >= len(declared)] = -1
        return ids

    def strings(self, at: Positions) -> list[str]:
        spans = zip(self.starts[at].tolist(), self.ends[at].tolist(), strict=True)
        try:
            return [self.data[start:end].decode() for start, end in spans]
        except UnicodeDecodeError as error:
            raise BadInput(f"the name {quoted(error.object)} is not UTF-8: save the file as UTF-8") from None


@hot
def ends_line(byte: int) -> bool:
    return byte in (LINE_FEED, CARRIAGE_RETURN)


@hot
def _match(text: Text, starts: Indices, ends: Indices, words: Text, offsets: Indices, found: Indices) -> None:
    initials = 0  # a bit for each word's first letter, in either case: most tokens fail on that alone
    for w in range(len(offsets) - 1):
        initials |= 1 << (words[offsets[w]] & 31)
    for k in range(len(starts)):
        found[k] = -1
        if not initials >> (text[starts[k]] & 31) & 1:
            continue
        for w in range(len(offsets) - 1):
            if offsets[w + 1] - offsets[w] == ends[k] - starts[k]:
                for i in range(ends[k] - starts[k]):
                    byte = text[starts[k] + i]
                    if byte + SPACE * (UPPER_A <= byte <= UPPER_Z) != words[offsets[w] + i]:
                        break
                else:
                    found[k] = w


@hot
def _read_numbers(text: Text, starts: Indices, ends: Indices, values: Floats) -> None:
    for k in range(len(starts)):
        value, end = read_number(text, starts[k] + 0)  # the sum is an int64, as for every other caller
        values[k] = value if end == ends[k] else np.nan


@hot
def _intern(
    text: Text, starts: Indices, ends: Indices, factor: int, table: Indices, ids: Indices, firsts: Indices
) -> int:
    """Open addressing: `table` starts as zeros, and holds one more than the id of each spelling met."""
    count, mask = 0, len(table) - 1
    for k in range(len(starts)):
        code = 0
        for i in range(starts[k], ends[k]):
            code = (code ^ (code >> 32) ^ text[i]) * factor
        slot = (code >> 32) & mask
        while table[slot] and not _same(text, starts, ends, k, firsts[table[slot] - 1]):
            slot = (slot + 1) & mask
        if not table[slot]:
            firsts[count] = k
            count += 1
            table[slot] = count
        ids[k] = table[slot] - 1
    return count


@hot
def _same(text: Text, starts: Indices, ends: Indices, k: int, other: int) -> bool:
    length, i = ends[k] - starts[k], 0
    if length != ends[other] - starts[other]:
        return False
    while i < length and text[starts[k] + i] == text[starts[other] + i]:
        i += 1
    return bool(i == length)
