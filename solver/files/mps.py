"""The MPS format, free and fixed."""

import re

import numpy as np
from numpy.typing import NDArray

from solver.files.draft import SENSES, Draft, Variables, refuse_bad_numbers, refuse_over, with_infinities
from solver.files.mps_sections import Lines, Sections, find_sections, join_fixed_names, split_words
from solver.files.sums import add
from solver.files.tokens import BadLine, Mask, Positions, Tokens
from solver.problem import Floats, Indices, Limits, Sense

PULP_SENSE = re.compile(rb"(?:^|[\r\n])[ \t]*\*[ \t]*SENSE[ \t]*:[ \t]*MAX", re.IGNORECASE)
ROW_TYPES = ("n", "l", "g", "e")
FREE, AT_MOST, AT_LEAST, EQUAL = range(4)
BOUND_TYPES = ("lo", "li", "up", "ui", "fx", "fr", "mi", "pl", "bv")
LO, LI, UP, UI, FX, FR, MI, PL, BV = range(9)  # those from FR on take no value


def read_mps(data: bytes, limits: Limits) -> Draft:
    """Read as free MPS or, failing that, as fixed MPS with spaces in its names."""
    tokens = Tokens.cut(data, split_words, limits)
    try:
        return _read(tokens, limits)
    except BadLine as error:
        free_error = error.with_traceback(None)
    fixed = join_fixed_names(tokens)
    if len(fixed) == len(tokens):
        raise free_error
    try:
        return _read(fixed, limits)
    except BadLine as fixed_error:  # the reading that came further is more likely the one meant
        raise max(free_error, fixed_error, key=lambda error: error.offset) from None


