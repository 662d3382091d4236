"""`ltmn solve` and `ltmn compare`, in this process or on a server."""

import sys
from pathlib import Path
from typing import Any

import msgspec

from app.commands import summary
from app.commands.progress import Progress
from app.commands.solution_files import write_solution

EXIT_CODES = {"optimal": 0, "feasible": 0, "infeasible": 3, "unknown": 4}


def run(
    compare: bool,
    file: Path,
    as_json: bool,
    output: Path | None = None,
    start: Path | None = None,
    url: str | None = None,
    key: str | None = None,
    **options: Any,
) -> int:
    """Give the exit code."""
    progress = Progress()
    with progress.shown():
        if url is None:
            from app.commands import local

            result = (local.compare if compare else local.solve)(local.read(file, start, options, progress), progress)
        else:
            from app.commands import remote

            with remote.connected(url, key) as client:
                result = (remote.compare if compare else remote.solve)(client, file, start, options, progress)
    ours = result["ltmn"] if compare else result
    try:
        if output:
            write_solution(output, ours)
    finally:  # neither a full disk nor a closed pipe is to lose the answer
        if as_json:
            sys.stdout.buffer.write(msgspec.json.encode(result) + b"\n")
        else:
            print(*(summary.of_comparison if compare else summary.of_solve)(result), sep="\n")
    return EXIT_CODES[ours["status"]]
