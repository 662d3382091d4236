"""Strict readers for MPS, CPLEX LP and OPB files. What they cannot take as its writer meant, they refuse."""

import codecs
import re

from solver.files.inflate import TooLarge, check_size, inflate
from solver.files.lp import read_lp
from solver.files.mps import read_mps
from solver.files.opb import read_opb
from solver.problem import BadInput, Limits, Problem

__all__ = ["TooLarge", "check_size", "inflate", "read_problem", "warm_up"]

READERS = {"mps": read_mps, "lp": read_lp, "opb": read_opb}
OPENING = re.compile(
    rb"(?:\s++|[*\\][^\r\n]*+)*+(?:(?P<mps>name|rows|obj)|(?P<opb>m(?:in|ax)\s*:|[-+\d])|(?P<lp>m(?:in|ax)))", re.I
)
MAX_BYTES = 2**31 - 2  # tokens are found by int32 offsets


def read_problem(data: bytes, name: str, limits: Limits) -> Problem:
    """Read a file, gzipped or not. The extension of `name` gives its format or, failing that, its first word."""
    data = inflate(data, limits).removeprefix(codecs.BOM_UTF8)
    if not data or data.isspace():
        raise BadInput("the file is empty")
    if b"\0" in data:
        raise BadInput("the file is not UTF-8 text, plain or gzipped")
    if len(data) > MAX_BYTES:
        raise BadInput("the file is over 2 GiB")
    extension = name.lower().removesuffix(".gz").rpartition(".")[2]
    if extension not in READERS:
        opening = OPENING.match(data)
        if not opening:
            raise BadInput("the file is not JSON, MPS, CPLEX LP or OPB")
        extension = str(opening.lastgroup)
    return READERS[extension](data + b"\n", limits).problem(limits)


def warm_up() -> None:
    """Compile the kernels."""
    read_problem(b"ROWS\n N c\nCOLUMNS\n x c 1\nBOUNDS\n BV x\nENDATA", "mps", Limits())
    read_problem(b"min: 1 x;", "opb", Limits())
