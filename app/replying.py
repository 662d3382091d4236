"""From an answer to its reply, and back."""

import copy
import math

import msgspec
import numpy as np

from app.replies import FileReply, Improvement, MemoryUse, ProvedBound, Reply, Solution
from model.answer import Answer
from solver.pool import Improvement as Found
from solver.pool import Pool

TRACE_POINTS = 1_000


def reply_to(answer: Answer, seconds: float, checkpoint: str | None, named: bool = False) -> Reply:
    """The reply for an answer, even one that other threads are still improving."""
    pool = copy.copy(answer.pool)  # its solutions and its bound at one instant
    problem, status, bound = pool.problem, pool.status, pool.bound
    solutions = [Solution(found.x.tolist(), problem.objective(found.x), found.source) for found in pool.solutions]
    x, objective = (solutions[0].x, solutions[0].objective) if solutions else (None, None)
    reply = Reply(
        status=status,
        x=x,
        objective=objective,
        bound=objective if status == "optimal" else problem.objective_of(bound) if math.isfinite(bound) else None,
        gap=0.0 if status == "optimal" else pool.gap,
        solutions=solutions,
        probabilities=None if answer.probabilities is None else answer.probabilities.tolist(),
        conflict=answer.conflict,
        trace=_trace(pool),
        bounds=[ProvedBound(at, problem.objective_of(cost)) for at, cost in pool.bounds],
        memory=MemoryUse(answer.slots_read, answer.repeat),
        seconds=seconds,
        sense=problem.sense,
        checkpoint=checkpoint,
        seed=pool.options.seed,
    )
    return FileReply(**vars(reply), names=problem.names, constants=problem.constants) if named else reply


def _trace(pool: Pool) -> list[Improvement]:
    trace = [step for step in pool.trace if step.cost >= pool.cost]
    if len(trace) > TRACE_POINTS:
        trace = [trace[k] for k in np.linspace(0, len(trace) - 1, TRACE_POINTS).round().astype(int)]
    return [Improvement(step.seconds, pool.problem.objective_of(step.cost), step.source) for step in trace]


def restore(pool: Pool, reply: Reply) -> None:
    """Put a reply's solutions and trace back into an empty pool. Its bound is left to be proved again."""
    for solution in reply.solutions:
        pool.offer(np.array(solution.x, np.int8), solution.source)
    sign = -1 if reply.sense == "max" else 1
    pool.trace = [
        Found(step.seconds, max(sign * (step.objective - pool.problem.offset), pool.cost), step.source)
        for step in reply.trace
    ]


def amended(reply: bytes, **fields: object) -> bytes:
    """A reply that is already written, with other values for some fields."""
    return msgspec.json.encode({**msgspec.json.decode(reply, type=dict[str, msgspec.Raw]), **fields})
