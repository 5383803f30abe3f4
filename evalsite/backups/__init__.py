"""A copy of the whole store in one file, which either database can read back."""
