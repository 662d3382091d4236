"""The CPLEX LP format."""

import numpy as np

from solver.files.algebra import (
    END,
    NAME,
    NUMBER,
    RELATION,
    SIGN,
    Stream,
    classify,
    read_statements,
    row_bounds,
    split_lp,
)
from solver.files.draft import SENSES, Draft, Variables
from solver.files.tokens import Positions, Tokens
from solver.problem import BadInput, Bits, Floats, Limits

SECTIONS = {
    "objective": list(SENSES),
    "rows": ["subject to", "such that", "st", "st.", "s.t.", "lazy constraints", "user cuts"],
    "bounds": ["bounds", "bound"],
    "binary": ["binaries", "binary", "bin"],
    "general": ["generals", "general", "gen", "integers", "integer"],
    "semi": ["semi - continuous", "semis", "semi"],
    "sos": ["sos"],
    "end": ["end"],
}
KEYWORDS = [(phrase.split(), section) for section, phrases in SECTIONS.items() for phrase in phrases]
MAX_SECTIONS = 100


def read_lp(data: bytes, limits: Limits) -> Draft:
    tokens = Tokens.cut(data, split_lp, limits)
    kinds, values = classify(tokens)
    names = np.flatnonzero(kinds == NAME)
    infinite = names[tokens.among(names, "inf", "infinity")]
    kinds[infinite], values[infinite] = NUMBER, np.inf
    sections = _sections(tokens, kinds)
    tokens.refuse(sections["sos"], kinds[sections["sos"]] != END, "special ordered sets are not supported")
    semi, binary, general = (_listed(tokens, kinds, sections[section]) for section in ("semi", "binary", "general"))
    if semi.size:
        raise tokens.error(semi[0], "every variable must be 0-1 or fixed, and {} is semi-continuous")

    at = np.concatenate([sections["objective"], sections["rows"]])
    rows = read_statements(tokens, at, Stream(kinds[at], values[at], tokens.fresh[at], False, False), objective=True)
    bounded, low, high = _bounds(tokens, kinds, values, sections["bounds"])

    uses = [rows.at[rows.named], bounded, binary, general]
    ids, firsts = tokens.distinct(np.concatenate(uses))
    in_rows, in_bounds, in_binary, in_general = np.split(ids, np.cumsum([len(use) for use in uses[:-1]]))
    variables = Variables(tokens, firsts, limits)
    variables.bound(in_bounds, low, high)
    variables.binary[in_binary] = variables.integer[in_general] = True
    cols = np.full(len(rows.at), len(firsts), np.int32)
    cols[rows.named] = in_rows
    return Draft(SENSES[tokens[0].lower().decode()], variables, rows.rows, cols, rows.values, *row_bounds(tokens, rows))


def _sections(tokens: Tokens, kinds: Bits) -> dict[str, Positions]:
    """The tokens of each section, up to and with the next keyword, whose kind becomes END."""
    found = _keywords(tokens, kinds)
    if not found or found[0][0] != 0 or found[0][2] != "objective":
        raise tokens.error(0, "a CPLEX LP file opens with Minimize or Maximize, not {}")
    parts: dict[str, list[Positions]] = {section: [np.arange(0)] for section in SECTIONS}
    for (k, after, section), following in zip(found, [*found[1:], None], strict=True):
        if section == "objective" and k > 0:
            raise tokens.error(k, "{} opens a second objective")
        if section == "end":
            if after < len(tokens):
                raise tokens.error(after, "{} follows End, and would be lost")
            return {section: np.concatenate(at) for section, at in parts.items()}
        if following:
            parts[section].append(np.arange(after, following[0] + 1))
            kinds[following[0]] = END
    raise BadInput("the file is cut short, or is not in CPLEX's LP format: it has no End")


def _keywords(tokens: Tokens, kinds: Bits) -> list[tuple[int, int, str]]:
    """Each keyword's first token, the token after it, and its section."""
    found = []
    for k in _keyword_candidates(tokens, kinds):
        words = [tokens[i].lower().decode("latin-1") for i in range(k, min(k + 4, len(tokens)))]
        for phrase, section in KEYWORDS:
            if words[: len(phrase)] == phrase:
                found.append((k, k + len(phrase) + (words[len(phrase) :][:1] == [":"]), section))
                break
    return found


def _keyword_candidates(tokens: Tokens, kinds: Bits) -> list[int]:
    """Keywords open a line. So may a variable called `bin` or `end`, but that is also used where no keyword can be."""
    at = np.flatnonzero(kinds == NAME)
    at = at[tokens.among(at, *{phrase[0] for phrase, _ in KEYWORDS})]
    after = np.minimum(at + 1, len(tokens) - 1)
    next_on_line = np.where(tokens.fresh[after], END, kinds[after])
    in_a_statement = ~tokens.fresh[at] | (next_on_line == RELATION) | ((kinds[at - 1] == SIGN) & (next_on_line != NAME))
    spelling = tokens.distinct(at)[0]
    indented = ~tokens.unindented(at) & ~in_a_statement
    # Such a word, alone on a line, is the variable; unless the file sets the keyword apart by not indenting it.
    variable = np.isin(spelling, spelling[in_a_statement]) & (indented | ~np.isin(spelling, spelling[indented]))
    keyword = ~in_a_statement & (~variable | (at == len(tokens) - 1))
    return [0, *at[keyword & (at > 0)][:MAX_SECTIONS].tolist()]


def _listed(tokens: Tokens, kinds: Bits, at: Positions) -> Positions:
    names: Positions = at[kinds[at] != END]
    tokens.refuse(names, kinds[names] != NAME, "expected the name of a variable, not {}")
    return names


def _bounds(tokens: Tokens, kinds: Bits, values: Floats, at: Positions) -> tuple[Positions, Floats, Floats]:
    """Each bound's variable, and its two sides or NaN, in the file's order."""
    if not at.size:
        return at, np.empty(0), np.empty(0)
    word = tokens.among(at, "free") & ~tokens.fresh[at] & (kinds[at - 1] == NAME)
    free = at[word] - 1
    at = at[~word & ~np.roll(word, -1)]
    bounds = read_statements(tokens, at, Stream(kinds[at], values[at], tokens.fresh[at], True, False), objective=False)
    single = np.bincount(bounds.rows, bounds.named & (bounds.values == 1), len(bounds.lower)) == 1
    single &= np.bincount(bounds.rows, minlength=len(bounds.lower)) == 1
    tokens.refuse(bounds.closers[1:], ~single[1:], "the bound that ends with {} must be on one plain variable")
    bounded = np.append(bounds.at, free)
    order = np.argsort(bounded, kind="stable")
    low, high = (
        np.append(side[1:], np.full(len(free), far)) for side, far in [(bounds.lower, -np.inf), (bounds.upper, np.inf)]
    )
    return bounded[order], low[order], high[order]
