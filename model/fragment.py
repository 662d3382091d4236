"""What one solve leaves in memory."""

import uuid
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from model.packing import pack, unpack
from model.signature import Signature
from solver.problem import Bits, Singles
from solver.search.structure import Shape

KEPT_SOLUTIONS = 6
OVERHEAD_BYTES = 3_000  # its sketch, and Python's objects
NOTHING: Singles = np.zeros(0, np.float32)


@dataclass(frozen=True, eq=False)
class Fragment:
    """All of it is in the request's own variables and rows. An `id` always stands for the same contents."""

    signature: Signature
    key: Singles  # the paper core's memory vector; the graph core reads by the signature's sketch, and leaves it empty
    packed: NDArray[np.uint8]  # the best solution and a few others, eight variables to a byte
    bound: float  # proved, on costs; infinite if the problem is infeasible
    prices: Singles  # empty if the solve learnt none
    paid: Mapping[str, float]
    work: float = 0.0
    shape: Shape | None = None
    id: str = field(default_factory=lambda: uuid.uuid4().hex)

    @staticmethod
    def pack_solutions(solutions: list[Bits], n: int) -> NDArray[np.uint8]:
        return np.packbits(np.array(solutions[:KEPT_SOLUTIONS], np.int8).reshape(-1, n), axis=1)

    @property
    def solutions(self) -> Bits:
        return np.unpackbits(self.packed, axis=1, count=self.signature.n).view(np.int8)

    @property
    def size(self) -> int:
        """About how many bytes of memory it takes."""
        return OVERHEAD_BYTES + sum(a.nbytes for a in (self.packed, self.prices, self.key, self.signature.tags))

    def with_key(self, key: Singles) -> "Fragment":
        return replace(self, key=key, id=uuid.uuid4().hex)

    def to_bytes(self) -> bytes:
        parts = vars(self.signature) | {name: part for name, part in vars(self).items() if name != "signature"}
        arrays = {name: part for name, part in parts.items() if isinstance(part, np.ndarray)}
        return pack(arrays, {name: part for name, part in parts.items() if name not in arrays})

    @classmethod
    def from_bytes(cls, data: bytes) -> "Fragment":
        arrays, fields = unpack(data)
        parts: dict[str, Any] = fields | arrays
        if shape := parts.get("shape"):
            parts["shape"] = Shape(*shape)
        return cls(Signature(**{name: parts.pop(name) for name in Signature.__dataclass_fields__}), **parts)
