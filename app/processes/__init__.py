"""Child processes: how they are forked, called, and shared among requests."""
