"""Evalsite beside its peers, measured in one run: `python -m tests.perf --help`."""
