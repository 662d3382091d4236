"""Replies as text for people."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

Fields = Mapping[str, Any]  # a reply, or a part of one, as decoded JSON

MOST_SHOWN = 200  # of the variables that are 1, and of the rows in conflict
WIDTH = 100


def label(name: str) -> str:
    """A name as text that no terminal acts on, and that shows where it ends: quoted and escaped, if it has to be."""
    return name if name and name.isprintable() and " " not in name else repr(name)


def labels(names: Sequence[str] | None, n: int) -> list[str]:
    return [f"x[{j}]" for j in range(n)] if names is None else list(map(label, names))


def figures(reply: Fields) -> dict[str, str]:
    """The objective, the bound and the gap, as far as they are known."""
    known = {name: _number(value) for name in ("objective", "bound") if (value := reply.get(name)) is not None}
    return known if reply.get("gap") is None else known | {"gap": f"{100 * reply['gap']:.3g}%"}


def of_solve(reply: Fields) -> Iterator[str]:
    facts = {"status": reply["status"], **figures(reply), "time": f"{reply['seconds']:.3f} s"}
    if "objective" in facts:
        facts["objective"] += f" ({reply['sense']})"
    yield from (f"{name:11}{value}" for name, value in facts.items())
    if reply["conflict"] is not None:
        yield "\nThese rows, counted from 0, cannot all hold:"
        yield from _listed([str(row) for row in reply["conflict"]])
    names = labels(reply["names"], len(reply["x"] or ()))
    for rank, solution in enumerate(reply["solutions"], 1):
        ones = [name for name, value in zip(names, solution["x"], strict=True) if value]
        which = f" in solution {rank}, of objective {figures(solution)['objective']}" * (len(reply["solutions"]) > 1)
        yield f"\nSet to 1{which} ({len(ones):,} of {len(names):,}):"
        yield from _listed(ones)


def of_comparison(comparison: Fields) -> Iterator[str]:
    rows = [("", "status", "objective", "time")]
    for solver in "ltmn", "cbc":
        reply = comparison[solver]
        rows.append((solver, reply["status"], figures(reply).get("objective", "-"), f"{reply['seconds']:.3f} s"))
    width = max(len(row[2]) for row in rows)
    yield from (f"{solver:6}{status:12}{objective:{width}}  {time}" for solver, status, objective, time in rows)
    yield f"\nwinner: {comparison['winner'] or 'none, as the comparison was interrupted'}"


def _number(value: float) -> str:
    return f"{value:.15g}" if value % 1 else str(int(value))


def _listed(words: list[str]) -> list[str]:
    more = f" ... and {len(words) - MOST_SHOWN:,} more" * (len(words) > MOST_SHOWN)
    wrapper = textwrap.TextWrapper(WIDTH, "  ", "  ", break_long_words=False, break_on_hyphens=False)
    return wrapper.wrap(" ".join(words[:MOST_SHOWN]) + more)
