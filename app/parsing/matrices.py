"""Sparing the reading of a matrix that has been read before."""

from typing import NamedTuple

from cachetools import LRUCache
from msgspec import Raw
from scipy.sparse import csr_array
from xxhash import xxh3_64_intdigest

from app.parsing.arrays import read_matrix

LAST_BYTES = 2**26  # of the last matrix's text
RECURRING_BYTES = 2**27  # of the texts and arrays of those that came more than once
KNOWN = 512  # the texts that would be known again

Key = tuple[int, int, int, int]  # a hash of the text, and the other arguments of `read_matrix`


class Kept(NamedTuple):
    key: Key
    text: Raw
    matrix: csr_array

    @property
    def size(self) -> int:
        """The arrays may be the used part of longer ones, whose other pages were never touched."""
        A = self.matrix
        return len(self.text) + int(A.data.nbytes + A.indices.nbytes + A.indptr.nbytes) + 2000


class Matrices:
    """A tenant's last matrix, and those that recur among others. Texts are compared whole: nothing rests on a hash."""

    def __init__(self, tenant: str | None = None) -> None:
        self.tenant = tenant
        self._last: Kept | None = None
        self._recurring = LRUCache[Key, Kept](RECURRING_BYTES, lambda kept: kept.size)
        self._known = LRUCache[Key, bool](KNOWN)

    def read(self, text: Raw, m: int, n: int, nonzeros: int) -> csr_array:
        key = xxh3_64_intdigest(memoryview(text)), m, n, nonzeros
        kept = self._recurring.get(key) or self._last
        if kept and (kept.key, kept.text) == (key, text):
            return kept.matrix
        self._last = kept = None  # its memory is free before the next is read
        kept = Kept(key, text, read_matrix(text, m, n, nonzeros))
        if key in self._known and kept.size <= RECURRING_BYTES:
            self._recurring[key] = kept._replace(text=text.copy())  # which lets go of the rest of the body
        elif len(text) <= LAST_BYTES:
            self._last = kept
        self._known[key] = True
        return kept.matrix
