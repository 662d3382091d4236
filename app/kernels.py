"""Loading the kernels before any request needs them."""

from collections.abc import Callable
from pathlib import Path

import numba

from app import parsing
from app.locks import alone_in
from model import pipeline
from solver import exact

INSTANT = (parsing.warm_up, exact.warm_up)  # for the problems that are answered at once
ALL = (*INSTANT, pipeline.warm_up)


def load_kernels(warm_ups: tuple[Callable[[], None], ...] = ALL) -> None:
    """Those that are not in the cache are compiled by one process, while any others wait for it."""
    with alone_in(Path(numba.config.CACHE_DIR)):
        for warm_up in warm_ups:
            warm_up()
