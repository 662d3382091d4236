"""Parts of refusals, which stay short whatever the input."""

NUMBER_RULE = "must be a finite number of magnitude at most 1e15, and not too small for a float"


def quoted(text: str | bytes) -> str:
    """The start of a user's text, fit to print."""
    shown = text[:60].decode(errors="replace") if isinstance(text, bytes) else text[:60]
    return repr(shown) + "..." * (len(text) > 60)
