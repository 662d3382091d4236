"""Taking one solver through one series."""

import uuid
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache
from itertools import chain, islice, tee
from typing import NamedTuple

import httpx
import numpy as np

from benchmarks import peers
from benchmarks.running import ask, checked_value
from benchmarks.scoring import trace_of
from benchmarks.series.suite import Run
from benchmarks.series.turns import Turn, Turns
from model.families import Series
from model.signature import digests
from solver.check import is_feasible
from solver.problem import Bits, Problem

MEMORY, OFF, OFF_AGAIN, START = "memory", "off", "off again", "start"
OURS = MEMORY, OFF, OFF_AGAIN, START
WARM_PEERS = {"HiGHS": peers.highs, "CP-SAT": peers.cp_sat}

Solver = Callable[[Problem, float, Bits | None], peers.Claim]


class Request(NamedTuple):
    number: int
    problem: Problem
    scored: bool
    repeat: bool


@cache
def _recurring(begin: Callable[[], Series], length: int) -> set[str]:
    """The digests of the constraints that a series has more than once."""
    counts = Counter(digests(problem)[1] for problem in islice(begin(), length))
    return {constraints for constraints, count in counts.items() if count > 1}


def requests(run: Run, turns: Turns) -> Iterator[Request]:
    """The series is told the answers that ltmn gave with its memory, since a cut depends on the last one."""
    series, seen, x = run.begin(), set[str](), None
    for number in range(run.length):
        problem = series.send(x)
        digest, constraints = digests(problem)
        scored = number >= run.unscored and (run.kind != "flood" or constraints in _recurring(run.begin, run.length))
        yield Request(number, problem, scored, digest in seen)
        seen.add(digest)
        turn = turns.of(run.name, MEMORY).get(number)
        x = turn.x(problem.n) if turn else None


def ours(client: httpx.Client, name: str) -> Solver:
    namespace = uuid.uuid4().hex

    def solve(problem: Problem, limit: float, start: Bits | None) -> peers.Claim:
        memory, given = (
            "on" if name == MEMORY else "off",
            start.tolist() if name == START and start is not None else None,
        )
        reply, seconds = ask(client, problem, time_limit=limit, memory=memory, namespace=namespace, start=given)
        return peers.Claim(reply["x"], reply["status"] in ("optimal", "infeasible"), seconds, trace_of(reply))

    return solve


def take_through(run: Run, name: str, solver: Solver, turns: Turns) -> None:
    """Add the turns that are missing, but none that could not affect a scored one."""
    done = turns.of(run.name, name)
    if run.length - 1 in done:
        return
    if name == MEMORY:  # its bank is gone
        turns.forget(run.name, name)
        for stale in [OFF, OFF_AGAIN, START, *WARM_PEERS] if run.kind == "cuts" else []:
            turns.forget(run.name, stale)
        for request in requests(run, turns):
            turns.add(_turn(run, name, request, solver, None))
        return
    if run.kind == "cuts" and run.length - 1 not in turns.of(run.name, MEMORY):
        raise SystemExit(f"The cuts follow the answers of the solver {MEMORY}, so it must run first.")
    last: tuple[Problem, Bits] | None = None
    warm, builds_up = name not in (OFF, OFF_AGAIN), run.kind not in ("flood", "unrelated")
    these, later = tee(requests(run, turns))
    for request, following in zip(these, chain(islice(later, 1, None), [None]), strict=True):
        needed = request.scored or (warm and (builds_up or (following and following.scored)))
        if needed and request.number not in done:
            start = last and _aligned(*last, request.problem)
            turns.add(_turn(run, name, request, solver, start if warm else None))
        if request.number in done and (x := done[request.number].x(request.problem.n)) is not None:
            last = request.problem, x


def _aligned(then: Problem, x: Bits, now: Problem) -> Bits:
    if then.names is None or now.names is None:
        return x
    values = dict(zip(then.names, x.tolist(), strict=True))
    return np.array([values.get(name, 0) for name in now.names], np.int8)


def _turn(run: Run, name: str, request: Request, solver: Solver, start: Bits | None) -> Turn:
    """The trace ends with the checked answer: when it was reported, or else when the solver returned it."""
    problem, trace, x = request.problem, list[tuple[float, float]](), None
    claim = solver(problem, run.limit, start)
    if claim.x is not None and checked_value(problem, claim.x) is not None:
        x = np.rint(claim.x).astype(np.int8)
        cost = problem.cost(x)
        level = cost + 1e-7 * abs(cost)
        trace = [step for step in claim.trace if step[1] > level]
        trace.append((next((seconds for seconds, value in claim.trace if value <= level), claim.seconds), cost))
    given = problem.cost(start) if start is not None and is_feasible(problem, start) else None
    proved = claim.proved and bool(trace)
    return Turn(run.name, name, request.number, trace, claim.seconds, proved, Turn.pack(x), given, *request[2:])
