"""The JSON form of a problem, in both directions."""

from typing import Any

import msgspec
import numpy as np
from msgspec import Raw
from numpy.typing import NDArray

from app.parsing.arrays import read_matrix, read_vector
from app.parsing.fields import Objective, RowSense
from app.parsing.matrices import Matrices
from app.parsing.members import NULL, Members, decode, decode_values
from solver.files.messages import quoted
from solver.problem import BadInput, Floats, Limits, Problem

OBJECTIVE_FIELDS = tuple(Objective.model_fields)
SENSES = msgspec.json.Decoder(list[RowSense])
NAMES = msgspec.json.Decoder(list[str])


def problem_from_json(members: Members, limits: Limits, tolerance: float, earlier: Matrices | None = None) -> Problem:
    for field in ("c", "A", "b"):
        if field not in members:
            raise BadInput(f"{field}: is required")
    objective = Objective.checked(decode_values(members, OBJECTIVE_FIELDS))
    c = read_vector(members["c"], "c", limits.variables, "over the limit of {:,} variables")
    if len(c) == 0:
        raise BadInput("c: must have at least one entry")
    b = read_vector(members["b"], "b", limits.rows, "over the limit of {:,} rows")
    lower, upper = _bounds(members.get("senses", NULL), b)
    names = _names(members.get("names", NULL), len(c))
    A = (earlier.read if earlier else read_matrix)(members["A"], len(b), len(c), limits.nonzeros)
    return Problem(c, A, lower, upper, objective.sense, objective.offset, names, tolerance)


def _bounds(raw: Raw, b: Floats) -> tuple[Floats, Floats]:
    given = [] if raw == NULL else _strings(raw, SENSES, "senses", len(b), "b")
    if given.count("<=") == len(given):
        return np.full(len(b), -np.inf), b
    senses = np.array(given, "U2")
    return np.where(senses == "<=", -np.inf, b), np.where(senses == ">=", np.inf, b)


def _names(raw: Raw, n: int) -> list[str] | None:
    if raw == NULL:
        return None
    names = _strings(raw, NAMES, "names", n, "c")
    if len(set(names)) < n:
        first: dict[str, int] = {}
        j = next(j for j, name in enumerate(names) if first.setdefault(name, j) != j)
        raise BadInput(f"names[{j}]: {quoted(names[j])} is also names[{first[names[j]]}]")
    return names


def _strings(raw: Raw, decoder: msgspec.json.Decoder[Any], field: str, length: int, owner: str) -> list[str]:
    text = bytes(raw)
    if text.count(b'"') - text.count(b'\\"') > 2 * length + 2_000:  # far too many: do not build them to count them
        raise BadInput(f"{field}: has over {length} entries, but {owner} has {length}")
    strings: list[str] = decode(text, decoder, field)
    if len(strings) != length:
        raise BadInput(f"{field}: has {len(strings)} entries, but {owner} has {length}")
    return strings


def rows_in_json(problem: Problem) -> NDArray[np.intp]:
    """Which row of `problem` each row of its JSON form is.

    A row with two different bounds keeps its place with the upper one, and comes again at the end with the lower.
    """
    has_lower, has_upper = np.isfinite(problem.lower), np.isfinite(problem.upper)
    ranged = has_lower & has_upper & (problem.lower != problem.upper)
    return np.concatenate([np.flatnonzero(has_lower | has_upper), np.flatnonzero(ranged)])


def problem_to_json(problem: Problem) -> dict[str, Any]:
    """The body of a request for `problem`, with a sparse `A`."""
    rows = rows_in_json(problem)
    A, lower, upper = problem.A[rows].tocoo(), problem.lower[rows], problem.upper[rows]
    upper[np.count_nonzero(np.isfinite(problem.lower) | np.isfinite(problem.upper)) :] = np.inf  # those that come again
    return {
        "c": problem.c.tolist(),
        "A": {"rows": A.row.tolist(), "cols": A.col.tolist(), "values": A.data.tolist()},
        "b": np.where(np.isfinite(upper), upper, lower).tolist(),
        "senses": np.select([lower == upper, np.isfinite(upper)], ["==", "<="], ">=").tolist(),
        "sense": problem.sense,
        "offset": problem.offset,
        "names": None if problem.names is None else list(problem.names),
    }
