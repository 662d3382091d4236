"""Loading the kernels before any request needs them."""

from pathlib import Path

import numba

from app import parsing
from app.locks import alone_in
from model import pipeline
from solver.pool import Pool
from solver.stop import Stop

TINY = b'{"c": [5, 4, 3, 1], "A": {"rows": [0, 0, 0, 0], "cols": [0, 1, 2, 3], "values": [2, 3, 2, 1]}, "b": [4]}'


def load_kernels(only_instant: bool = False) -> None:
    """All of them, or those of the problems that are answered at once.

    Those that are not in the cache are compiled by one process, while any others wait for it.
    """
    with alone_in(Path(numba.config.CACHE_DIR)):
        parsing.parse_body(b'{"c": [1], "A": [[1]], "b": [1]}', parsing.RequestLimits())
        request = parsing.parse_body(TINY, parsing.RequestLimits())
        pipeline.at_once(Pool(request.problem, request.options, Stop(60)))
        if not only_instant:
            parsing.warm_up()
            pipeline.warm_up()
