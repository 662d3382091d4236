"""How long work waits for the event loop."""

import asyncio
import time

TICK_SECONDS = 0.025
WEIGHT = 0.1  # of the newest tick in the mean


class Lag:
    def __init__(self) -> None:
        self.seconds = 0.0

    async def run(self) -> None:
        """Until cancelled."""
        while True:
            due = time.monotonic() + TICK_SECONDS
            await asyncio.sleep(TICK_SECONDS)
            self.seconds += WEIGHT * (max(time.monotonic() - due, 0) - self.seconds)
