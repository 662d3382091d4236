"""Solution files in MIPLIB's format: `=obj= VALUE`, and then a name and a value on each line."""

import math
import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from typer import BadParameter

from app.commands.summary import Fields, label, labels

WHOLE = 1e-4  # how far from 0 or 1 another solver may have left a value
LINES = [  # each gives a name and a value, and the first to give a variable's name holds
    re.compile(r"(.*\S)\s+(\S+)"),  # MIPLIB, Gurobi and HiGHS
    re.compile(r"(\S+)\s+(\S+)\s+[(#].*"),  # SCIP, which adds the cost, or a line with a comment
    re.compile(r"\d+\s+(\S+)\s+(\S+)\s+\S+"),  # CBC, which adds the index and the cost
    re.compile(r'"?(.*[^"\s])"?\s*[,;=]"?([^,;="]*)"?'),  # a spreadsheet, or `x = 1`
    re.compile(r"(.+)()"),  # a name with no value, to be refused
]


def write_solution(path: Path, reply: Fields) -> None:
    """With no solution it is written all the same, so that an older one is never taken for the answer."""
    if reply["x"] is None:
        lines = ["=infeas=\n"] if reply["status"] == "infeasible" else []
    else:
        values = zip(labels(reply["names"], len(reply["x"])), reply["x"], strict=True)
        constants = ((label(name), value) for name, value in reply["constants"].items())
        lines = [f"{name} {value!r}\n" for name, value in [("=obj=", reply["objective"]), *values, *constants]]
    path.write_text("".join(lines), encoding="utf-8")


def read_start(data: bytes, names: Sequence[str] | None, n: int, constants: Iterable[str]) -> list[int]:
    """A variable that the file leaves out is 0. A line that names none is passed over with a notice, unless all are."""
    position = {name: j for spellings in (names or (), labels(names, n)) for j, name in enumerate(spellings)}
    known = {*position, *map(label, constants)}
    given: dict[int, int] = {}
    strays: list[tuple[int, str]] = []
    for number, raw in enumerate(data.splitlines(), 1):
        line = raw.decode("utf-8-sig", "replace").strip()
        entries = (match.groups() for form in LINES if (match := form.fullmatch(line)))
        name, value = next((entry for entry in entries if entry[0] in known), (None, ""))
        if name in position:
            if given.setdefault(position[name], bit := _bit(value, number)) != bit:
                raise BadParameter(f"line {number}: {name[:60]!r} already has another value", param_hint="--start")
        elif name is None and line and not line.startswith(("#", "=")):
            strays.append((number, line[:60]))
    if strays:
        first = "line {} has {!r}".format(*strays[0])
        if not given:
            raise BadParameter(f"it names no variable of the problem; {first}", param_hint="--start")
        print(f"ltmn: --start: lines that name no variable are passed over ({len(strays):,}); {first}", file=sys.stderr)
    return [given.get(j, 0) for j in range(n)]


def _bit(text: str, line: int) -> int:
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not (abs(value) <= WHOLE or abs(value - 1) <= WHOLE):
        raise BadParameter(f"line {line}: the value must be 0 or 1, not {text[:60]!r}", param_hint="--start")
    return round(value)
