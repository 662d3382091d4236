"""The layout of an MPS file: its words, lines and sections."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from solver.files.numerals import Text
from solver.files.tokens import SPACE, Positions, Tokens, ends_line
from solver.kernel import hot
from solver.problem import BadInput, Indices, Mask

STAR, DOLLAR = b"*$"
FIXED_NAME_FIELDS = [(4, 12), (14, 22), (39, 47)]  # columns, from zero
SYNONYMS = {"OBJSENS": "OBJSENSE", "LAZYCONS": "ROWS", "USERCUTS": "ROWS"}
SETTINGS = ("OBJSENSE", "OBJNAME")  # one word each, on the header's line or the next
TABLES = ("ROWS", "COLUMNS", "RHS", "RANGES", "BOUNDS")
UNSUPPORTED = {
    **dict.fromkeys(["QUADOBJ", "QMATRIX", "QSECTION", "QCMATRIX"], "quadratic terms"),
    **dict.fromkeys(["SOS", "SETS"], "special ordered sets"),
    "INDICATORS": "indicator constraints",
    "GENCONS": "general constraints",
    "PWLOBJ": "piecewise linear terms",
}
MAX_SECTIONS = 100


@dataclass(frozen=True, eq=False)
class Lines:
    """Each line's first token, and how many it has."""

    first: Positions
    count: Positions

    def __getitem__(self, chosen: Any) -> "Lines":
        return Lines(self.first[chosen], self.count[chosen])


@dataclass(frozen=True, eq=False)
class Sections:
    settings: dict[str, int]  # the token of each value
    tables: dict[str, Lines]


@hot
def split_words(text: Text, starts: Indices, ends: Indices, fresh: Mask) -> int:
    """Cut at blanks. A comment opens with `*` in the first column, or with a lone `*` or, after a word, `$`."""
    at, count, opens_line = 0, 0, True
    while at < len(text) and count < len(starts):
        if text[at] <= SPACE:
            opens_line |= ends_line(text[at])
            at += 1
            continue
        start = at
        while text[at] > SPACE:
            at += 1
        if opens_line:
            comment = text[start] == STAR and (at == start + 1 or ends_line(text[start - 1]))
        else:
            comment = text[start] == DOLLAR and at == start + 1
        if comment:
            while not ends_line(text[at]):
                at += 1
        else:
            starts[count], ends[count], fresh[count] = start, at, opens_line
            count, opens_line = count + 1, False
    return count


def join_fixed_names(tokens: Tokens) -> Tokens:
    """The tokens of the fixed format, in which words within the columns of one name are that name."""
    text = np.frombuffer(tokens.data, np.uint8)
    line_starts = np.append(0, np.flatnonzero((text == ord("\n")) | (text == ord("\r"))) + 1)
    margins = line_starts[np.searchsorted(line_starts, tokens.starts, side="right") - 1]
    joined = np.zeros(len(tokens), np.bool_)
    for left, right in FIXED_NAME_FIELDS:
        inside = (tokens.starts - margins >= left) & (tokens.ends - margins <= right)
        joined[1:] |= inside[1:] & inside[:-1] & ~tokens.fresh[1:]
    return Tokens(tokens.data, tokens.starts[~joined], tokens.ends[~np.roll(joined, -1)], tokens.fresh[~joined])


def find_sections(tokens: Tokens) -> Sections:
    """A header is told by its shape, not by its indent or spelling alone: a column may be called RHS or NAME."""
    first = np.flatnonzero(tokens.fresh)
    lines = Lines(first, np.diff(first, append=len(tokens)))
    headers = _headers(tokens, lines)
    settings: dict[str, int] = {}
    tables: dict[str, list[Positions]] = {name: [np.arange(0)] for name in TABLES}
    for header, following in zip(headers, [*headers[1:], len(first)], strict=True):
        k = first[header]
        end = first[following] if following < len(first) else len(tokens)
        name = _section_name(tokens, k)
        if name == "ENDATA":
            if k + 1 < len(tokens):
                raise tokens.error(k + 1, "{} follows ENDATA, and would be lost")
            return Sections(settings, {name: lines[np.concatenate(parts)] for name, parts in tables.items()})
        if name in TABLES:
            tables[name].append(np.arange(header + 1, following))
        elif name in SETTINGS:
            if end != k + 2 or name in settings:
                raise tokens.error(k, "{} takes one word, once")
            settings[name] = k + 1
        elif name in UNSUPPORTED:
            if following > header + 1:
                raise tokens.error(k, f"section {{}} holds {UNSUPPORTED[name]}, which are not supported")
        elif name != "NAME":
            cause = "the file is cut short at {}" if k + 1 == len(tokens) else "{} is no section, nor a whole line"
            raise tokens.error(k, cause)
        elif following > header + 1:
            raise tokens.error(first[header + 1], "expected a section, not {}")
    raise BadInput("the file is cut short: it has no ENDATA")


def _section_name(tokens: Tokens, k: int) -> str:
    name = tokens[k].upper().decode("latin-1")
    return SYNONYMS.get(name, name)


def _headers(tokens: Tokens, lines: Lines) -> list[int]:
    """The lines that open sections. The first line is one, whatever it holds."""
    is_header = lines.count == 1
    top = np.arange(len(is_header)) < np.argmax(is_header & tokens.among(lines.first, "rows"))
    is_header[top] |= tokens.among(lines.first[top], "name")
    pairs = np.flatnonzero(lines.count == 2)
    named = tokens.among(lines.first[pairs], "objsense", "objsens", "objname", "qsection", "qcmatrix")
    is_header[pairs] |= named & (top[pairs] | tokens.unindented(lines.first[pairs]))
    if not is_header[0] and not tokens.among(lines.first[:1], "name")[0]:
        raise tokens.error(0, "expected NAME or ROWS, not {}")
    is_header[0] = True
    headers: list[int] = []
    for line in np.flatnonzero(is_header)[:MAX_SECTIONS].tolist():
        before = lines.first[line - 1]
        if not (
            headers[-1:] == [line - 1] and lines.count[line - 1] == 1 and _section_name(tokens, before) in SETTINGS
        ):
            headers.append(line)
    return headers
