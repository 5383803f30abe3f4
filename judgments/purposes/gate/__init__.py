"""Whether the evidence is enough to enforce."""
