"""Saved definitions and their versions."""
