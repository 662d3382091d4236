"""How a request's time is shared out: for a place, for the database, for solving and for the reply."""

import asyncio
import math
import time
from dataclasses import dataclass
from typing import get_args

from app import metrics
from app.errors import Busy, Unavailable
from app.parsing import SolveOptions, skim
from app.processes.places import SHORT_SOLVE_SECONDS, Size
from app.processes.process import Process
from app.replying import amended
from app.submission import Submission
from app.tasks import Clock, Outcome
from solver.options import Options
from solver.pool import Status

# A reply may leave 5% + 20 ms late. This much of that is the solver's to wind up in; the rest is for sending.
WIND_UP_SHARE, WIND_UP_SECONDS = 0.04, 0.012
WAIT_SHARES: dict[Size, float] = {"large": 0.5, "small": 0.25, "brief": 0.7}  # of the time limit, for a place
LONGEST_WAITS: dict[Size, float] = {"large": 30, "small": SHORT_SOLVE_SECONDS, "brief": Busy.RETRY_SECONDS}
GRACE_SECONDS = 0.3  # more for a brief turn with no answer yet: in a crowd, its process may hardly have had a CPU
SKIMMED_BYTES = 2**21  # finding the time limit in more than this would hold up the event loop

TICK_SECONDS, TICK_WEIGHT = 0.025, 0.1  # of the clock that times the event loop
LAGS, MOST_LAG_SHARE = 6, 0.25  # how often a request and its reply wait for the loop; the most of a limit for that


class Lag:
    """How long work has lately had to wait for the event loop."""

    def __init__(self) -> None:
        self._seconds = 0.0

    async def run(self) -> None:
        """Until cancelled."""
        while True:
            due = time.monotonic() + TICK_SECONDS
            await asyncio.sleep(TICK_SECONDS)
            self._seconds += TICK_WEIGHT * (max(time.monotonic() - due, 0) - self._seconds)

    def out_of(self, time_limit: float) -> float:
        return min(LAGS * self._seconds, MOST_LAG_SHARE * time_limit)


@dataclass(frozen=True)
class Turn:
    """A request's time in a solver process."""

    started: float
    time_limit: float
    enough: tuple[Status, ...] = get_args(Status)  # the statuses that will do if it uses all of that time
    answered_limit: float = math.inf

    @property
    def clock(self) -> Clock:
        return Clock(self.started, self.time_limit, self.answered_limit)

    def briefly(self, options: Options, whole: bool) -> "Turn":
        """For a small request that found long ones in every place. Most need no more.

        One that does gets what was found, unless it has time to come again, or its answer is to repeat.
        """
        cut = brief_end(self.started)
        if cut >= options.time_limit:
            return self
        if whole:
            raise Busy.of_cpus()
        repeats = options.work_limit or options.method == "sample"
        urgent = options.time_limit <= Busy.RETRY_SECONDS and not repeats
        enough: tuple[Status, ...] = ("feasible", "optimal", "infeasible") if urgent else ()
        return Turn(self.started, min(cut + GRACE_SECONDS, self.time_limit), enough, cut)

    @property
    def remaining(self) -> float:
        return self.started + self.time_limit - time.monotonic()

    def accepts(self, outcome: Outcome) -> bool:
        return outcome.status in self.enough or not outcome.cut_short

    async def outcome_of(self, solving: asyncio.Future[Outcome], process: Process) -> Outcome:
        """The final one. If that is late, or the process fails, the best so far that it has reported."""
        wait = max(0, self.remaining + WIND_UP_SHARE * self.time_limit) + WIND_UP_SECONDS
        await asyncio.wait([solving], timeout=wait)
        while not (solving.done() or process.progress):  # it has yet to begin, or is writing a long reply
            await asyncio.wait([solving], timeout=0.002)
        latest: Outcome = process.progress
        found = latest and latest.status != "unknown"
        if solving.done() and not (found and isinstance(solving.exception(), Unavailable)):
            return solving.result()
        metrics.OVERRUNS.inc()
        return Outcome(latest.status, amended(latest.reply, seconds=time.monotonic() - self.started), cut_short=True)


def brief_end(started: float) -> float:
    """The seconds from a request's arrival to the end of a brief turn that begins now."""
    return time.monotonic() - started + SHORT_SOLVE_SECONDS


def needs_all_its_time(submission: Submission, model: str) -> bool:
    """CBC is to have the same time, and the paper model refuses a problem that is too long for the time."""
    return submission.kind == "compare" or model == "paper"


def wait_for_a_place(submission: Submission, size: Size, started: float) -> float:
    """How much longer a request may wait. One that can make no use of a brief turn waits as a large one does."""
    if submission.is_file:
        options = SolveOptions.checked({name: submission.query.get(name) for name in ("time_limit", "model")})
    elif len(submission.data) <= SKIMMED_BYTES:
        options = skim(submission.data)
    else:
        return 0
    if needs_all_its_time(submission, options.model):
        if size == "brief":
            return 0
        size = "large"
    return started + min(WAIT_SHARES[size] * options.time_limit, LONGEST_WAITS[size]) - time.monotonic()


def wait_for_the_database(remaining: float) -> float:
    """After which a request goes on without its memory."""
    return min(max(remaining / 2, WIND_UP_SECONDS / 2), 1)
