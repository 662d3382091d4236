"""Many requests in one: as many at a time as there are CPUs, each with its own time limit from when its turn comes."""

import asyncio
import time

import msgspec

from app import tasks
from app.errors import Busy, Refusal
from app.memory.memory import Visit
from app.parsing import parse_batch
from app.replies import Failure
from app.service import Service
from app.submission import LOOP_BYTES, Submission
from solver.problem import BadInput

Entry = Submission | BadInput

BATCH_SECONDS = 60
RESERVED_SECONDS = 0.02  # of those, for each request that is still to come, so that all are answered
RETRY_SECONDS = 0.05


async def solve_batch(service: Service, visit: Visit, batch: bytes, started: float) -> bytes:
    entries = await _split(service, batch)
    results = [b""] * len(entries)
    turns = enumerate(entries)

    async def take_turns() -> None:
        for k, entry in turns:
            reserved = RESERVED_SECONDS * ((len(entries) - k - 1) // service.solvers.cpus)
            results[k] = await _result(service, visit, entry, started + BATCH_SECONDS, reserved)
            await asyncio.sleep(0)  # instant problems never wait, and would hold up every other request

    async with asyncio.TaskGroup() as group:
        for _ in range(service.solvers.cpus):
            group.create_task(take_turns())
    return b'{"results":[%b]}' % b",".join(results)


async def _split(service: Service, batch: bytes) -> list[Entry]:
    """Parse all before any is solved, so that a batch past a limit changes nothing."""
    limits = service.settings.limits
    if len(batch) > LOOP_BYTES:
        async with service.solvers.lease(small=False, patience=lambda: 1) as process:
            return await process.call(tasks.split, batch, limits)
    entries: list[Entry] = []
    for entry in parse_batch(batch, limits):
        entries.append(entry if isinstance(entry, BadInput) else Submission(entry[0], parsed=entry[1]))
        await asyncio.sleep(0)
    return entries


async def _result(service: Service, visit: Visit, entry: Entry, deadline: float, reserved: float) -> bytes:
    if isinstance(entry, BadInput):
        return _failure(entry)
    while (left := deadline - time.monotonic()) > 0:
        try:
            most_seconds = max(left - reserved, min(left, RESERVED_SECONDS / 2))
            return await service.solve(visit, entry, time.monotonic(), most_seconds)
        except Busy:
            await asyncio.sleep(RETRY_SECONDS)
        except (BadInput, Refusal) as error:
            return _failure(error)
    return _failure(f"the batch's {BATCH_SECONDS} s were spent before this request's turn")


def _failure(cause: object) -> bytes:
    return msgspec.json.encode(Failure(str(cause)))
