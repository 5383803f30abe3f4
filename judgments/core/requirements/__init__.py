"""Written requirements, the judgments on them, and the decision to rely on a verdict."""
