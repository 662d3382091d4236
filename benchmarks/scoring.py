"""From the results of a race to its tables."""

import math
from collections.abc import Iterable, Sequence
from statistics import geometric_mean
from typing import Any

from benchmarks.peers import PEERS
from benchmarks.results import US, Result, Results
from benchmarks.suites import Entry

BEST_OF_PEERS = "best of peers"
FLOOR = 1e-4  # keeps a gap of 0 from ruling a geometric mean
PUBLISHED_DIGITS = 1e-9  # relative: values closer than this are the same
PAUSE = 0.005  # seconds added to each time in a speed-up, so that two very short ones do not make a large ratio
ONE_SIDED = 10.0  # the speed-up when only one finds a solution

Gaps = dict[str, float]  # by problem
Trace = Sequence[tuple[float, float]]  # the seconds and the cost of each better solution


def gap(value: float | None, best: float | None) -> float:
    if value is None or best is None:
        return 1.0
    return (
        0.0 if math.isclose(value, best, rel_tol=PUBLISHED_DIGITS) else abs(value - best) / max(abs(value), abs(best))
    )


def typical(gaps: Iterable[float]) -> float:
    return max(geometric_mean([gap + FLOOR for gap in gaps]) - FLOOR, 0.0)


def speed_up(trace: Trace, rival: Trace) -> float:
    """How much sooner `trace` reached the worse of the two final costs than `rival` did."""
    if not (trace and rival):
        return float(ONE_SIDED ** (bool(trace) - bool(rival)))
    target = max(trace[-1][1], rival[-1][1])
    target += PUBLISHED_DIGITS * abs(target)
    own, theirs = (next(seconds for seconds, cost in steps if cost <= target) for steps in (trace, rival))
    return (theirs + PAUSE) / (own + PAUSE)


def trace_of(reply: Any) -> Trace:
    sign = 1 if reply["sense"] == "min" else -1
    return [(step["seconds"], sign * step["objective"]) for step in reply["trace"]]


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    return "\n".join("| " + " | ".join(map(str, row)) + " |" for row in [header, ["---"] * len(header), *rows])


def gap_of(result: Result, entry: Entry, results: Results) -> float:
    """Against the best value published, or found by any solver under any limit."""
    values = [value for value in [entry.published, *(r.value for r in results.of(entry.name))] if value is not None]
    return gap(None if result.late else result.value, (max if result.sense == "max" else min)(values, default=None))


def gaps_at(entries: list[Entry], results: Results, limit: float) -> dict[str, Gaps]:
    """For each solver that has run on all the feasible problems."""
    gaps, feasible = {}, [entry for entry in entries if not entry.infeasible]
    for solver in [US, *PEERS]:
        line = {e.name: gap_of(result, e, results) for e in feasible if (result := results.get(e.name, solver, limit))}
        if len(line) == len(feasible):
            gaps[solver] = line
    if all(peer in gaps for peer in PEERS):
        gaps[BEST_OF_PEERS] = {entry.name: min(gaps[peer][entry.name] for peer in PEERS) for entry in feasible}
    return gaps


def report(entries: list[Entry], results: Results, limit: float) -> str:
    gaps = gaps_at(entries, results, limit)
    each = table(["Problem", *gaps], ([name, *(f"{line[name]:.3%}" for line in gaps.values())] for name in gaps[US]))
    summary = table(
        ["Solver", "Typical gap", "No answer", "ltmn better", "ltmn equal", "ltmn worse"],
        (_summary(solver, gaps[US], line) for solver, line in gaps.items()),
    )
    ours = [result for entry in entries if (result := results.get(entry.name, US, limit))]
    infeasible = [f"{r.problem}: {r.status}" for r in ours if r.problem not in gaps[US]]
    notes = [
        f"Slowest reply: {max(result.seconds for result in ours):.3f} s. Late: {sum(result.late for result in ours)}.",
        f"Proved optimal: {sum(result.status == 'optimal' for result in ours)} of {len(gaps[US])}.",
        *([f"Infeasible problems: {', '.join(infeasible)}."] if infeasible else []),
    ]
    return "\n\n".join([each, summary, " ".join(notes)])


def _summary(solver: str, ours: Gaps, theirs: Gaps) -> list[object]:
    signs = [(theirs[name] > own) - (theirs[name] < own) for name, own in ours.items()]
    counts: list[object] = ["", "", ""] if solver == US else [signs.count(sign) for sign in (1, 0, -1)]
    return [solver, f"{typical(theirs.values()):.4%}", sum(value == 1 for value in theirs.values()), *counts]


def is_unbeatable(entry: Entry, results: Results, limit: float) -> bool:
    """Whether our answer has the best published value, so that a peer would have to set a record to beat it."""
    ours = results.get(entry.name, US, limit)
    return ours is not None and entry.published is not None and gap_of(ours, entry, results) == 0


def tenfold_report(entries: list[Entry], results: Results, limit: float) -> str:
    """The share of problems on which our answer is as good as any peer's in ten times as long."""
    ours, losses = gaps_at(entries, results, limit)[US], []
    for entry in (entry for entry in entries if entry.name in ours):
        rivals = [result for peer in PEERS if (result := results.get(entry.name, peer, 10 * limit))]
        theirs, peer = min(((gap_of(result, entry, results), result.solver) for result in rivals), default=(1.0, ""))
        if theirs < ours[entry.name]:
            losses.append([entry.name, f"{ours[entry.name]:.3%}", f"{theirs:.3%}, {peer}"])
    lost = table(["Lost on", f"ltmn, {limit:g} s", f"Best peer, {10 * limit:g} s"], losses)
    return f"Tenfold share: {1 - len(losses) / len(ours):.0%} ({len(ours) - len(losses)} of {len(ours)}).\n\n{lost}"
