"""Showing offline that the client enforces as stated."""
