"""What solver processes are called to do. They write the replies, so the API process has little left to do."""

import math
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace

import msgspec
import numpy as np

from app import comparison, parsing
from app.instant import Instant, answer_at_once
from app.memory.recollection import Parcel, Shelf
from app.parsing import Matrices, RequestLimits, SolveRequest
from app.parsing.fields import Memory
from app.processes.session import Session
from app.replies import Reply
from app.replying import reply_to, restore
from app.submission import SMALL_BYTES, Submission
from model import pipeline
from model.answer import Answer
from model.fragment import Fragment
from solver.options import Options
from solver.pool import Status
from solver.problem import BadInput
from solver.stop import Stop

Entry = tuple[bytes, Instant | None] | BadInput  # of a batch

REPORT_SECONDS = (0.004, 0.25)  # the least and the most between two reports of the best so far
REPORT_SHARE = 0.02  # the most of a solve's time that writing them may take
LONG_REPLY_VALUES = 100_000  # about 5 ms of writing


@dataclass
class Desk:
    """What a solver process keeps between calls."""

    request: tuple[SolveRequest, bool] | None = None  # read but not yet solved, and whether its reply has names
    shelf: Shelf = field(default_factory=Shelf)
    matrices: Matrices = field(default_factory=Matrices)


DESK = Desk()


@dataclass(frozen=True)
class Heading:
    """All that the API process needs to know of a request."""

    namespace: str
    memory: Memory
    options: Options

    @classmethod
    def of(cls, request: SolveRequest) -> "Heading":
        return cls(request.namespace, request.memory, request.options)


@dataclass(frozen=True)
class Clock:
    started: float
    time_limit: float
    answered_limit: float = math.inf  # as in `Stop`


@dataclass(frozen=True)
class Outcome:
    status: Status
    reply: bytes
    fragment: Fragment | None = None
    cut_short: bool = False  # by the time limit


def warm_up(_: Session) -> None:
    """Touch the pages that a solve writes to, which a new process still shares with the fork server."""
    pipeline.warm_up()


def read(session: Session, submission: Submission, limits: RequestLimits, tenant: str) -> Heading:
    """Parse a request, and keep it for `solve`."""
    if DESK.matrices.tenant != tenant:
        DESK.matrices = Matrices(tenant)
    request = submission.parse(limits, DESK.matrices)
    DESK.request = request, submission.is_file
    return Heading.of(request)


def solve(
    session: Session,
    given: SolveRequest | None,
    parcel: Parcel,
    clock: Clock,
    threads: int,
    earlier: bytes | None = None,
) -> Outcome:
    """Solve the request that is given, or else the one just read. Meanwhile report an `Outcome` with the best so far.

    It goes on from `earlier`, if given: the last reply of a try that was cut short.
    """
    bank, checkpoint = DESK.shelf.unpack(parcel)
    read, DESK.request = (given, False) if given else DESK.request, None
    assert read
    request, named = read
    saved = msgspec.json.decode(earlier, type=Reply) if earlier else None
    if saved and saved.x:
        request = replace(request, options=replace(request.options, start=np.array(saved.x, np.int8)))
    work_limit = request.options.work_limit or math.inf
    stop = Stop(clock.time_limit, clock.started, work_limit, session.cancelled.is_set, clock.answered_limit)

    def outcome(answer: Answer, fragment: Fragment | None = None) -> Outcome:
        reply = reply_to(answer, stop.elapsed, checkpoint.id if checkpoint else None, named)
        return Outcome(reply.status, msgspec.json.encode(reply), fragment, _cut_short(answer, stop))

    with ExitStack() as stack:
        so_far: list[Answer] = []

        def watch(found: Answer) -> None:
            so_far.append(found)
            if len(so_far) == 1:
                if saved:
                    restore(found.pool, saved)
                stack.enter_context(_reporting(so_far, stop, lambda: session.report(outcome(so_far[-1]))))

        network, tactics = (checkpoint.network, checkpoint.tactics) if checkpoint else (None, None)
        answer = pipeline.answer(request.problem, request.options, network, bank, stop, threads, watch, tactics)
    if request.problem.n * len(answer.pool.solutions) > LONG_REPLY_VALUES:
        session.report(None)  # writing may outlast the deadline, so the last report is not to be sent in its place
    return outcome(answer, answer.fragment() if request.memory == "on" else None)


def _cut_short(answer: Answer, stop: Stop) -> bool:
    """Whether more time might have changed the answer. A search may end a little early, when no more steps fit."""
    if answer.pool.settled and answer.conflict is None:
        return False
    return stop.remaining <= 0 or not (answer.pool.settled or stop.counted or answer.pool.options.method == "sample")


@contextmanager
def _reporting(so_far: list[Answer], stop: Stop, report: Callable[[], None]) -> Iterator[None]:
    """Call `report` now, and then from a thread whenever the answer has changed: more often as the deadline nears."""
    done, pool = threading.Event(), so_far[0].pool

    def report_changes() -> None:
        least, most = REPORT_SECONDS
        cost, reported = 0.0, (math.inf, -math.inf, 0, 1)
        while not done.wait(max(least, cost / REPORT_SHARE, min(most, stop.remaining / 2))):
            if reported != (state := (pool.cost, pool.bound, len(pool.solutions), len(so_far))):
                began = time.thread_time()
                report()
                cost, reported = time.thread_time() - began, state

    report()
    thread = threading.Thread(target=report_changes)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def compare(session: Session, submission: Submission, limits: RequestLimits, our_reply: bytes) -> bytes:
    ours = msgspec.json.decode(our_reply, type=Reply)
    return msgspec.json.encode(comparison.compare(submission.parse(limits), ours, session.cancelled.is_set))


def convert(_: Session, submission: Submission, limits: RequestLimits) -> bytes:
    """The JSON form of a file's problem."""
    return msgspec.json.encode(parsing.problem_to_json(submission.parse(limits).problem))


def open_batch(_: Session, batch: bytes, limits: RequestLimits, part: slice) -> tuple[list[Entry], Counter[str]]:
    """Each request of a part of a batch, with its reply if that comes at once, or why it is bad; and their sizes."""
    totals: Counter[str] = Counter()
    entries: list[Entry] = []
    parsed = list(parsing.parse_batch(batch, limits, totals, part))  # taking turns with solving is a quarter slower
    for entry in parsed:
        if isinstance(entry, BadInput):
            entries.append(entry)
        else:
            text, request = entry
            entries.append((text, answer_at_once(request, time.monotonic()) if len(text) <= SMALL_BYTES else None))
    return entries, totals
