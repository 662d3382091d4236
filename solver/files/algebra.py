"""Linear sums and comparisons, as the LP and OPB formats write them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from solver.files.draft import refuse_bad_numbers, with_infinities
from solver.files.messages import NUMBER_RULE
from solver.files.numerals import MINUS, Text, as_text, read_number
from solver.files.tokens import SPACE, Positions, Tokens, ends_line
from solver.kernel import hot
from solver.problem import MAX_MAGNITUDE, Bits, Floats, Indices, Mask

NAME, NUMBER, SIGN, RELATION, COLON, LABEL, END, OTHER = range(8)  # the kinds of token
COLON_BYTE, STAR, BACKSLASH, SEMICOLON = b":*\\;"
KIND_BY_FIRST_BYTE = np.full(256, NAME, np.int8)
for kind, members in {NUMBER: b"0123456789.", SIGN: b"+-", RELATION: b"<>=", COLON: b":", OTHER: b"*^[]\\"}.items():
    KIND_BY_FIRST_BYTE[list(members)] = kind
IN_NAME = np.array([byte > SPACE and byte not in b"+-<>=:*^\\" for byte in range(256)])


class Stream(NamedTuple):
    """Tokens, of which the last is an END. A sign's value is 1 or -1; a relation's is -1, 0 or 1 for <=, = or >=."""

    kinds: Bits
    values: Floats
    fresh: Mask  # may a statement end before this token, with no END?
    by_line: bool  # must it?
    signless: bool  # may a term that has a coefficient follow another with no sign between?


class Output(NamedTuple):
    """For each term: its statement, last token and coefficient. For each statement: its last token and bounds."""

    rows: Indices
    lasts: Indices
    values: Floats
    closers: Indices
    lower: Floats
    upper: Floats


@dataclass(frozen=True, eq=False)
class Statements:
    """`at` is the variable of a term that is `named`, and the number of a constant term. A missing bound is NaN."""

    rows: Indices
    at: Positions
    named: Mask
    values: Floats
    closers: Positions
    lower: Floats
    upper: Floats


def split_lp(text: Text, starts: Indices, ends: Indices, fresh: Mask) -> int:
    return _split(text, starts, ends, fresh, False)


def split_opb(text: Text, starts: Indices, ends: Indices, fresh: Mask) -> int:
    return _split(text, starts, ends, fresh, True)


def classify(tokens: Tokens) -> tuple[Bits, Floats]:
    """The kind and the value of each token."""
    text = as_text(tokens.data)
    heads = text[tokens.starts]
    kinds = KIND_BY_FIRST_BYTE[heads]
    values = np.where(heads == MINUS, -1.0, 1.0)
    before = np.flatnonzero(kinds[1:] == COLON)
    kinds[before[kinds[before] <= NUMBER]] = LABEL
    numbers, relations = np.flatnonzero(kinds == NUMBER), np.flatnonzero(kinds == RELATION)
    values[numbers] = tokens.numbers(numbers)
    refuse_bad_numbers(tokens, numbers, values[numbers], ~np.isnan(values[numbers]))
    spelled = tokens.which(relations, ["<", "<=", "=<", ">", ">=", "=>", "=", "=="])
    tokens.refuse(relations, spelled < 0, "{} is not <=, >= or =")
    values[relations] = np.array([-1, 1, 0])[spelled // 3]
    return kinds, values


def read_statements(tokens: Tokens, at: Positions, stream: Stream, objective: bool) -> Statements:
    """Parse `stream`, whose tokens are `at`. Statement 0 is the objective: the first sum, or else empty."""
    terms, rows = int((stream.kinds <= NUMBER).sum()), int((stream.kinds == RELATION).sum()) + 1
    out = Output(
        rows=np.empty(terms, np.int32),
        lasts=np.empty(terms, np.int32),
        values=np.empty(terms),
        closers=np.zeros(rows, np.int32),
        lower=np.full(rows, np.nan),
        upper=np.full(rows, np.nan),
    )
    stop, terms, rows = _parse(stream, objective, out)
    if stop < len(at):
        raise tokens.error(at[stop], _cause(tokens, at, stream.kinds, stop))
    lasts = out.lasts[:terms]
    named = stream.kinds[lasts] == NAME
    refuse_bad_numbers(tokens, at[lasts - named], out.values[:terms])
    return Statements(
        out.rows[:terms],
        at[lasts],
        named,
        out.values[:terms],
        at[out.closers[:rows]],
        out.lower[:rows],
        out.upper[:rows],
    )


def row_bounds(tokens: Tokens, statements: Statements) -> tuple[Floats, Floats]:
    """The bounds of statements that are rows."""
    lower = with_infinities(np.where(np.isnan(statements.lower), -np.inf, statements.lower))
    upper = with_infinities(np.where(np.isnan(statements.upper), np.inf, statements.upper))
    for bounds, absent in ((lower, -np.inf), (upper, np.inf)):
        wrong = (abs(bounds) > MAX_MAGNITUDE) & (bounds != absent)
        tokens.refuse(statements.closers, wrong, "the bound of the row that ends with {} " + NUMBER_RULE)
    return lower, upper


def _cause(tokens: Tokens, at: Positions, kinds: Bits, stop: int) -> str:
    """Why the parser stopped at this token."""
    word, start = tokens[at[stop]], tokens.starts[at[stop]]
    if word in (b"[", b"^") or (word == b"*" and kinds[stop - 1] == NAME):
        return "{} belongs to a quadratic term or a weight, and only linear problems are supported"
    if b"->" in tokens.data[max(start - 1, 0) : start + 3]:
        return "indicator constraints are not supported"
    if kinds[stop] == NAME and kinds[stop - 1] == NAME:
        return "{} follows a variable with no sign between; products of variables are not supported"
    if kinds[stop] == NAME and RELATION in kinds[max(stop - 3, 0) : stop]:
        return "a right-hand side must be one number; move {} to the left"
    if kinds[stop] in (END, LABEL):
        return "the statement before {} is unfinished"
    return "{} was not expected here"


@hot
def _split(text: Text, starts: Indices, ends: Indices, fresh: Mask, opb: bool) -> int:
    """Cut into names, numbers and operators. In OPB, `*` opens a comment line and `;` is never part of a name."""
    at, count, opens_line = 0, 0, True
    while at < len(text) and count < len(starts):
        start, byte = at, text[at]
        at += 1
        if byte <= SPACE:
            opens_line |= ends_line(byte)
            continue
        if (byte == STAR and opens_line) if opb else byte == BACKSLASH:
            while not ends_line(text[at]):
                at += 1
            continue
        kind = KIND_BY_FIRST_BYTE[byte]
        colon = _label_end(text, start) if opens_line and kind <= NUMBER else 0
        if colon:
            at = colon
        elif kind == NUMBER:
            at = max(at, read_number(text, start)[1])
        elif kind == RELATION:
            at += KIND_BY_FIRST_BYTE[text[at]] == RELATION
        elif kind == NAME and not (opb and byte == SEMICOLON):
            while IN_NAME[text[at]] and not (opb and text[at] == SEMICOLON):
                at += 1
        starts[count], ends[count], fresh[count] = start, at, opens_line
        count, opens_line = count + 1, False
    return count


@hot
def _label_end(text: Text, at: int) -> int:
    """Where the word at `at` meets a colon, or 0. Writers let a row's label start with a digit, or hold a hyphen."""
    while IN_NAME[text[at]] or text[at] == MINUS:
        at += 1
    return at if text[at] == COLON_BYTE else 0


