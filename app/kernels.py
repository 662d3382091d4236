"""Loading the kernels before any request needs them."""

from collections.abc import Callable
from pathlib import Path

import numba

from app import parsing
from app.locks import alone_in
from model import pipeline
from solver import exact, portfolio

INSTANT = (exact.warm_up, parsing.warm_up)  # for the problems that are answered at once
ALL = (portfolio.warm_up, *INSTANT, pipeline.warm_up)  # in this order, the two can be compiled side by side


def load_kernels(warm_ups: tuple[Callable[[], None], ...] = ALL) -> None:
    """Each group that is not in the cache is compiled by one process, while any others wait for it."""
    for warm_up in warm_ups:
        with alone_in(Path(numba.config.CACHE_DIR, "locks", warm_up.__module__)):
            warm_up()
