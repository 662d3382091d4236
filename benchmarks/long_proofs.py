"""Time to proof beside HiGHS, on the problems of some suites that HiGHS proves in 30 seconds.

python -m benchmarks.long_proofs orlib miplib --instances FOLDER
"""

import argparse
from pathlib import Path
from statistics import geometric_mean

import httpx

from benchmarks.results import US, Results
from benchmarks.running import run_ours, run_peers
from benchmarks.scoring import gap, table
from benchmarks.server import running_server
from benchmarks.suites import add_suite_arguments, entries

LIMIT = 30.0
OUR_LIMIT = 60.0  # so that a proof within twice HiGHS's time is never cut off


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add_suite_arguments(parser)
    parser.add_argument("--results", type=Path, default=Path("runs/race.jsonl"))
    parser.add_argument("--again", action="store_true", help="run ltmn again and reuse HiGHS's results")
    arguments = parser.parse_args()
    results = Results(arguments.results)
    known = [entry for suite in arguments.suites for entry in entries(suite, arguments.instances, arguments.seed)]
    run_peers(results, known, ["HiGHS"], LIMIT)
    rows, ratios, within = [], [], 0
    with running_server() as url, httpx.Client(base_url=url, timeout=None) as client:
        for entry in known:
            if not ((highs := results.get(entry.name, "HiGHS", LIMIT)) and highs.proved):
                continue
            if (ours := results.get(entry.name, US, OUR_LIMIT)) is None or arguments.again:
                results.add(ours := run_ours(client, entry, OUR_LIMIT))
            if ours.proved and ours.value != highs.value and gap(ours.value, highs.value) > 1e-7:
                raise SystemExit(f"{entry.name}: we prove {ours.value} where HiGHS proves {highs.value}")
            ratios.append(ours.seconds / highs.seconds)
            within += ours.proved and ours.seconds <= 2 * highs.seconds + 0.2
            seconds = f"{ours.seconds:.3f}" if ours.proved else "unproved"
            rows.append([entry.name, seconds, f"{highs.seconds:.3f}", f"{ratios[-1]:.3f}"])
    print(table(["Problem", "ltmn, s", "HiGHS, s", "Ratio"], rows))
    print(f"\nGeometric mean {geometric_mean(ratios):.3f}, with an unproved problem at {OUR_LIMIT:g} s.", end=" ")
    print(f"Within twice HiGHS's time plus 0.2 s: {within} of {len(rows)}.")


if __name__ == "__main__":
    main()
