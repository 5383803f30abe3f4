"""Fault drills on real servers and workers: `python -m tests.drills --help`."""
