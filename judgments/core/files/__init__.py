"""Reading users' files: `rows` for JSON Lines, JSON arrays, CSV and TSV, `documents` for YAML and JSON."""
