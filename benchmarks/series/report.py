"""From the turns of the series to their tables."""

from collections.abc import Iterator
from statistics import geometric_mean, median

from benchmarks.scoring import gap, speed_up, table, typical
from benchmarks.series.running import MEMORY, OFF, OFF_AGAIN, OURS, START, WARM_PEERS, is_scored
from benchmarks.series.suite import Run
from benchmarks.series.turns import Turn, Turns

BETTER_PEER = "the better peer"


def report(runs: list[Run], turns: Turns) -> str:
    generated, real = [run for run in runs if not run.published], [run for run in runs if run.published]
    parts = [
        f"## Speed-up of {solver} over {rival}\n\n{_speed_ups(generated, turns, solver, rival)}"
        for solver, rival in [(MEMORY, OFF), (OFF_AGAIN, OFF), (MEMORY, START), (MEMORY, BETTER_PEER)]
        if any(_ratio(run, turns, solver, rival) for run in generated)
    ]
    if real:
        header = ["Series", "Solver", "Typical gap", "No answer", "Optimal", "Proved", "Time to a proof, s"]
        parts.append(f"## Real series\n\n{table(header, (row for run in real for row in _real_rows(run, turns)))}")
    ours = [(run, turn) for run in runs for turn in turns.of(run.name, MEMORY).values()]
    repeats = [turn.seconds for _, turn in ours if turn.repeat]
    late = sum(turn.seconds > 1.05 * run.limit + 0.02 for run, turn in ours)
    parts.append(f"With memory: {len(ours)} requests, {late} late, {len(repeats)} exact repeats.")
    if repeats:
        parts[-1] += f" Those are left out above, and took a median of {1000 * median(repeats):.1f} ms."
    return "\n\n".join(parts)


def _scored(run: Run, turns: Turns, solver: str) -> list[Turn]:
    done = turns.of(run.name, solver)
    return [done[k] for k in sorted(done) if k < run.length and is_scored(run, done[k]) and not done[k].repeat]


def _ratio(run: Run, turns: Turns, solver: str, rival: str) -> float | None:
    """None unless both have run. The better peer is taken for each request: the one that we gain least on."""
    own = _scored(run, turns, solver)
    rivals = [_scored(run, turns, name) for name in (WARM_PEERS if rival == BETTER_PEER else [rival])]
    if not own or any(len(theirs) != len(own) for theirs in rivals):
        return None
    return geometric_mean(
        min(speed_up(turn.trace, other.trace) for other in others) for turn, *others in zip(own, *rivals, strict=True)
    )


def _speed_ups(runs: list[Run], turns: Turns, solver: str, rival: str) -> str:
    ratios = {(run.kind, run.family): ratio for run in runs if (ratio := _ratio(run, turns, solver, rival))}
    kinds, families = (list(dict.fromkeys(names)) for names in zip(*ratios, strict=True))
    rows = []
    for kind in kinds:
        line = [ratios.get((kind, family)) for family in families]
        mean = geometric_mean(filter(None, line))
        rows.append([kind, f"**{mean:.2f}**", *(f"{ratio:.2f}" if ratio else "" for ratio in line)])
    return table(["Series", "All", *families], rows)


def _real_rows(run: Run, turns: Turns) -> Iterator[list[object]]:
    """All three are minimised. The time to a proof is a geometric mean over the problems that were proved."""
    for solver in (*OURS, *WARM_PEERS):
        if scored := _scored(run, turns, solver):
            gaps = [gap(turn.trace[-1][1] if turn.trace else None, run.published[turn.number]) for turn in scored]
            proofs = [turn.seconds for turn in scored if turn.proved]
            counts = sum(not turn.trace for turn in scored), gaps.count(0), f"{len(proofs)} of {len(scored)}"
            yield [
                run.family,
                solver,
                f"{typical(gaps):.3%}",
                *counts,
                f"{geometric_mean(proofs):.4f}" if proofs else "",
            ]
