"""People, roles and tokens. A leaf app: every other app may import it."""
