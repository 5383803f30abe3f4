"""Scripts that run in a peer's own environment. Each prints one JSON document."""
