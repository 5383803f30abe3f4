"""Everything about a decision that needs no Django."""
