"""What the client raises."""


class LtmnError(Exception):
    """Why there is no answer. If the server refused, the message is its own and `status` is the HTTP code."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class UnsupportedModel(LtmnError, ValueError):
    """A model that is not a 0-1 linear program. The message names the part at fault."""
