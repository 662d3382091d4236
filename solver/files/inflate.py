"""Gzipped input."""

import gzip
import io
import zlib

from solver.problem import BadInput, Limits

GZIP_MAGIC = b"\x1f\x8b"


def inflate(data: bytes, limits: Limits) -> bytes:
    """`data`, inflated if it is gzipped, but never past the limit."""
    if data.startswith(GZIP_MAGIC):
        try:
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(limits.body_bytes + 1)
        except (EOFError, OSError, zlib.error) as error:
            raise BadInput(f"the gzip data is damaged or cut short: {error}") from None
    if len(data) > limits.body_bytes:
        raise BadInput(f"the input is over the limit of {limits.body_bytes:,} bytes after inflating")
    return data