def _read(tokens: Tokens, limits: Limits) -> Draft:
    sections = find_sections(tokens)
    tables = sections.tables
    declared, types = _rows(tokens, tables["ROWS"])
    refuse_over(int((types != FREE).sum()), limits.rows, "rows")
    places = np.arange(1, len(declared) + 1, dtype=np.int32)  # in the draft, whose row 0 is the objective
    objective = _objective(tokens, sections, declared, types)
    places[objective] = 0

    lines, marked = _without_markers(tokens, tables["COLUMNS"])
    tokens.refuse(lines.first, (lines.count != 3) & (lines.count != 5), "{} takes one or two pairs of row and value")
    line_cols, firsts = tokens.distinct(lines.first)
    variables = Variables(tokens, firsts, limits)
    at, rows, values = _pairs(tokens, lines, declared)
    cols = np.repeat(line_cols, lines.count // 2)
    refuse_bad_numbers(tokens, at + 1, values)
    _refuse_repeats(tokens, at, cols.astype(np.int64) * len(declared) + rows, "this column has a second entry in {}")
    variables.integer[line_cols[marked]] = True

    rhs, lower, upper = _row_bounds(tokens, sections, declared, types, objective)
    _bound_variables(tokens, tables["BOUNDS"], firsts, variables)
    return Draft(
        _sense(tokens, sections),
        variables,
        np.append(places[rows], np.int32(0)),
        np.append(cols, np.int32(len(firsts))),
        np.append(values, -rhs[objective].sum()),  # the objective's right-hand side is minus its constant
        np.append(-np.inf, lower),
        np.append(np.inf, upper),
    )


def _sense(tokens: Tokens, sections: Sections) -> Sense:
    if "OBJSENSE" not in sections.settings:
        return "max" if PULP_SENSE.search(tokens.data, 0, tokens.starts[sections.tables["ROWS"].first[0]]) else "min"
    k = sections.settings["OBJSENSE"]
    if (word := tokens[k].lower().decode("latin-1")) not in SENSES:
        raise tokens.error(k, "OBJSENSE must be MIN or MAX, not {}")
    return SENSES[word]


def _rows(tokens: Tokens, lines: Lines) -> tuple[Positions, Indices]:
    """The name and the type of each row."""
    if not lines.first.size:
        raise tokens.error(-1, "the file has no ROWS")
    types = tokens.which(lines.first, ROW_TYPES)
    tokens.refuse(lines.first, types < 0, "a row's type must be N, L, G or E, not {}")
    tokens.refuse(lines.first, lines.count != 2, "a row of type {} takes one name")
    declared = lines.first + 1
    _refuse_repeats(tokens, declared, tokens.distinct(declared)[0], "a second row is called {}")
    return declared, types


def _objective(tokens: Tokens, sections: Sections, declared: Positions, types: Indices) -> Mask:
    """The N row that OBJNAME picks, or else the first, if there is one."""
    if "OBJNAME" not in sections.settings:
        return np.isin(np.arange(len(types)), np.flatnonzero(types == FREE)[:1])
    k = sections.settings["OBJNAME"]
    picked: Mask = (types == FREE) & (tokens.lookup(declared, np.array([k])) == 0)
    if not picked.any():
        raise tokens.error(k, "OBJNAME names {}, which is not an N row")
    return picked


def _without_markers(tokens: Tokens, lines: Lines) -> tuple[Lines, Mask]:
    """The lines of COLUMNS that hold entries, and which of them lie between integer markers."""
    is_marker = tokens.among(lines.first + 1, "'marker'")
    at = lines.first[is_marker] + lines.count[is_marker] - 1
    kinds = tokens.which(at, ["'intend'", "'intorg'"])
    tokens.refuse(at, kinds < 0, "the marker {} is not supported")
    marked = np.append(0, kinds)[np.cumsum(is_marker)] == 1
    return lines[~is_marker], marked[~is_marker]


def _pairs(tokens: Tokens, lines: Lines, declared: Positions) -> tuple[Positions, Indices, Floats]:
    """The one or two pairs of row and value that end each line: the row's token, the row, and the value."""
    pairs = lines.count // 2
    at = np.repeat(lines.first + lines.count % 2, pairs)
    at[1:] += 2 * (at[1:] == at[:-1])
    rows = tokens.lookup(at, declared)
    tokens.refuse(at, rows < 0, "{} is not among the ROWS")
    return at, rows, tokens.numbers(at + 1)


def _row_values(tokens: Tokens, lines: Lines, declared: Positions, may_be: tuple[Mask, Mask]) -> Floats:
    """What RHS or RANGES gives each row, or NaN. `may_be` says which rows can take minus, and plus, infinity."""
    tokens.refuse(lines.first, lines.count > 5, "{} takes one or two pairs of row and value")
    at, rows, values = _pairs(tokens, lines, declared)
    _refuse_second_set(tokens, lines.first[lines.count % 2 == 1])
    _refuse_repeats(tokens, at, rows, "row {} is given a second value")
    values = with_infinities(values)
    refuse_bad_numbers(tokens, at + 1, values, np.isinf(values) & np.where(values < 0, *(may[rows] for may in may_be)))
    given = np.full(len(declared), np.nan)
    given[rows] = values
    return given


def _row_bounds(
    tokens: Tokens, sections: Sections, declared: Positions, types: Indices, objective: Mask
) -> tuple[Floats, Floats, Floats]:
    """The right-hand side, the lower bound and the upper bound of each row."""
    unused = (types == FREE) & ~objective
    rhs = _row_values(
        tokens, sections.tables["RHS"], declared, (unused | (types == AT_LEAST), unused | (types == AT_MOST))
    )
    rhs[np.isnan(rhs)] = 0
    ranges = _row_values(tokens, sections.tables["RANGES"], declared, (np.isfinite(rhs), np.isfinite(rhs)))
    tokens.refuse(declared, np.isinf(rhs) & ~np.isnan(ranges), "row {} has a range around an infinite right-hand side")
    width = np.where(np.isnan(ranges), np.where(types == EQUAL, 0, np.inf), abs(ranges))
    downward = (types == AT_MOST) | ((types == EQUAL) & (ranges < 0))
    free = (types == FREE) | np.isinf(rhs)
    near = np.where(free, 0, rhs)
    far = add(near, np.where(downward, -width, width))
    return rhs, np.where(free, -np.inf, np.minimum(near, far)), np.where(free, np.inf, np.maximum(near, far))


def _bound_variables(tokens: Tokens, lines: Lines, names: Positions, variables: Variables) -> None:
    first, count = lines.first, lines.count
    types = tokens.which(first, BOUND_TYPES)
    semi = tokens.among(first, "sc", "si")
    tokens.refuse(first + 1 + (count > 2), semi, "every variable must be 0-1 or fixed, and {} is semi-continuous")
    tokens.refuse(first, types < 0, "{} is not a type of bound")
    valued = types < FR
    tokens.refuse(first, (count > 4) | (count < 2 + valued), "a bound {} takes the name of a set, a column and a value")
    # The set's name may be left out, and BV may carry a value: `BV a b` can be read in two ways.
    second, third = (tokens.lookup(np.minimum(first + k, len(tokens) - 1), names) for k in (1, 2))
    has_set = (count == 4) | ((count == 3) & ~valued & ((third >= 0) | (second < 0)))
    at, cols = first + 1 + has_set, np.where(has_set, third, second)
    tokens.refuse(at, cols < 0, "{} is not among the COLUMNS")
    _refuse_second_set(tokens, first[has_set] + 1)
    values = tokens.numbers(at + 1)
    tokens.refuse(at + 1, (count > 2 + has_set) & np.isnan(values), "expected a number, not {}")
    low = np.select([np.isin(types, [LO, LI, FX]), np.isin(types, [FR, MI])], [values, -np.inf], np.nan)
    high = np.select([np.isin(types, [UP, UI, FX]), np.isin(types, [FR, PL])], [values, np.inf], np.nan)
    variables.binary |= variables.integer  # by custom, a marked integer with no bound at all is 0-1
    variables.binary[cols] = False
    variables.binary[cols[types == BV]] = True
    variables.integer[cols[np.isin(types, [LI, UI])]] = True
    variables.bound(cols, low, high)


def _refuse_second_set(tokens: Tokens, at: Positions) -> None:
    tokens.refuse(at, tokens.distinct(at)[0] > 0, "{} opens a second set in this section; keep only the one meant")


def _refuse_repeats(tokens: Tokens, at: Positions, keys: NDArray[np.integer], cause: str) -> None:
    if not np.diff(np.sort(keys)).all():
        repeated = np.ones(len(keys), np.bool_)
        repeated[np.unique(keys, return_index=True)[1]] = False
        tokens.refuse(at, repeated, cause)
