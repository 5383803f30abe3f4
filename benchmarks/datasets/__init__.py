"""Labelled cases, in immutable versions."""
