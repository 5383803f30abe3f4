"""Verdicts recorded by Agent Eval, in its V6 format."""
