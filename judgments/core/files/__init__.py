"""The one reader of users' files: JSON Lines, a JSON array, CSV and TSV, each plain or gzipped."""

from judgments.core.files.columns import as_number, find_column, loose_name, parse_mapping
from judgments.core.files.rows import Rows, read_rows
from judgments.core.files.text import Stream, read_text

__all__ = [
    "Rows",
    "Stream",
    "as_number",
    "find_column",
    "loose_name",
    "parse_mapping",
    "read_rows",
    "read_text",
]
