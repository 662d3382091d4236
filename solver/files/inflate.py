"""Gzipped input, and the limit on bytes."""

import gzip
import io
import zlib

from solver.problem import BadInput, Limits

GZIP_MAGIC = b"\x1f\x8b"


class TooLarge(BadInput):
    """Input past the limit on bytes, as it came or once inflated."""


def check_size(size: int, limits: Limits) -> None:
    if size > limits.body_bytes:
        raise TooLarge(f"the input is over the limit of {limits.body_bytes:,} bytes, as it is or once inflated")


def inflate(data: bytes, limits: Limits) -> bytes:
    """`data`, inflated if it is gzipped, but never past the limit."""
    check_size(len(data), limits)
    if data.startswith(GZIP_MAGIC):
        try:
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(limits.body_bytes + 1)
        except (EOFError, OSError, zlib.error) as error:
            raise BadInput(f"the gzip data is damaged or cut short: {error}") from None
        check_size(len(data), limits)
    return data
