"""Our reply beside CBC's."""

from collections.abc import Callable
from typing import Literal

import numpy as np

from app.parsing import SolveRequest
from app.replies import CbcImprovement, CbcReply, Comparison, Reply
from solver.cbc import is_better, solve_with_cbc


def compare(request: SolveRequest, ours: Reply, cancelled: Callable[[], bool] = lambda: False) -> Comparison:
    """Give CBC the time limit that we had."""
    problem = request.problem
    x = None if ours.x is None else np.array(ours.x, np.int8)
    cbc = solve_with_cbc(problem, request.options.time_limit, cancelled).against(problem, x)
    if x is not None and cbc.x is not None:
        lead = is_better(problem, x, cbc.x) - is_better(problem, cbc.x, x)
    elif x is not None or cbc.x is not None:
        lead = 1 if cbc.x is None else -1
    else:
        lead = (ours.status == "infeasible") - (cbc.status == "infeasible")
    winner: Literal["ltmn", "cbc", "tie"] = "ltmn" if lead > 0 else "cbc" if lead < 0 else "tie"
    trace = [CbcImprovement(*step) for step in cbc.trace]
    theirs = CbcReply(cbc.status, None if cbc.x is None else cbc.x.tolist(), cbc.objective, cbc.seconds, trace)
    return Comparison(ours, theirs, winner)
