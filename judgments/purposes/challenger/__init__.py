"""Trying another policy or model on a purpose's traffic, and promoting it without a gap in enforcement."""
