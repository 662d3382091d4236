"""A value from the database, read again when it is old."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable
from typing import Generic, TypeVar

from app.errors import Unavailable

T = TypeVar("T")


class Cached(Generic[T]):
    """However many callers want the value, one read is under way at a time. It goes on when they stop waiting."""

    def __init__(self, read: Callable[[], Awaitable[T]], fresh_seconds: float) -> None:
        self.value: T | None = None
        self._read = read
        self._fresh_seconds = fresh_seconds
        self._read_at = self._asked_at = -math.inf
        self._reading: asyncio.Task[bool] | None = None

    @property
    def age(self) -> float:
        return time.monotonic() - self._read_at

    async def refresh(self, patience: float) -> bool:
        """Say whether `value` is up to date. A read that has already taken `patience` seconds is not waited for."""
        if self.age < self._fresh_seconds:
            return True
        if self._reading is None or self._reading.done():
            self._asked_at = time.monotonic()
            self._reading = asyncio.create_task(self._try_to_read())
        reading = self._reading
        await asyncio.wait([reading], timeout=max(0, self._asked_at + patience - time.monotonic()))
        return reading.done() and reading.result()

    async def _try_to_read(self) -> bool:
        try:
            self.value = await self._read()
        except Unavailable:
            return False
        self._read_at = self._asked_at
        return True
