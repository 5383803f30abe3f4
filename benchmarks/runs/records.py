"""A batch's records, which are facts, and its sheet, which is derived from them and can be rebuilt."""

from collections.abc import Mapping
from typing import Any

import msgspec
from django.db import transaction
from django.db.models import F

from benchmarks.runs.models import Batch, Run, RunBackend, RunRecord, Sheet
from benchmarks.runs.sheets import SHEET_VERSION, Finished, Tables
from judgments.core.areas.base import Area
from judgments.core.cases import Case
from judgments.core.decisions import Decision
from judgments.long_writes import write_step
from judgments.storage import ROWS_WORTH_ANALYSING, analyse, insert_rows

COLUMNS = [
    *["backend_id", "position", "repeat", "status", "reason", "elapsed_ms"],
    *["model", "input_tokens", "output_tokens", "replies"],
]

_encode = msgspec.json.Encoder().encode


def write_records(batch: Batch, finished: list[Finished], sheet: Tables) -> None:
    """Add decisions and replace the batch's sheet. The caller holds the transaction."""
    backend_id, repeat = batch.backend_id, batch.repeat
    rows = [(backend_id, position, repeat, *_fields(decision)) for position, _, decision in finished]
    insert_rows(RunRecord, COLUMNS, rows)
    _save(sheet, batch)
    reused = sum(reply.reused_from is not None for each in finished for reply in each.decision.replies.values())
    backend = RunBackend.objects.filter(pk=backend_id)
    backend.update(done=F("done") + len(finished), reused=F("reused") + reused)
    if batch.backend.total >= ROWS_WORTH_ANALYSING and backend.filter(done=F("total")).exists():
        analyse(RunRecord)


def score_records(batch: Batch, area: Area, cases: Mapping[int, Case]) -> Tables:
    """The batch's stored replies, scored against the labels of these cases. It calls no backend."""
    finished = [Finished(each.position, cases[each.position], each.decision) for each in batch.records()]
    return Tables.of(area, finished, batch.repeat, is_baseline=batch.backend.spec.is_baseline)


def rebuild_old_sheets(run: Run) -> None:
    old = Batch.objects.filter(backend__run=run, done__gt=0).exclude(sheet_version=SHEET_VERSION)
    areas = {backend.pk: backend.definition.area for backend in run.backends.all()}
    for batch in old.select_related("backend"):
        sheet = score_records(
            batch, areas[batch.backend_id], run.dataset.cases_between(batch.start, batch.stop)
        )
        with write_step(), transaction.atomic():
            # A worker may have written a newer sheet in the meantime.
            if Batch.objects.filter(pk=batch.pk, done=batch.done).update(sheet_version=SHEET_VERSION):
                _save(sheet, batch)


def _save(sheet: Tables, batch: Batch) -> None:
    # Given the batch itself, each would point at the other, and the bytes would stay until a rare collection.
    Sheet(batch_id=batch.pk, **sheet.encode()).save()


def _fields(decision: Decision) -> tuple[Any, ...]:
    failure, usage = decision.failure, decision.usage
    return (
        str(decision.status),
        failure.reason if failure else "",
        decision.elapsed_ms,
        (decision.model or "").replace("\0", ""),  # PostgreSQL cannot hold a NUL; `replies` keeps it.
        usage.input_tokens if usage else None,
        usage.output_tokens if usage else None,
        _encode(decision.replies).decode(),
    )
