"""How much input is accepted. Each limit lies above what users bring, and past it comes a quick refusal."""

# Of a file of rows, both as it is given and once it is unpacked.
MAX_FILE_BYTES = 4 * 1024**3
# Of a file that is read whole, such as a definition or a list of requirements.
MAX_DOCUMENT_CHARACTERS = 8_000_000
# Of one line, one row of a table or one element of a JSON array.
MAX_ROW_CHARACTERS = 8_000_000
# All the rows of a spreadsheet, and a few more.
MAX_EMPTY_ROWS = 1_100_000
MAX_NESTING = 100
MAX_COLUMNS = 2_000
MAX_CASES = 5_000_000
MAX_SPLITS = 100
MAX_NAME_CHARACTERS = 200


def is_name(text: str, longest: int = MAX_NAME_CHARACTERS) -> bool:
    """Whether it can stand as a name in a page, a terminal and a database index."""
    return bool(text.strip()) and text.isprintable() and len(text) <= longest
