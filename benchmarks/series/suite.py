"""The series: generated ones, and public ones read from a folder."""

import csv
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.suites import public
from model import families
from model.families import SERIES, Family, Series
from solver.files import read_problem
from solver.problem import Limits, Problem

# Large enough for the deadline to bind.
FAMILIES: dict[str, Family] = {
    "dense": partial(families.dense, n=1000, m=350),
    "knapsack": partial(families.knapsack, n=1200, m=60),
    "cover": partial(families.cover, n=18_000, m=2400),
    "independent set": partial(families.independent_set, n=9000),
    "auction": partial(families.auction, bids=9000, items=1800),
    "assignment": partial(families.assignment, jobs=600, agents=60),
}
FLOOD_FAMILIES: dict[str, Family] = {
    "dense": partial(families.dense, n=1000, m=350),
    "auction": partial(families.auction, bids=3000, items=600),
}
KINDS = ("costs", "edits", "bounds", "cuts", "regimes", "flood", "unrelated", "real")
SCORED = 12  # the last requests of a generated series
FLOOD, FLOOD_UNSCORED, FLOOD_LIMIT = 600, 200, 0.1


@dataclass(frozen=True)
class Run:
    """One series, of which each solver is given the same problems."""

    kind: str
    family: str
    seed: int
    begin: Callable[[], Series]
    length: int
    unscored: int  # the first requests
    limit: float = 1.0
    published: Sequence[float] = ()  # the optimum of each problem

    @property
    def name(self) -> str:
        return f"{self.kind}/{self.family}/{self.seed}/{self.limit:g}"


def runs(kind: str, instances: Path | None, seed: int) -> Iterator[Run]:
    if kind == "real":
        if instances is None:
            raise SystemExit("The real series need --instances, a folder with a MANIFEST.tsv.")
        yield from _real(instances)
        return
    for name, family in (FLOOD_FAMILIES if kind == "flood" else FAMILIES).items():
        begin = partial(_generate, kind, family, zlib.crc32(f"{kind} {name} {seed}".encode()))
        if kind == "flood":
            yield Run(kind, name, seed, begin, FLOOD, FLOOD_UNSCORED, FLOOD_LIMIT)
        else:
            length = 36 if kind == "regimes" else 24
            yield Run(kind, name, seed, begin, length, length - SCORED)


def _generate(kind: str, family: Family, seed: int) -> Series:
    return SERIES[kind](family, np.random.default_rng(seed))


def _real(instances: Path) -> Iterator[Run]:
    for name in "obj_series_1", "colouring_pricing":
        entries = sorted((e for e in public(("series",), instances) if f"/{name}/" in e.name), key=lambda e: e.name)
        published = [entry.published or 0.0 for entry in entries]
        yield Run("real", name, 0, partial(_each, [e.load for e in entries]), len(entries), 0, published=published)
    folder = instances / "series" / "rhs_series_3"
    with (folder / "all_rhs.tsv").open(encoding="utf-8") as file:
        lines = list(csv.DictReader(file, delimiter="\t"))
    published = [float(line["best_known"]) for line in lines]
    yield Run("real", folder.name, 0, partial(_with_bounds, folder, lines), len(lines), 0, published=published)


def _each(loads: list[Callable[[], Problem]]) -> Series:
    for load in loads:
        yield load()


def _with_bounds(folder: Path, lines: list[dict[str, str]]) -> Series:
    """The first file, whose rows c0, c1, ... are all `>=`, with the right-hand sides of each line."""
    path = folder / f"{lines[0]['name']}.mps.gz"
    first = replace(read_problem(path.read_bytes(), path.name, Limits()), names=None)
    for line in lines:
        yield replace(first, lower=np.array([float(line[f"c{i}"]) for i in range(first.m)]))
