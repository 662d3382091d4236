"""Each feature through each interface, beside the work beneath it."""
