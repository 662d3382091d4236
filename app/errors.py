"""Why a request gets no answer, other than `BadInput`. Each message is for the user."""

import errno
from typing import ClassVar

from app.logs import log

DISK_IS_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class Refusal(Exception):
    status: ClassVar[int]
    headers: ClassVar[dict[str, str]] = {}


class Unauthorized(Refusal):
    status = 401
    headers: ClassVar[dict[str, str]] = {"WWW-Authenticate": "Bearer"}


class NotFound(Refusal):
    status = 404


class TooSlow(Refusal):
    status = 408


class Conflict(Refusal):
    status = 409


class UnknownEncoding(Refusal):
    status = 415


class Busy(Refusal):
    RETRY_SECONDS = 1

    status = 429
    headers: ClassVar[dict[str, str]] = {"Retry-After": str(RETRY_SECONDS)}

    @classmethod
    def of_cpus(cls) -> "Busy":
        return cls("all CPUs are taken; try again shortly")


class Unavailable(Refusal):
    """The database or a solver process has failed. The service recovers by itself."""

    status = 503
    headers: ClassVar[dict[str, str]] = {"Retry-After": "1"}


def refusal_for(error: Exception) -> Refusal | None:
    """What to tell the user, unless the error is a fault of ours."""
    if isinstance(error, MemoryError):
        cause = "the server has too little memory for this request"
    elif isinstance(error, OSError) and error.errno in DISK_IS_FULL:
        cause = "the server's disk is full"
    else:
        return error if isinstance(error, Refusal) else None
    log.warning(cause)
    return Unavailable(cause)
