"""How a problem is recognised: exactly by its digests, and roughly by its sketch."""

from dataclasses import dataclass
from functools import reduce
from importlib.metadata import version
from typing import Any

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_128, xxh32_intdigest

from solver.problem import Floats, Problem, Singles

Tags = NDArray[np.uint32]

VERSION = version("ltmn")
BUCKET_BITS = 7  # the sketches of unrelated problems then have cosines of 0 +- 0.09
RELATED = 0.6  # the cosine, of costs or of columns, above which two problems are taken to be related
GOLDEN = np.uint64(0x9E3779B97F4A7C15)

MARK_BYTES = 16  # 64 bits for the costs, and as many for the columns
MARK_PLANES = reduce(np.kron, [np.array([[1, 1], [1, -1]], np.float32)] * BUCKET_BITS)[:, :64]  # orthogonal ones
MARK_SLIPS = 12  # of 64 bits, for a cosine of about 0.83; unrelated problems differ in 32 +- 4
MARKED_VARIABLES = 100  # with fewer, some of hundreds of marks would be alike by chance


@dataclass(frozen=True, eq=False)
class Signature:
    """`sketch` has two unit vectors: random projections of the costs, and of the sums of the columns.

    Each variable is projected by its name, or without names by its position and the count. So the cosine of two
    sketches estimates the correlation of the problems' numbers, whatever the order of rows and of named variables.
    """

    digest: str  # of all that a proof rests on, the product's version included
    constraints: str  # the same without the objective
    n: int
    tags: Tags  # a hash of each variable's name; empty without names
    sketch: Singles

    @classmethod
    def of(cls, problem: Problem) -> "Signature":
        tags = np.fromiter(map(xxh32_intdigest, map(str.encode, problem.names or ())), np.uint32)
        identities = tags.astype(np.uint64) if len(tags) else np.arange(problem.n, dtype=np.uint64) + (problem.n << 32)
        column_sums = np.ones(problem.m) @ problem.A
        return cls(*digests(problem), problem.n, tags, _sketch(identities, problem.costs, column_sums))

    @property
    def leaves_mark(self) -> bool:
        return self.n >= MARKED_VARIABLES

    @property
    def mark(self) -> bytes:
        """Just enough to know a closely related problem again: on which side of some planes the sketch lies."""
        return np.packbits(self.sketch @ MARK_PLANES > 0).tobytes() if self.leaves_mark else b""

    def is_among(self, marks: bytes) -> bool:
        if not (own := self.mark):
            return False
        slips = np.bitwise_count(np.frombuffer(marks, np.uint64).reshape(-1, 2) ^ np.frombuffer(own, np.uint64))
        return bool(((slips <= MARK_SLIPS) & self.sketch.any(axis=1)).any())  # a sketch of zeros is like none


def digests(problem: Problem) -> tuple[str, str]:
    """The digests of the whole problem and of its constraints. Names are no part of either."""
    A = problem.A
    running = xxh3_128(f"{VERSION} {A.shape} {A.nnz} {float(problem.tolerance)}".encode())
    for array in (A.indptr, A.indices, A.data, problem.lower, problem.upper):
        running.update(np.ascontiguousarray(array).data)
    constraints = running.hexdigest()
    running.update(f"{problem.sense} {float(problem.offset)}".encode() + problem.c.tobytes())
    return running.hexdigest(), constraints


def _sketch(identities: NDArray[Any], *vectors: Floats) -> Singles:
    mixed = identities * GOLDEN
    mixed = (mixed ^ mixed >> 32) * GOLDEN
    buckets, signs = (mixed >> 64 - BUCKET_BITS).astype(np.intp), (mixed >> 40 & 1) * 2.0 - 1
    # A trace of the mean stays, so that two constant vectors are alike.
    sums = np.array([np.bincount(buckets, signs * (v - 0.999 * v.mean()), 2**BUCKET_BITS) for v in vectors])
    sums = np.ldexp(sums, -np.frexp(np.abs(sums).max(axis=1, keepdims=True))[1])  # or tiny squares would vanish
    return np.asarray(sums / (np.linalg.norm(sums, axis=1, keepdims=True) + 1e-300), np.float32)


def cosines(signature: Signature, others: list[Signature]) -> Singles:
    """For each of `others`, the cosines of costs and of columns; both 0 if it is unrelated."""
    sketches = np.array([other.sketch for other in others], np.float32).reshape(-1, *signature.sketch.shape)
    alike: Singles = np.einsum("kvd,vd->kv", sketches, signature.sketch)
    alike[[other.constraints == signature.constraints for other in others], 1] = 1
    alike[[other.digest == signature.digest for other in others]] = 1
    by_chance = np.tanh(4 / np.sqrt(max(signature.n - 2, 1)))  # four standard errors of a correlation, after Fisher
    alike[alike.max(axis=1) < max(RELATED, by_chance)] = 0
    return alike


def closeness(alike: NDArray[Any]) -> NDArray[Any]:
    """Cosines on a scale that tells those near 1 apart, for a network to read."""
    return np.asarray(-np.log(1.001 - alike) / 4)
