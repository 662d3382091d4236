"""A server under load, on loopback."""
