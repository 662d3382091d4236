"""From the turns of the series to their tables."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from statistics import fmean, geometric_mean, median

from benchmarks.results import is_late
from benchmarks.scoring import Trace, gap, speed_up, table, typical
from benchmarks.series.running import MEMORY, OFF, OFF_AGAIN, OURS, START, WARM_PEERS
from benchmarks.series.suite import Run
from benchmarks.series.turns import Turn, Turns

Lines = list[list[Trace]]  # for each scored request, the solver's trace and then its rivals'
Measure = Callable[[Lines], float]


def report(runs: list[Run], turns: Turns) -> str:
    generated, real = [run for run in runs if not run.published], [run for run in runs if run.published]
    speeds = partial(_table, generated, turns, _speed_up, geometric_mean, "{:.2f}")
    leads = partial(_table, generated, turns, _lead, fmean, "{:+.2%}")
    header = ["Series", "Solver", "Typical gap", "No answer", "Optimal", "Proved", "Time to a proof, s"]
    tables = {
        "Speed-up over memory off": speeds([MEMORY, OFF]),
        "Memory off over itself": speeds([OFF_AGAIN, OFF]),
        "Speed-up over the last answer as start": speeds([MEMORY, START]),
        "Speed-up over the better peer": speeds([MEMORY, *WARM_PEERS]),
        "The same, with a peer's start counted as its answer at time 0": speeds([MEMORY, *WARM_PEERS], True),
        "Final answer, better than with memory off by": leads([MEMORY, OFF]),
        "Final answer, better than the better peer's or its start by": leads([MEMORY, *WARM_PEERS], True),
        "Real series": real and table(header, (row for run in real for row in _real_rows(run, turns))),
    }
    ours = [(run, turn) for run in runs for turn in turns.of(run.name, MEMORY).values()]
    repeats = [turn.seconds for _, turn in ours if turn.repeat]
    late = sum(is_late(turn.seconds, run.limit) for run, turn in ours)
    note = f"With memory: {len(ours)} requests, {late} late, {len(repeats)} exact repeats."
    if repeats:
        note += f" Those are left out above, and took a median of {1000 * median(repeats):.1f} ms."
    return "\n\n".join([*(f"## {title}\n\n{text}" for title, text in tables.items() if text), note])


def _scored(run: Run, turns: Turns, solver: str) -> list[Turn]:
    done = turns.of(run.name, solver)
    return [done[k] for k in sorted(done) if k < run.length and done[k].scored and not done[k].repeat]


def _trace(run: Run, turn: Turn, with_start: bool = False) -> Trace:
    """A late reply of ours counts as no answer."""
    if turn.solver in OURS:
        return [] if is_late(turn.seconds, run.limit) else turn.trace
    if with_start and turn.given is not None:
        return [(0.0, turn.given), *(step for step in turn.trace if step[1] < turn.given)]
    return turn.trace


def _speed_up(lines: Lines) -> float:
    """The better rival is taken for each request: the one with the better final answer, or else the sooner."""
    return geometric_mean(
        min((rival[-1][1] if rival else float("inf"), speed_up(own, rival)) for rival in rivals)[1]
        for own, *rivals in lines
    )


def _lead(lines: Lines) -> float:
    """The mean of the best rival's gap less our own, each to the better of the two."""
    leads = []
    for own, *rivals in lines:
        ours, theirs = own[-1][1] if own else None, min((rival[-1][1] for rival in rivals if rival), default=None)
        best = min((cost for cost in (ours, theirs) if cost is not None), default=None)
        leads.append(min(gap(theirs, best), 1) - min(gap(ours, best), 1))
    return fmean(leads)


def _table(
    runs: list[Run],
    turns: Turns,
    measure: Measure,
    mean: Callable[[list[float]], float],
    style: str,
    solvers: Sequence[str],
    with_start: bool = False,
) -> str:
    """A line for each kind of series and a column for each family, where all the solvers have run."""
    cells = {}
    for run in runs:
        scored = [[_trace(run, turn, with_start) for turn in _scored(run, turns, solver)] for solver in solvers]
        if scored[0] and all(len(traces) == len(scored[0]) for traces in scored):
            cells[run.kind, run.family] = measure([list(line) for line in zip(*scored, strict=True)])
    kinds, families = (list(dict.fromkeys(key[part] for key in cells)) for part in (0, 1))
    rows = []
    for kind in kinds:
        overall = mean([value for key, value in cells.items() if key[0] == kind])
        line = [style.format(cells[kind, family]) if (kind, family) in cells else "" for family in families]
        rows.append([kind, f"**{style.format(overall)}**", *line])
    return table(["Series", "All", *families], rows) if rows else ""


def _real_rows(run: Run, turns: Turns) -> Iterator[list[object]]:
    """All three are minimised. The time to a proof is a geometric mean over the problems that the solver proved."""
    for solver in (*OURS, *WARM_PEERS):
        if scored := _scored(run, turns, solver):
            finals = [trace[-1][1] if (trace := _trace(run, turn, with_start=True)) else None for turn in scored]
            gaps = [gap(final, run.published[turn.number]) for final, turn in zip(finals, scored, strict=True)]
            proofs = [turn.seconds for turn in scored if turn.proved]
            counts = finals.count(None), gaps.count(0), f"{len(proofs)} of {len(scored)}"
            yield [
                run.family,
                solver,
                f"{typical(gaps):.3%}",
                *counts,
                f"{geometric_mean(proofs):.4f}" if proofs else "",
            ]
