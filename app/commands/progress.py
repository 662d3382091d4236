"""What goes on at the terminal during a solve: one line of progress, and Ctrl-C."""

import math
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

from app.commands.summary import Fields, figures

ECHO_SECONDS = 0.5  # `timeout` and other launchers send one signal twice


class Progress:
    def __init__(self) -> None:
        self._interrupted_at = math.inf
        self._stage: tuple[str, float, Callable[[], Fields]] = "starting", time.monotonic(), dict

    @property
    def interrupted(self) -> bool:
        return self._interrupted_at < math.inf

    def stage(self, name: str, so_far: Callable[[], Fields] = dict) -> None:
        """Begin a stage, or go on with it. Another thread calls `so_far` for any `objective`, `bound` and `gap`."""
        present, began, _ = self._stage
        self._stage = name, began if name == present else time.monotonic(), so_far

    def line(self) -> str:
        name, began, so_far = self._stage
        stage = "stopping (Ctrl-C again quits)" if self.interrupted else name
        return ", ".join([f"{stage}: {time.monotonic() - began:.1f} s", *map(" ".join, figures(so_far()).items())])

    @contextmanager
    def shown(self) -> Iterator[None]:
        """Keep the line up to date on standard error, if that is a terminal, and erase it however the block ends."""
        with _on_ctrl_c(signal.default_int_handler), _live(self.line) if sys.stderr.isatty() else nullcontext():
            yield

    def winding_up(self, breaking: bool = False) -> AbstractContextManager[None]:
        """In this block a first Ctrl-C sets `interrupted`, and raises only if `breaking`. A later one quits."""

        def interrupt(*_: object) -> None:
            first = not self.interrupted
            self._interrupted_at = min(self._interrupted_at, time.monotonic())
            if (first and breaking) or time.monotonic() > self._interrupted_at + ECHO_SECONDS:
                raise KeyboardInterrupt

        return _on_ctrl_c(interrupt)


@contextmanager
def _on_ctrl_c(handler: Callable[..., object]) -> Iterator[None]:
    """SIGTERM, as `timeout` sends it, means the same."""
    before = {number: signal.signal(number, handler) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, earlier in before.items():
            signal.signal(number, earlier)


def _live(line: Callable[[], str]) -> AbstractContextManager[object]:
    from rich.console import Console
    from rich.live import Live
    from rich.text import Text

    return Live(console=Console(stderr=True), get_renderable=lambda: Text(line()), transient=True)
