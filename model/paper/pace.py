"""Keeping a deadline while reading token by token."""

import math
from collections.abc import Iterable, Iterator

from torch import Tensor

from solver.problem import BadInput
from solver.stop import Stop

PIECE = 32  # tokens between two looks at the clock: a few milliseconds
TRIAL_PIECES = 3  # are read before the pace is trusted
READING_SHARE = 0.9  # of the time limit; the rest is left for finding an assignment
GRACE_SECONDS = 0.005  # reading that is this close to its end is finished, however late


class Pace:
    """Hands out sequences in pieces, and refuses the problem once even its best pace so far would end too late."""

    def __init__(self, steps: int, stop: Stop) -> None:
        self.steps, self.stop = steps, stop
        self.left, self.pieces, self.fastest = steps, 0, math.inf

    def through(self, sequences: Iterable[Tensor]) -> Iterator[Tensor]:
        """Ends early if the solve is cancelled."""
        for sequence in sequences:
            for first in range(0, len(sequence), PIECE):
                if self.stop.cancelled():
                    return
                self._check()
                piece, started = sequence[first : first + PIECE], self.stop.elapsed
                yield piece
                self.fastest = min(self.fastest, (self.stop.elapsed - started) / len(piece))
                self.left, self.pieces = self.left - len(piece), self.pieces + 1

    def _check(self) -> None:
        needed, available = self.left * self.fastest, READING_SHARE * self.stop.time_limit - self.stop.elapsed
        if self.pieces >= TRIAL_PIECES and needed > max(available, GRACE_SECONDS):
            raise BadInput(
                f'time_limit: the problem is too long for model "paper" to read in {self.stop.time_limit:g} s. '
                f"Its {self.steps:,} tokens need at least {(self.stop.elapsed + needed) / READING_SHARE:,.3f} s; "
                'allow more time or use model "graph"'
            )
