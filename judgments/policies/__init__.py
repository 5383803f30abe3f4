"""Thresholds and a fallback, frozen together with their evidence."""
