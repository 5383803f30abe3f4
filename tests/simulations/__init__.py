"""Seeded worlds whose true rates are known, to measure how often each method keeps its promise."""
