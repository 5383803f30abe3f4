import io

import pytest

from benchmarks.datasets.columns import File
from benchmarks.imports.choices import Choices
from benchmarks.imports.importing import import_results
from tests.benchmarks.imports.recordings import jsonl


@pytest.fixture
def imported(db):
    """Imports CSV text, or a list of rows as JSON Lines."""

    def run(rows, mapping=None, **choices):
        name, text = ("results.csv", rows) if isinstance(rows, str) else ("results.jsonl", jsonl(rows))
        mapping = {field: [column] for field, column in (mapping or {}).items()}
        return import_results([File(name, io.BytesIO(text.encode()))], Choices(mapping=mapping, **choices))

    return run
