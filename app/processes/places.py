"""The one budget of CPUs: who may solve now, and on how many threads. `docs/architecture.md` states the rules."""

import asyncio
import time
from collections import deque
from collections.abc import Callable
from typing import Literal

from app import metrics
from app.errors import Busy

Size = Literal["large", "small", "brief"]  # of a request; a brief one is a small one that will be cut short

SHORT_SOLVE_SECONDS = 0.1  # a solve that has run this long is unlikely to end soon, so nobody waits for it
BRIEF_SECONDS = 1.0  # the same for a brief turn, which is sure to end soon unless its process hangs
AGAIN_SECONDS = 0.05  # between the tries of work that has been accepted, and so must have a place in the end


class Places:
    """Numbered places. One that is given back goes to the request that has waited longest and may take it."""

    def __init__(self, cpus: int, solves_per_cpu: int) -> None:
        common = cpus * solves_per_cpu
        self._cpus = cpus
        self._open_to: dict[Size, range] = {  # in the order in which they are tried
            "large": range(common),
            "small": range(2 * common)[::-1],
            "brief": range(3 * common)[::-1],
        }
        self._taken: dict[int, float] = {}  # since when
        self._waiting: deque[tuple[range, asyncio.Future[int]]] = deque()
        metrics.SOLVES_RUNNING.set_function(self.__len__)

    def __len__(self) -> int:
        return len(self._taken)

    @property
    def share(self) -> int:
        """The threads of a solve that starts now, in a place that it has already taken."""
        return max(1, self._cpus // len(self))

    @property
    def unused(self) -> int:
        """The CPUs that would be left if each solve had one."""
        return max(0, self._cpus - len(self))

    async def take(self, size: Size, patience: Callable[[], float]) -> int:
        """If none is free, wait for at most `patience()` seconds, and only while the places turn over."""
        places = self._open_to[size]
        if (place := next((place for place in places if place not in self._taken), None)) is not None:
            self._taken[place] = time.monotonic()
            return place

        turnover = BRIEF_SECONDS if size == "brief" else SHORT_SOLVE_SECONDS

        def hope() -> float:
            return max(self._taken[place] for place in places) + turnover

        give_up = time.monotonic() + patience() if hope() > time.monotonic() else 0
        given: asyncio.Future[int] = asyncio.get_running_loop().create_future()
        self._waiting.append((places, given))
        try:
            while not given.done():
                if (wait := min(hope(), give_up) - time.monotonic()) <= 0:
                    raise Busy.of_cpus()
                await asyncio.wait([given], timeout=wait)
        except BaseException:
            if given.done():
                self.give_back(given.result())
            else:
                self._waiting.remove((places, given))
            raise
        return given.result()

    def give_back(self, place: int) -> None:
        if waiter := next((waiter for waiter in self._waiting if place in waiter[0]), None):
            self._waiting.remove(waiter)
            self._taken[place] = time.monotonic()
            waiter[1].set_result(place)
        else:
            del self._taken[place]
