"""Many requests in one.

Solver processes share out the parsing, and answer the instant problems on the way. Then the others are solved, as
many at a time as there are CPUs, each with its own time limit from when its turn comes.
"""

import asyncio
import time
from collections import Counter

import msgspec

from app import tasks
from app.errors import Busy, Refusal
from app.memory.memory import Visit
from app.parsing import check_totals
from app.processes.places import AGAIN_SECONDS
from app.replies import Failure
from app.service import Service
from app.submission import SMALL_BYTES, Submission
from app.tasks import Entry
from solver.problem import BadInput

BATCH_SECONDS = 60
RESERVED_SECONDS = 0.02  # of those, for each request that is still to come, so that all are answered
SHARED_BYTES = 2**21  # a larger batch has large problems, and parsing is the least of its work
TURNS_UNBROKEN = 50  # instant problems never wait, and would hold up every other request


async def solve_batch(service: Service, visit: Visit, batch: bytes, started: float) -> bytes:
    entries = await _open(service, batch)
    results = [b""] * len(entries)
    turns = enumerate(entries)

    async def take_turns() -> None:
        for k, entry in turns:
            reserved = RESERVED_SECONDS * ((len(entries) - k - 1) // service.solvers.cpus)
            try:
                results[k] = await _reply(service, visit, entry, started + BATCH_SECONDS, reserved)
            except (BadInput, Refusal) as error:
                results[k] = msgspec.json.encode(Failure(str(error)))
            if k % TURNS_UNBROKEN == 0:
                await asyncio.sleep(0)

    async with asyncio.TaskGroup() as group:
        for _ in range(service.solvers.cpus):
            group.create_task(take_turns())
    return b'{"results":[%b]}' % b",".join(results)


async def _open(service: Service, batch: bytes) -> list[Entry]:
    """Nothing is remembered yet, so a batch that is past a limit changes nothing."""
    limits, short = service.settings.limits, len(batch) <= SHARED_BYTES
    count = min(max(service.solvers.places.unused, 1), 1 + len(batch) // SMALL_BYTES) if short else 1
    parts = [slice(k, None, count) for k in range(count)]

    async def open_part(part: slice) -> tuple[list[Entry], Counter[str]]:
        async with service.solvers.lease("small" if short else "large") as process:
            return await process.call(tasks.open_batch, batch, limits, part)

    opened = await asyncio.gather(*map(open_part, parts))
    check_totals(sum((totals for _, totals in opened), Counter()), limits)
    length = sum(len(entries) for entries, _ in opened)
    return [opened[k % count][0][k // count] for k in range(length)]


async def _reply(service: Service, visit: Visit, entry: Entry, deadline: float, reserved: float) -> bytes:
    if isinstance(entry, BadInput):
        raise entry
    submission, instant = Submission(entry[0]), entry[1]
    if instant:
        return await service.accept(visit, submission, instant)
    while (left := deadline - time.monotonic()) > 0:
        try:
            most_seconds = max(left - reserved, min(left, RESERVED_SECONDS / 2))
            return await service.search(visit, submission, time.monotonic(), submission.size, most_seconds)
        except Busy:
            await asyncio.sleep(AGAIN_SECONDS)
    raise Busy(f"the batch's {BATCH_SECONDS} s were spent before this request's turn")
