"""Run as a script, so that no other test has loaded a kernel first."""

import gc
import math
import subprocess
import sys
from dataclasses import replace

import numpy as np
from numba.core.dispatcher import Dispatcher

from model import families, pipeline
from model.bank import Bank
from model.checkpoint import shipped
from model.families.mixture import random_family
from solver.options import Options
from solver.stop import Stop


def compiled():
    kernels = (item for item in gc.get_objects() if type(item).__mro__.count(Dispatcher))
    return {f"{kernel.__name__}{signature}" for kernel in kernels for signature in kernel.signatures}


def compiled_late():
    pipeline.warm_up()
    ready, rng = compiled(), np.random.default_rng(0)
    problems = [random_family(rng)(rng) for _ in range(30)]
    problems += [families.knapsack(rng, 200, 1), families.knapsack(rng, 100, 30), families.dense(rng, 300, 100)]
    problems += [replace(p, A=p.A / 7, lower=p.lower / 7, upper=p.upper / 7, c=p.c / 3) for p in problems[-8:]]
    variants = [{}, {"samples": 3, "min_distance": 4}, {"samples": 3}, {"method": "sample"}, {"explain": True}]
    for number, problem in enumerate(problems):
        bank = Bank()
        for fields in {}, variants[number % len(variants)]:
            stop = Stop(math.inf, work_limit=20_000_000)
            answer = pipeline.answer(problem, Options(**fields), shipped("graph").network, bank, stop)
            bank = bank.seen(answer.fragment())
    return sorted(compiled() - ready)


def test_no_request_waits_for_a_kernel_after_the_warm_up():
    script = "from tests.test_warm_up import compiled_late; print(compiled_late())"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "[]\n"
