"""The paper core: the network of "Long Term Memory Network for Combinatorial Optimization Problems"."""
