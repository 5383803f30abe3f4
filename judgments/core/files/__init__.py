"""Reading users' files: `rows` for tables and JSON of any size, `documents` for small YAML and JSON."""
