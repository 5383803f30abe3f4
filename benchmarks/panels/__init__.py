"""Panels and cascades of a run's backends, derived from stored answers with no new call."""
