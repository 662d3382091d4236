"""From the results of a race to its tables."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import geometric_mean

from benchmarks.suites import Entry

US, BEST_OF_PEERS = "ltmn", "best of peers"
FLOOR = 1e-4  # keeps a gap of 0 from ruling a geometric mean
PUBLISHED_DIGITS = 1e-9  # relative: values closer than this are the same


@dataclass(frozen=True)
class Result:
    problem: str
    sense: str
    solver: str
    limit: float
    value: float | None  # of an answer that passed the check
    seconds: float
    status: str

    @property
    def late(self) -> bool:
        """Whether we missed the promised deadline, which forfeits our answer. A peer keeps its own."""
        return self.solver == US and self.seconds > 1.05 * self.limit + 0.02


def gap(value: float | None, best: float | None) -> float:
    if value is None or best is None:
        return 1.0
    return (
        0.0 if math.isclose(value, best, rel_tol=PUBLISHED_DIGITS) else abs(value - best) / max(abs(value), abs(best))
    )


def typical(gaps: Iterable[float]) -> float:
    return max(geometric_mean([gap + FLOOR for gap in gaps]) - FLOOR, 0.0)


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    return "\n".join("| " + " | ".join(map(str, row)) + " |" for row in [header, ["---"] * len(header), *rows])


def gaps_by_solver(entry: Entry, results: list[Result], limit: float) -> dict[str, float]:
    """Against the best value published or found by any solver under any limit."""
    own = [result for result in results if result.problem == entry.name]
    values = [value for value in [entry.published, *(result.value for result in own)] if value is not None]
    best = (max if own[0].sense == "max" else min)(values, default=None)
    gaps = {result.solver: gap(None if result.late else result.value, best) for result in own if result.limit == limit}
    return gaps | {BEST_OF_PEERS: min((value for solver, value in gaps.items() if solver != US), default=1.0)}


def report(entries: list[Entry], results: list[Result], limit: float) -> str:
    gaps = {entry.name: gaps_by_solver(entry, results, limit) for entry in entries if not entry.infeasible}
    solvers = [solver for solver in next(iter(gaps.values())) if all(solver in line for line in gaps.values())]
    each = table(["Problem", *solvers], ([name, *(f"{line[s]:.3%}" for s in solvers)] for name, line in gaps.items()))
    summary = table(
        ["Solver", "Typical gap", "No answer", "ltmn better", "ltmn equal", "ltmn worse"],
        (_summary(solver, [(line[US], line[solver]) for line in gaps.values()]) for solver in solvers),
    )
    ours = [result for result in results if result.solver == US and result.limit == limit]
    infeasible = [f"{r.problem}: {r.status}" for r in ours if r.problem not in gaps]
    notes = [
        f"Slowest reply: {max(result.seconds for result in ours):.3f} s. Late: {sum(result.late for result in ours)}.",
        f"Proved optimal: {sum(result.status == 'optimal' for result in ours)} of {len(gaps)}.",
        *([f"Infeasible problems: {', '.join(infeasible)}."] if infeasible else []),
    ]
    return "\n\n".join([each, summary, " ".join(notes)])


def _summary(solver: str, pairs: list[tuple[float, float]]) -> list[object]:
    """`pairs` holds our gap and this solver's on each problem."""
    signs = [(theirs > ours) - (theirs < ours) for ours, theirs in pairs]
    counts: list[object] = ["", "", ""] if solver == US else [signs.count(sign) for sign in (1, 0, -1)]
    return [solver, f"{typical(theirs for _, theirs in pairs):.4%}", sum(theirs == 1 for _, theirs in pairs), *counts]