@hot
def _signs(stream: Stream, at: int) -> tuple[int, float]:
    sign = 1.0
    while stream.kinds[at] == SIGN:
        sign *= stream.values[at]
        at += 1
    return at, sign


@hot
def _ends_statement(stream: Stream, at: int) -> bool:
    return bool(stream.fresh[at] or stream.kinds[at] == END or stream.kinds[at] == LABEL)


@hot
def _sum(stream: Stream, at: int, row: int, count: int, out: Output) -> tuple[int, int]:
    """Read terms for as long as they follow on. Gives the next token, and the count of terms so far."""
    kinds, first = stream.kinds, at
    while at == first or not (stream.by_line and stream.fresh[at]):
        k, value = _signs(stream, at)
        if kinds[k] > NUMBER:
            break
        has_both = kinds[k] == NUMBER and kinds[k + 1] == NAME
        if k == at != first and not (stream.signless and has_both and kinds[k - 1] == NAME):
            break
        if kinds[k] == NUMBER:
            value *= stream.values[k]
        out.rows[count], out.lasts[count], out.values[count] = row, k + has_both, value
        at, count = k + has_both + 1, count + 1
    return at, count


@hot
def _bound(out: Output, row: int, relation: float, value: float) -> None:
    if relation >= 0:
        out.lower[row] = value
    if relation <= 0:
        out.upper[row] = value


@hot
def _comparison(stream: Stream, at: int, row: int, count: int, out: Output) -> tuple[int, int, bool]:
    """Read `sum <= b`, `a <= sum` or `a <= sum <= b`. Gives what `_sum` does, and whether it was one of these."""
    kinds, values, earlier = stream.kinds, stream.values, count
    at, count = _sum(stream, at, row, count, out)
    if kinds[at] != RELATION:
        return at, count, False
    k, sign = _signs(stream, at + 1)
    opens_with_bound = count == earlier + 1 and kinds[at - 1] == NUMBER
    if opens_with_bound and kinds[k] == NUMBER and kinds[k + 1] == NAME and stream.fresh[k + 1]:
        return k + 1, count, False  # `1 <= 2`, then `x` on the next line: one statement, or two?
    if opens_with_bound and not (kinds[k] == NUMBER and _ends_statement(stream, k + 1)):
        relation = values[at]
        _bound(out, row, -relation, out.values[earlier])
        at, count = _sum(stream, at + 1, row, earlier, out)
        if kinds[at] != RELATION or count == earlier:
            return at, count, count > earlier
        if values[at] * relation <= 0:
            return at, count, False
        k, sign = _signs(stream, at + 1)
    if kinds[k] != NUMBER:
        return k, count, False
    _bound(out, row, values[at], sign * values[k])
    return k + 1, count, True


@hot
def _parse(stream: Stream, objective: bool, out: Output) -> tuple[int, int, int]:
    """Gives the token at fault, or else the end of the stream; and the counts of terms and of statements."""
    kinds = stream.kinds
    at = count = row = len(kinds) * 0  # not a literal, for which numba would compile each callee once more
    if objective:
        at, count = _sum(stream, at + 2 * (kinds[at] == LABEL), row, count, out)
        if kinds[at] != END:
            return _signs(stream, at)[0], count, row
    row += 1
    while at < len(kinds):
        if kinds[at] == END:
            at += 1
            continue
        at, count, whole = _comparison(stream, at + 2 * (kinds[at] == LABEL), row, count, out)
        if not (whole and _ends_statement(stream, at)):
            return _signs(stream, at)[0], count, row
        out.closers[row] = at - 1
        row += 1
    return at, count, row
