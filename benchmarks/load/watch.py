"""What a server takes of the machine."""

import os
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Event
from typing import NamedTuple

import psutil

SAMPLE_SECONDS = 0.1


class Footprint(NamedTuple):
    memory: int  # MiB, with shared pages counted once
    processes: int
    threads: int
    descriptors: int
    temporary_files: int


def family(pid: int) -> list[psutil.Process]:
    return [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]


def footprint(pid: int, temporary: Path) -> Footprint:
    each = []
    for process in family(pid):
        with suppress(psutil.NoSuchProcess):
            each.append((process.memory_full_info().pss, 1, process.num_threads(), process.num_fds()))
    memory, *counts = map(sum, zip(*each, strict=True))
    return Footprint(memory // 2**20, counts[0], counts[1], counts[2], len(os.listdir(temporary)))


@contextmanager
def cpu_samples() -> Iterator[list[tuple[float, float]]]:
    """When each tenth of a second of the block ended, and the share of it in which the machine's CPUs were busy."""
    samples, done = list[tuple[float, float]](), Event()

    def sample() -> None:
        while not done.is_set():
            busy = psutil.cpu_percent(SAMPLE_SECONDS) / 100
            samples.append((time.monotonic(), busy))

    with ThreadPoolExecutor(1) as thread:
        thread.submit(sample)
        try:
            yield samples
        finally:
            done.set()
