"""The parts of benchmarks/peers.py: the same work for ardy-rt and for its peers, and a fair way to time it."""
