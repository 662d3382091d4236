"""The race: ltmn over HTTP beside its peers in process, on the same problems and with the same time limits.

    python -m benchmarks.race generated orlib --instances FOLDER --limits 1 10 --figure race.png

Each result is appended to a file as it comes, so a run that is stopped goes on where it was.
"""

import argparse
from pathlib import Path

import httpx

from benchmarks.peers import PEERS
from benchmarks.results import US, Results
from benchmarks.running import run_ours, run_peers
from benchmarks.scoring import BEST_OF_PEERS, gaps_at, is_unbeatable, report, tenfold_report, typical
from benchmarks.server import running_server
from benchmarks.suites import Entry, add_suite_arguments, entries


def plot(suites: dict[str, list[Entry]], results: Results, path: Path) -> None:
    """The typical gap against the time limit, at each limit for which a solver has all its results."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(3.8 * len(suites) + 1, 3.4), layout="constrained")
    for axes, (suite, known) in zip(figure.subplots(1, len(suites), squeeze=False)[0], suites.items(), strict=True):
        gaps = {limit: gaps_at(known, results, limit) for limit in sorted({r.limit for r in results.of(known[0].name)})}
        for solver in [US, *PEERS, BEST_OF_PEERS]:
            points = {limit: 100 * typical(line[solver].values()) for limit, line in gaps.items() if solver in line}
            style = "k.:" if solver == BEST_OF_PEERS else ".-"
            axes.loglog(list(points), list(points.values()), style, label=solver, linewidth=3 if solver == US else 1.2)
        axes.set(title=suite, xlabel="Time limit, s")
        axes.yaxis.set_major_formatter("{x:g}%")
        axes.xaxis.set_major_formatter("{x:g}")
    figure.axes[0].set_ylabel("Typical gap")
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    figure.savefig(path, dpi=90)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add_suite_arguments(parser)
    parser.add_argument("--peers", nargs="*", choices=list(PEERS), default=list(PEERS))
    parser.add_argument("--limits", nargs="+", type=float, default=[1.0], help="seconds for each solver and problem")
    parser.add_argument("--tenfold", action="store_true", help="also set our 1 s against the peers' 10 s")
    parser.add_argument("--figure", type=Path, help="where to draw the gap against the limit")
    parser.add_argument("--results", type=Path, default=Path("runs/race.jsonl"))
    parser.add_argument("--again", action="store_true", help="run ltmn again and reuse the peers' results")
    arguments = parser.parse_args()
    results = Results(arguments.results)
    suites = {suite: list(entries(suite, arguments.instances, arguments.seed)) for suite in arguments.suites}
    everything = [entry for known in suites.values() for entry in known]
    with running_server() as url, httpx.Client(base_url=url, timeout=None) as client:
        for limit in arguments.limits:
            for entry in everything:
                if arguments.again or results.get(entry.name, US, limit) is None:
                    results.add(run_ours(client, entry, limit))
    for limit in arguments.limits:
        run_peers(results, everything, arguments.peers, limit)
    if arguments.tenfold:
        run_peers(results, [entry for entry in everything if not is_unbeatable(entry, results, 1.0)], PEERS, 10.0)

    for suite, known in suites.items():
        for limit in arguments.limits:
            print(f"\n## {suite}, {limit:g} s\n\n{report(known, results, limit)}")
        if arguments.tenfold:
            print(f"\n{tenfold_report(known, results, 1.0)}")
    if arguments.figure:
        plot(suites, results, arguments.figure)


if __name__ == "__main__":
    main()
