"""What the portfolio asks of everything that it gives time to."""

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
