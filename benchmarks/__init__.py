"""Timings and accuracy on real data; `docs/benchmarks.md` has the commands and results."""
