"""The Long Term Memory Network: its networks, its memory, and the way of a request."""
