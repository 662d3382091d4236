"""`ltmn solve` and `ltmn compare`."""

import math
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec

from app.kernels import load_kernels
from app.parsing import CommandOptions, SolveRequest, parse_file
from app.replies import CbcReply, Reply, reply_to
from app.settings import Settings, load_settings
from model import pipeline
from model.checkpoint import shipped
from solver import exact
from solver.pool import Pool
from solver.stop import Stop

SHOWN = 20  # of the variables that are 1
SLOW_SECONDS = 5  # kernels that are in the cache load sooner
SLOW_NOTICE = "Loading the kernels. The first run compiles them, which takes about a minute."


def solve(path: Path, options: dict[str, Any], as_json: bool) -> None:
    request, reply = _solved(path, options, load_settings())
    if as_json:
        return _print_json(reply)
    _print_table({"": reply})
    for name in ("bound", "gap", "conflict"):
        if (value := getattr(reply, name)) is not None:
            print(f"{name}: {value if name == 'conflict' else _number(value)}")
    names = request.problem.names or [f"x[{j}]" for j in range(request.problem.n)]
    for solution in reply.solutions:
        ones = [name for name, value in zip(names, solution.x, strict=True) if value]
        more = f" and {len(ones) - SHOWN:,} more (--json has all)" if len(ones) > SHOWN else ""
        print(f"set to 1 for {_number(solution.objective)}: {' '.join(ones[:SHOWN]) or 'none'}{more}")


def compare(path: Path, options: dict[str, Any], as_json: bool) -> None:
    from app import comparison  # PuLP, which `solve` does without

    result = comparison.compare(*_solved(path, options, load_settings()))
    if as_json:
        return _print_json(result)
    _print_table({"ltmn  ": result.ltmn, "cbc   ": result.cbc})
    print(f"winner: {result.winner}")


def _solved(path: Path, given: dict[str, Any], settings: Settings) -> tuple[SolveRequest, Reply]:
    """The time limit is for solving: it starts when the file is read and the kernels are loaded."""
    with path.open("rb") as file:
        data = file.read(settings.max_body_bytes + 1)
    request = parse_file(data, path.name, CommandOptions.checked(given), settings.limits)
    problem, options = request.problem, request.options
    checkpoint = None if options.model == "none" else shipped(options.model)
    _load(exact.warm_up)
    stop = Stop(options.time_limit)
    answer = None if options.explain else pipeline.at_once(Pool(problem, options, stop))
    if answer is None:
        _load(pipeline.warm_up)
        network = checkpoint.network if checkpoint else None
        stop = Stop(options.time_limit, work_limit=options.work_limit or math.inf)
        answer = pipeline.answer(problem, options, network, None, stop, settings.cpus)
    return request, reply_to(answer, stop.elapsed, checkpoint.id if checkpoint else None, named=True)


def _load(warm_up: Callable[[], None]) -> None:
    notice = threading.Timer(SLOW_SECONDS, print, [SLOW_NOTICE], {"file": sys.stderr})
    notice.start()
    try:
        load_kernels((warm_up,))
    finally:
        notice.cancel()


def _print_json(reply: object) -> None:
    sys.stdout.buffer.write(msgspec.json.encode(reply) + b"\n")


def _print_table(replies: dict[str, Reply | CbcReply]) -> None:
    for label, reply in replies.items():
        objective = "" if reply.objective is None else f", objective {_number(reply.objective)}"
        print(f"{label}{reply.status}{objective}, in {reply.seconds:.3f} s")


def _number(value: float) -> str:
    return f"{value:.15g}"
