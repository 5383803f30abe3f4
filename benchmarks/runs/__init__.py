"""Sending a dataset's cases to backends, and storing what they decide."""
