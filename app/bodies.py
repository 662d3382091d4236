"""Receiving request bodies: within the limits on size and on bytes in flight, and inflated."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect
from starlette.types import Message, Receive

from app import metrics
from app.errors import Busy, TooSlow, UnknownEncoding
from app.settings import Settings
from app.submission import SMALL_BYTES
from solver.files import check_size, inflate

SILENCE_SECONDS = 30  # how long a client may pause in the middle of a body
SLICE_BYTES = 2**22  # the most that the event loop copies at a time


class Bodies:
    def __init__(self, settings: Settings) -> None:
        self._limits = settings.limits
        self._most_in_flight = max(settings.max_bytes_in_flight, settings.max_body_bytes)
        self._in_flight = 0
        self._inflating = asyncio.Semaphore(2)  # each may take the limit's bytes before they can be counted

    @asynccontextmanager
    async def received(self, headers: Headers, receive: Receive) -> AsyncIterator[tuple[bytes, float]]:
        """The whole body and when it had arrived. It counts as in flight until the block ends."""
        held = 0

        def hold(size: int) -> None:
            nonlocal held
            self._admit(size, held)
            self._in_flight += size - held
            held = size
            metrics.BYTES_IN_FLIGHT.set(self._in_flight)

        encoding = headers.get("content-encoding", "identity").lower()
        if encoding not in ("identity", "gzip", "x-gzip"):
            raise UnknownEncoding("Content-Encoding: only gzip is understood")
        self._admit(int(headers.get("content-length", 0)), held)
        try:
            body, arrived = await _collect(receive, hold)
            if encoding != "identity":
                async with self._inflating:
                    body = await asyncio.to_thread(inflate, body, self._limits)
                hold(len(body))
            yield body, arrived
        finally:
            hold(0)

    def _admit(self, size: int, held: int) -> None:
        check_size(size, self._limits)
        if size > SMALL_BYTES and self._in_flight - held + size > self._most_in_flight:
            raise Busy("too many large bodies are in flight; try again shortly")


async def _collect(receive: Receive, hold: Callable[[int], None]) -> tuple[bytes, float]:
    chunks, size, more = [], 0, True
    while more:
        try:
            async with asyncio.timeout(SILENCE_SECONDS):
                message = await receive()
        except TimeoutError:
            raise TooSlow(f"nothing of the body came for {SILENCE_SECONDS} s") from None
        if message["type"] == "http.disconnect":
            raise ClientDisconnect
        chunks.append(message.get("body", b""))
        size, more = size + len(chunks[-1]), message.get("more_body", False)
        hold(size)
    arrived = time.monotonic()
    return b"".join(chunks) if size <= SLICE_BYTES else await asyncio.to_thread(b"".join, chunks), arrived


def replaying(body: bytes, receive: Receive) -> Receive:
    """A channel that gives the body again, to routes that let FastAPI read it."""
    starts = iter(range(0, len(body) or 1, SLICE_BYTES))

    async def replay() -> Message:
        if (start := next(starts, None)) is None:
            return await receive()
        end = start + SLICE_BYTES
        return {"type": "http.request", "body": body[start:end], "more_body": end < len(body)}

    return replay
