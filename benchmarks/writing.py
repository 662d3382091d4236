"""A problem as files of each format."""

from pathlib import Path

import highspy
import numpy as np

from app.parsing import problem_to_json
from solver.problem import Problem

FORMATS = "mps", "lp", "opb"


def quiet_highs() -> highspy.Highs:
    highs = highspy.Highs()  # type: ignore[no-untyped-call]
    highs.setOptionValue("output_flag", False)
    return highs


def write_files(problem: Problem, folder: Path, stem: str = "problem") -> dict[str, Path]:
    """By format, for a problem of integers that is minimised. HiGHS writes the MPS and LP files. It knows no OPB."""
    paths = {form: folder / f"{stem}.{form}" for form in FORMATS}
    body = problem_to_json(problem)  # whose rows have one bound each
    senses, b, entries = np.array(body["senses"]), np.array(body["b"]), body["A"]
    start = np.searchsorted(entries["rows"], np.arange(len(b) + 1)).astype(np.int32)
    cols, values, n = np.array(entries["cols"], np.int32), np.array(entries["values"]), problem.n
    highs = quiet_highs()
    highs.addCols(n, problem.c, np.zeros(n), np.ones(n), 0, np.zeros(n, np.int32), cols[:0], values[:0])
    highs.changeColsIntegrality(n, np.arange(n, dtype=np.int32), np.ones(n, np.uint8))
    lower, upper = np.where(senses == "<=", -np.inf, b), np.where(senses == ">=", np.inf, b)
    highs.addRows(len(b), lower, upper, len(cols), start[:-1], cols, values)
    highs.writeModel(str(paths["mps"]))
    highs.writeModel(str(paths["lp"]))

    signs = np.where(senses == "<=", -1, 1)
    terms = [f"{a:+.0f} x{j + 1}" for a, j in zip(values * signs[entries["rows"]], cols.tolist(), strict=True)]
    sides = [f"{'=' if sense == '==' else '>='} {side:.0f} ;" for sense, side in zip(senses, signs * b, strict=True)]
    rows = [" ".join([*terms[start[i] : start[i + 1]], side]) for i, side in enumerate(sides)]
    objective = " ".join(f"{cost:+.0f} x{j + 1}" for j, cost in enumerate(problem.c))
    paths["opb"].write_text("\n".join([f"min: {objective} ;", *rows]))
    return paths
