"""The problems of the race: generated ones, and public ones read from a folder."""

import argparse
import csv
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.unseen import ROUNDS
from model import families
from solver.files import read_problem
from solver.problem import Limits, Problem

GENERATED: list[tuple[Callable[..., Problem], tuple[int, ...]]] = [
    (families.dense, (100, 50)),
    (families.dense, (300, 100)),
    (families.dense, (1000, 350)),
    (families.dense, (500, 700)),
    (families.knapsack, (400, 20)),
    (families.cover, (6000, 800)),
    (families.independent_set, (3000,)),
    (families.auction, (3000, 600)),
    (families.assignment, (200, 20)),
]
SCALES = (1 / 3, 1, 3)
PUBLIC = {"orlib": ("mkp", "scp", "gap"), "miplib": ("miplib",)}
MIPLIB_TOLERANCE = 1e-6  # which its published values assume


@dataclass(frozen=True)
class Entry:
    name: str
    load: Callable[[], Problem]
    published: float | None = None
    infeasible: bool = False


def add_suite_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("suites", nargs="+", choices=["generated", *PUBLIC, *ROUNDS])
    parser.add_argument("--instances", type=Path, help="the folder of public problems")
    parser.add_argument("--seed", type=int, default=1, help="of the generated problems")


def entries(suite: str, instances: Path | None, seed: int) -> Iterator[Entry]:
    if suite == "generated":
        return _generated([(f, [round(s * count) for count in shape]) for f, shape in GENERATED for s in SCALES], seed)
    if suite in ROUNDS:
        return _generated([(family, size) for family, sizes in ROUNDS[suite].items() for size in sizes], seed)
    if instances is None:
        raise SystemExit(f"The {suite} suite needs --instances, a folder with a MANIFEST.tsv.")
    return public(PUBLIC[suite], instances)


def _generated(shapes: list[tuple[Callable[..., Problem], Sequence[int]]], seed: int) -> Iterator[Entry]:
    for family, size in shapes:
        name = f"{family.__name__}-{'x'.join(map(str, size))}-{seed}"
        yield Entry(name, partial(_generate, family, size, name))


def _generate(family: Callable[..., Problem], size: Sequence[int], name: str) -> Problem:
    return family(np.random.default_rng(zlib.crc32(name.encode())), *size)


def public(groups: tuple[str, ...], instances: Path) -> Iterator[Entry]:
    with (instances / "MANIFEST.tsv").open(encoding="utf-8") as manifest:
        lines = [line for line in csv.DictReader(manifest, delimiter="\t") if line["family"] in groups]
    for line in lines:
        load = partial(_read, instances / line["path"], MIPLIB_TOLERANCE if line["family"] == "miplib" else 0.0)
        published = float(line["best_known"]) if line["best_known"] else None
        yield Entry(line["path"].removesuffix(".mps.gz"), load, published, line["proved"] == "infeasible")


def _read(path: Path, tolerance: float) -> Problem:
    return replace(read_problem(path.read_bytes(), path.name, Limits()), tolerance=tolerance, names=None)
