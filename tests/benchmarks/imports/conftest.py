import io

import pytest

from benchmarks.imports.choices import Choices
from benchmarks.imports.importing import import_results
from judgments.core.files.options import USUAL
from judgments.core.files.rows import File
from tests.benchmarks.imports.recordings import jsonl


@pytest.fixture
def imported(db):
    """Imports CSV text, or a list of rows as JSON Lines."""

    def run(rows, mapping=None, options=USUAL, **choices):
        name, text = ("results.csv", rows) if isinstance(rows, str) else ("results.jsonl", jsonl(rows))
        mapping = {field: [column] for field, column in (mapping or {}).items()}
        return import_results(
            [File(name, io.BytesIO(text.encode()), options)], Choices(mapping=mapping, **choices)
        )

    return run
