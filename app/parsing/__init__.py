"""Request bytes to a problem and its options. Whatever is refused raises `BadInput`."""

from collections import Counter

from app.parsing.fields import (
    NAMESPACE_PATTERN,
    BatchBody,
    CommandOptions,
    CompareBody,
    CompareOptions,
    FileOptions,
    JobBody,
    JobFileOptions,
    JobOptions,
    JsonProblem,
    RequestLimits,
    SolveBody,
    SolveOptions,
)
from app.parsing.matrices import Matrices
from app.parsing.problems import problem_to_json
from app.parsing.requests import SolveRequest, check_totals, parse_batch, parse_body, parse_file, skim
from solver import files

__all__ = [
    "NAMESPACE_PATTERN",
    "BatchBody",
    "CommandOptions",
    "CompareBody",
    "CompareOptions",
    "FileOptions",
    "JobBody",
    "JobFileOptions",
    "JobOptions",
    "JsonProblem",
    "Matrices",
    "RequestLimits",
    "SolveBody",
    "SolveOptions",
    "SolveRequest",
    "check_totals",
    "parse_batch",
    "parse_body",
    "parse_file",
    "problem_to_json",
    "skim",
    "warm_up",
]


def warm_up() -> None:
    """Compile the kernels of every reader."""
    for A in b"[[1]]", b'{"rows": [0], "cols": [0], "values": [1]}':
        list(parse_batch(b'{"requests": [{"c": [1], "A": %b, "b": [1]}]}' % A, RequestLimits(), Counter()))
    files.warm_up()
