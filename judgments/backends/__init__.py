"""Backends that an admin has saved, with their keys."""
