"""Solving in this process. Loading takes longer than a small solve, so each part is loaded only once it is needed."""

import math
import sys
import threading
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from app.commands.progress import Progress
from app.commands.solution_files import read_start
from app.commands.summary import Fields
from app.kernels import load_kernels
from app.parsing import CommandOptions, SolveRequest, parse_file
from app.replies import Reply
from app.replying import reply_to
from app.settings import load_settings
from model import pipeline
from model.answer import Answer
from model.checkpoint import shipped
from solver import exact, portfolio
from solver.files import inflate
from solver.pool import Pool
from solver.problem import Limits
from solver.stop import Stop

BRIEF_WORK = 200_000_000  # of the search that may spare us torch, whose import takes several times as long
BRIEF_NONZEROS = 50_000  # with more, so little work seldom proves anything
SLOW_SECONDS = 5  # kernels that are in the cache load sooner
SLOW_NOTICE = "The first run compiles the kernels, which takes up to a minute."


def read(file: Path, start: Path | None, given: dict[str, Any], progress: Progress) -> SolveRequest:
    progress.stage("reading")
    limits = load_settings().limits
    request = parse_file(_content(file, limits), file.name, CommandOptions.checked(given), limits)
    if start is None:
        return request
    problem = request.problem
    x = np.array(read_start(_content(start, limits), problem.names, problem.n, problem.constants), np.int8)
    return replace(request, options=replace(request.options, start=x))


def _content(file: Path, limits: Limits) -> bytes:
    with file.open("rb") as opened:
        return inflate(opened.read(limits.body_bytes + 1), limits)


def solve(request: SolveRequest, progress: Progress) -> Fields:
    fields: Fields = msgspec.to_builtins(_reply(request, progress))
    return fields


def compare(request: SolveRequest, progress: Progress) -> Fields:
    """A comparison that is interrupted has no winner."""
    from app import comparison  # PuLP, which `solve` does without

    ours = _reply(request, progress)
    progress.stage("CBC is solving")
    with progress.winding_up():
        fields: dict[str, Any] = msgspec.to_builtins(comparison.compare(request, ours, lambda: progress.interrupted))
    return fields | {"winner": None} if progress.interrupted else fields


def _reply(request: SolveRequest, progress: Progress) -> Reply:
    """The time limit is for solving: it starts when the file is read and the kernels are loaded."""
    answer, stop = _at_once(request, progress) or _briefly(request, progress) or _in_full(request, progress)
    model = request.options.model
    return reply_to(answer, stop.elapsed, None if model == "none" else shipped(model).id, named=True)


def _at_once(request: SolveRequest, progress: Progress) -> tuple[Answer, Stop] | None:
    _load(progress, exact.warm_up)
    stop = Stop(request.options.time_limit)
    answer = None if request.options.explain else pipeline.at_once(Pool(request.problem, request.options, stop))
    return (answer, stop) if answer else None


def _briefly(request: SolveRequest, progress: Progress) -> tuple[Answer, Stop] | None:
    """A proved answer, if our own searchers find one soon with no network."""
    problem, options = request.problem, request.options
    if problem.A.nnz > BRIEF_NONZEROS or options.method == "sample" or options.model == "paper" or options.work_limit:
        return None
    _load(progress, portfolio.warm_up)
    stop = Stop(options.time_limit, work_limit=BRIEF_WORK)
    answer = pipeline.answer(problem, options, None, None, stop)
    return (answer, stop) if answer.pool.settled and not stop() else None


def _in_full(request: SolveRequest, progress: Progress) -> tuple[Answer, Stop]:
    problem, options, cpus = request.problem, request.options, load_settings().cpus
    if options.model == "none":
        _load(progress, portfolio.warm_up, exact.warm_up_highs)
    else:
        _load(progress, pipeline.warm_up)
    network = None if options.model == "none" else shipped(options.model).network
    stop = Stop(options.time_limit, work_limit=options.work_limit or math.inf, cancelled=lambda: progress.interrupted)

    def watch(found: Answer) -> None:
        progress.stage("solving", lambda: _so_far(found.pool))

    with progress.winding_up():
        return pipeline.answer(problem, options, network, None, stop, cpus, watch), stop


def _so_far(pool: Pool) -> Fields:
    costs = {"objective": pool.cost, "bound": pool.bound}
    known = {name: pool.problem.objective_of(cost) for name, cost in costs.items() if math.isfinite(cost)}
    return {**known, "gap": pool.gap}


def _load(progress: Progress, *warm_ups: Callable[[], None]) -> None:
    progress.stage("loading")
    notice = threading.Timer(SLOW_SECONDS, print, [SLOW_NOTICE], {"file": sys.stderr})
    notice.start()
    try:
        load_kernels(warm_ups)
    finally:
        notice.cancel()
