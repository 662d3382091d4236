"""Problems that an exact search settles in about a millisecond. They need no network, memory or thread."""

from typing import NamedTuple

import msgspec

from app.memory.recollection import core_of
from app.parsing import RequestLimits, SolveRequest
from app.parsing.fields import Memory
from app.replying import reply_to
from app.submission import Submission
from model import pipeline
from model.answer import Answer
from model.bank import Core
from model.checkpoint import shipped
from model.fragment import Fragment
from model.signature import digests
from solver.pool import Pool, Status
from solver.stop import Stop


class Instant(NamedTuple):
    """A reply, and what it takes to remember the request."""

    reply: bytes  # which names the shipped checkpoint, and no repeat
    status: Status
    namespace: str
    memory: Memory
    core: Core
    guided: bool  # whether the request names a network
    time_limit: float
    digest: str


def answer_at_once(request: SolveRequest, started: float) -> Instant | None:
    options, core, guided = request.options, core_of(request.options), request.options.model != "none"
    stop = Stop(options.time_limit, started)
    answer = pipeline.at_once(Pool(request.problem, options, stop))
    if answer is None or (options.explain and answer.pool.status == "infeasible"):
        return None
    reply = reply_to(answer, stop.elapsed, shipped(core).id if guided else None)
    text, digest = msgspec.json.encode(reply), digests(request.problem)[0]
    return Instant(text, reply.status, request.namespace, request.memory, core, guided, options.time_limit, digest)


def fragment_of(submission: Submission, limits: RequestLimits) -> Fragment:
    """Solve again. Under load few of them are remembered, so that costs less than to keep a fragment for each."""
    request = submission.parse(limits)
    pool = Pool(request.problem, request.options, Stop(request.options.time_limit))
    pipeline.at_once(pool)
    return Answer(pool).fragment()
