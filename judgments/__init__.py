"""Decisions: definitions, backends, records, policies, SHADOW review and requirements."""
