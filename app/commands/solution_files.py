"""Solution files in MIPLIB's format: `=obj= VALUE`, and then a name and a value on each line."""

import math
from collections.abc import Sequence
from pathlib import Path

from typer import BadParameter

from app.commands.summary import Fields, labels

WHOLE = 1e-4  # how far from 0 or 1 another solver may have left a value


def write_solution(path: Path, reply: Fields) -> None:
    """With no solution it is written all the same, so that an older one is never taken for the answer."""
    if reply["x"] is None:
        lines = ["=infeas=\n"] if reply["status"] == "infeasible" else []
    else:
        values = zip(labels(reply["names"], len(reply["x"])), reply["x"], strict=True)
        lines = [f"=obj= {reply['objective']!r}\n", *(f"{name} {value}\n" for name, value in values)]
    path.write_text("".join(lines), encoding="utf-8")


def read_start(path: Path, names: Sequence[str] | None, n: int) -> list[int]:
    """A variable that the file leaves out is 0. A name that the problem lacks is passed over, unless all are."""
    position = {name: j for j, name in enumerate(labels(names, n))}
    given: dict[int, int] = {}
    unknown = None
    for number, line in enumerate(path.read_text(encoding="utf-8-sig", errors="replace").split("\n"), 1):
        name, *value = line.strip().rsplit(maxsplit=1) or ["#"]
        if name in position:
            given[position[name]] = _bit("".join(value), number)
        elif not name.startswith(("#", "=")):
            unknown = unknown or f"line {number} has {name[:60]!r}"
    if unknown and not given:
        raise BadParameter(f"it names no variable of the problem; {unknown}", param_hint="--start")
    return [given.get(j, 0) for j in range(n)]


def _bit(text: str, line: int) -> int:
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not (abs(value) <= WHOLE or abs(value - 1) <= WHOLE):
        raise BadParameter(f"line {line}: the value must be 0 or 1, not {text[:60]!r}", param_hint="--start")
    return round(value)
