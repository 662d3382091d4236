"""A request's problem as it arrived. In this form it goes to a solver process, and into the database."""

from dataclasses import dataclass, field
from typing import Any, Literal

import msgspec
import zstandard

from app.parsing import (
    CompareOptions,
    FileOptions,
    JobFileOptions,
    JobOptions,
    Matrices,
    RequestLimits,
    SolveOptions,
    SolveRequest,
    parse_body,
    parse_file,
)

SMALL_BYTES = 2**14  # JSON of this size is read in about 0.1 ms
BODY_OPTIONS = {"solve": SolveOptions, "compare": CompareOptions, "job": JobOptions}
FILE_OPTIONS = {"file": FileOptions, "job file": JobFileOptions}


@dataclass(frozen=True)
class Submission:
    data: bytes
    kind: Literal["solve", "compare", "job", "file", "job file"] = "solve"
    file_name: str = ""
    query: dict[str, Any] = field(default_factory=dict)  # a file's options, only those that were given

    @property
    def is_file(self) -> bool:
        return self.kind in FILE_OPTIONS

    @property
    def small(self) -> bool:
        return len(self.data) <= SMALL_BYTES

    @property
    def light(self) -> bool:
        """Whether the API process may read it. A small file may inflate to a large one."""
        return self.small and not self.is_file

    @property
    def size(self) -> Literal["small", "large"]:
        return "small" if self.small else "large"

    def parse(self, limits: RequestLimits, earlier: Matrices | None = None) -> SolveRequest:
        if self.is_file:
            return parse_file(self.data, self.file_name, FILE_OPTIONS[self.kind].checked(self.query), limits)
        return parse_body(self.data, limits, BODY_OPTIONS[self.kind], earlier)

    def to_bytes(self) -> bytes:
        return zstandard.compress(msgspec.msgpack.encode(self), level=1)

    @classmethod
    def from_bytes(cls, data: bytes) -> "Submission":
        return msgspec.msgpack.decode(zstandard.decompress(data), type=cls)
