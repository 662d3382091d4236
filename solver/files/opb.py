"""The OPB format of the pseudo-Boolean competitions, with linear terms only."""

import re
from dataclasses import replace

import numpy as np

from solver.files.algebra import END, LABEL, NAME, NUMBER, Stream, classify, read_statements, row_bounds, split_opb
from solver.files.draft import SENSES, Draft, Variables
from solver.files.messages import quoted
from solver.files.numerals import as_text
from solver.files.tokens import Tokens
from solver.problem import BadInput, Limits

DECLARED_ROWS = re.compile(rb"#constraint=\s*(\d{1,18})")
VARIABLE = re.compile(r"[^\W\d][^\s~]*")


def read_opb(data: bytes, limits: Limits) -> Draft:
    tokens = Tokens.cut(data, split_opb, limits)
    kinds, values = classify(tokens)
    heads = as_text(data)[tokens.starts]
    kinds[heads == ord(";")] = END
    if kinds[-1] != END:
        raise tokens.error(-1, "the file is cut short: no ; follows {}")
    labels = np.flatnonzero(kinds == LABEL)
    wrong = (labels > 0) | ~tokens.among(labels, *SENSES)
    tokens.refuse(labels, wrong, "{} is not supported; only the first statement has a label, min: or max:")

    times = (heads == ord("*")) & (np.roll(kinds, 1) == NUMBER) & (np.roll(kinds, -1) == NAME)  # as in `+2*x1`
    at = np.flatnonzero(~times)
    stream = Stream(kinds[at], values[at], np.zeros(len(at), np.bool_), False, True)
    rows = read_statements(tokens, at, stream, objective=labels.size > 0)
    declared = DECLARED_ROWS.search(data, 0, tokens.starts[0])
    if declared and int(declared[1]) > len(rows.lower) - 1:
        raise BadInput(
            f"the file is cut short: it declares {int(declared[1])} constraints and has {len(rows.lower) - 1}"
        )

    negated = (heads == ord("~")) & (kinds == NAME)
    names = replace(tokens, starts=tokens.starts + negated)
    ids, firsts = names.distinct(rows.at[rows.named])
    # x1, x2, ... x10 come in that order, wherever each is first used. A name that is not so numbered counts as 0.
    numbers = np.nan_to_num(replace(names, starts=names.starts + 1).numbers(firsts))
    order = np.argsort(numbers, kind="stable")
    variables = Variables(names, firsts[order], limits)
    variables.binary[:] = True
    for name in variables.names:
        if not VARIABLE.fullmatch(name):
            raise BadInput(f"{quoted(name)} is not the name of a variable")

    cols = np.full(len(rows.at), len(firsts), np.int32)
    cols[rows.named] = np.argsort(order)[ids]
    flipped = negated[rows.at]  # a ~x is a - a x
    return Draft(
        SENSES[tokens[0].lower().decode()] if labels.size else "min",
        variables,
        np.append(rows.rows, rows.rows[flipped]),
        np.append(cols, np.full(flipped.sum(), len(firsts), np.int32)),
        np.append(np.where(flipped, -rows.values, rows.values), rows.values[flipped]),
        *row_bounds(tokens, rows),
    )
