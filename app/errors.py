"""Why a request gets no answer, other than `BadInput`. Each message is for the user."""

from typing import ClassVar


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
    status = 429
    headers: ClassVar[dict[str, str]] = {"Retry-After": "1"}


class Unavailable(Refusal):
    """The database or a solver process has failed. The service recovers by itself."""

    status = 503
    headers: ClassVar[dict[str, str]] = {"Retry-After": "1"}
