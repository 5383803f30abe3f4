"""Writing a batch's decisions: the records, and the sheet that is derived from them."""

from typing import Any

import msgspec
from django.db.models import F

from benchmarks.runs.models import Batch, RunBackend, RunRecord, Sheet
from benchmarks.runs.sheets import Finished, Tables
from judgments.core.decisions import Decision
from judgments.storage import insert_rows

COLUMNS = [
    *["backend_id", "position", "repeat", "status", "reason", "elapsed_ms"],
    *["model", "input_tokens", "output_tokens", "replies"],
]


def write_records(batch: Batch, finished: list[Finished], sheet: Tables) -> None:
    """Add decisions and replace the batch's sheet. The caller holds the transaction."""
    rows = [
        (batch.backend_id, position, batch.repeat, *_fields(decision)) for position, _, decision in finished
    ]
    insert_rows(RunRecord, COLUMNS, rows)
    Sheet(batch=batch, **sheet.encode()).save()
    RunBackend.objects.filter(pk=batch.backend_id).update(done=F("done") + len(finished))


def _fields(decision: Decision) -> tuple[Any, ...]:
    failure, usage = decision.failure, decision.usage
    return (
        decision.status.value,
        failure.reason if failure else "",
        decision.elapsed_ms,
        (decision.model or "").replace("\0", ""),  # PostgreSQL cannot hold a NUL; `replies` keeps it.
        usage.input_tokens if usage else None,
        usage.output_tokens if usage else None,
        msgspec.json.encode(decision.replies).decode(),
    )
