"""What the portfolio asks of everything that it gives time to."""

from collections.abc import Generator, Iterable
from typing import Protocol


class Searcher(Protocol):
    """A resumable search or proof, which tells a `Board` what it finds. One thread steps it at a time."""

    @property
    def finished(self) -> bool:
        """Whether more steps would be of no use."""

    def step(self, work: int) -> int:
        """Go on for about `work` units, of which a million take about a millisecond, and return the work done."""

    def close(self) -> None:
        """Free at once any process that it holds."""


class Steps:
    """A searcher written as a generator, which yields its work wherever it can be paused."""

    def __init__(self, steps: Iterable[int]) -> None:
        self._steps = iter(steps)
        self.finished = False

    def step(self, work: int) -> int:
        done = 0
        for spent in self._steps:
            done += spent
            if done >= work:
                return done
        self.finished = True
        return done

    def close(self) -> None:
        if isinstance(self._steps, Generator):
            self._steps.close()
