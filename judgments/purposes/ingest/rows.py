"""Records as the database takes them, which is several times quicker than as models."""

from itertools import compress

import msgspec
from django.db.models import Case, QuerySet, Value, When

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


def stored_rows(records: QuerySet[Record]) -> list[RecordRow]:
    """As they were counted. An input may be large, so only that there was one is read."""
    had_input = Case(When(input=None, erased_at=None, then=None), default=Value(""))
    rows = [RecordRow(*row) for row in records.values_list(*RecordRow.__struct_fields__[:-2], "key", had_input)]
    for row in rows:
        row.at, row.extra = str(row.at), None
    return rows


def insert_records(rows: list[RecordRow]) -> None:
    """A column that no record fills is left out: binding a null costs SQLite's driver more than a value."""
    if not rows:
        return
    columns = list(zip(*map(msgspec.structs.astuple, rows), strict=True))
    is_filled = [column[0] is not None or column.count(None) < len(rows) for column in columns]
    names = list(compress(RecordRow.__struct_fields__, is_filled))
    insert_rows(Record, names, zip(*compress(columns, is_filled), strict=True))
