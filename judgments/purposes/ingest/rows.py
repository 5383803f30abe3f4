"""Records as the database takes them, which is several times quicker than as models."""

from itertools import compress

import msgspec

from judgments.purposes.models import Record
from judgments.storage import insert_rows


class RecordRow(msgspec.Struct, gc=False):
    purpose_id: int
    upload_id: int | None
    cohort_id: int
    position: int
    key: str | None
    at: str
    run_id: str | None
    scenario: str
    status: str
    reason: str
    model: str
    elapsed_ms: float
    input_tokens: int | None
    output_tokens: int | None
    probability: float | None
    verdict: str
    actions: str
    budget_ms: float | None
    agrees: bool | None
    recommendation: str | None
    baseline: str | None
    extra: str | None
    input: str | None


def insert_records(rows: list[RecordRow]) -> None:
    """A column that no record fills is left out: binding a null costs SQLite's driver more than a value."""
    if not rows:
        return
    columns = list(zip(*map(msgspec.structs.astuple, rows), strict=True))
    is_filled = [column[0] is not None or column.count(None) < len(rows) for column in columns]
    names = list(compress(RecordRow.__struct_fields__, is_filled))
    insert_rows(Record, names, zip(*compress(columns, is_filled), strict=True))
