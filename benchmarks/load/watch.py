"""What a server takes of the machine."""

import os
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Event
from typing import NamedTuple

import psutil

SAMPLE_SECONDS = 0.1


class Footprint(NamedTuple):
    memory: int  # MiB
    processes: int
    threads: int
    descriptors: int
    temporary_files: int


def family(pid: int) -> list[psutil.Process]:
    return [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]


def _total(processes: list[psutil.Process], measure: Callable[[psutil.Process], int]) -> int:
    total = 0
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            total += measure(process)
    return total


def memory_of(processes: list[psutil.Process]) -> float:
    """In MiB, with shared pages counted once."""
    return _total(processes, lambda process: process.memory_full_info().pss) / 2**20


def footprint(pid: int, temporary: Path) -> Footprint:
    processes = family(pid)
    threads, descriptors = _total(processes, psutil.Process.num_threads), _total(processes, psutil.Process.num_fds)
    return Footprint(int(memory_of(processes)), len(processes), threads, descriptors, len(os.listdir(temporary)))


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
