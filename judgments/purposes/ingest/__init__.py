"""Getting records in, and joining what arrives later."""
