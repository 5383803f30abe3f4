"""Pure functions from arrays to plain data, shared by runs, imported results and SHADOW traffic."""
