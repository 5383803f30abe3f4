"""Erasing inputs, with every copy and every note about them. Labels and counts stay."""

import time
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from django.db import connection, transaction
from django.db.models import QuerySet
from django.utils import timezone

from judgments.core.errors import InputError, Problem
from judgments.core.figures_as_text import counted
from judgments.long_writes import in_parts
from judgments.purposes import audit
from judgments.purposes.models import AuditEvent, DerivedRecord, Draw, EarlyInput, Purpose, Record, Review
from judgments.purposes.reviews.lost_inputs import lose_input
from judgments.purposes.signals import ERASED, inputs_erased

MAX_IDS = 1_000
IDS_LOGGED = 20
LOG_TRIES = 20


@dataclass
class Erasure:
    records: int
    # Of those, how many reviews were still to come. Each now counts as "cannot tell".
    unreviewed: int
    not_found: list[str]


def erase_inputs(actor: str, purpose: Purpose | None, ids: Collection[str], tasks: Collection[str]) -> Erasure:
    """Without a purpose, a task is erased in every one. Erasing again is harmless."""
    _check(purpose, ids, tasks)
    of_tasks = Record.objects.of_purpose(purpose) if purpose else Record.objects.all()
    columns = ("purpose", "pk", "key", "run_id")
    rows = {*of_tasks.filter(run_id__in=tasks).values_list(*columns)}
    rows.update(Record.objects.filter(purpose=purpose, key__in=ids).values_list(*columns))
    by_purpose = defaultdict(list)
    for purpose_id, pk, _, _ in rows:
        by_purpose[purpose_id].append(pk)
    early = EarlyInput.objects.filter(purpose=purpose, key__in=ids)
    derived = DerivedRecord.objects.filter(run_id__in=tasks)
    derived = derived.filter(purpose=purpose) if purpose else derived
    found_ids = {key for _, _, key, _ in rows} | {*early.values_list("key", flat=True)}
    found_tasks = {task for *_, task in rows} | {*derived.values_list("run_id", flat=True)}
    missing = [id for id in ids if id not in found_ids] + [task for task in tasks if task not in found_tasks]

    erasure, asked = Erasure(len(rows), 0, missing), _named([*ids, *tasks])
    touched = {
        *by_purpose,
        *early.values_list("purpose", flat=True),
        *derived.values_list("purpose", flat=True),
    }
    for each in Purpose.with_deleted.filter(pk__in=touched).order_by("pk"):
        records = by_purpose[each.pk]
        with each.locked():
            audit.log(each, audit.Action.ERASED, actor, f"Of {counted(len(records), 'record')}, for {asked}.")
        for part in in_parts(Record.objects.filter(pk__in=records)):
            with each.locked():
                erasure.unreviewed += blank(each, part)
        inputs_erased.send(Purpose, purpose=each, records=records)
    early.delete()
    derived.update(content=None)
    transaction.on_commit(empty_sqlite_log)
    return erasure


def blank(purpose: Purpose, ids: list[int]) -> int:
    """Returns how many reviews were still to come. The purpose must be locked."""
    records, draws = Record.objects.filter(pk__in=ids), Draw.objects.filter(record__in=ids)
    records.filter(erased_at=None).update(erased_at=timezone.now())
    records.update(input=None, extra=None)
    notes = Review.objects.filter(draw__in=draws).exclude(note__in=["", ERASED])
    _erase_from_log(
        purpose, records.filter(pk__in=draws.values("record")), set(notes.values_list("note", flat=True))
    )
    notes.update(note=ERASED)
    # Nobody can confirm a correction any more, so the label that it disputes stands.
    draws.filter(state=Draw.State.DISPUTED).update(state=Draw.State.LABELLED, proposed_label="", held_by="")
    unlabelled = list(draws.filter(state__in=Draw.UNLABELLED))
    for draw in unlabelled:
        lose_input(draw, "erasure")
    return len(unlabelled)


def empty_sqlite_log() -> None:
    """SQLite overwrites what is deleted, but its write-ahead log still holds the pages as they were."""
    if connection.vendor != "sqlite":
        return
    with connection.cursor() as cursor:
        [patience_ms] = cursor.execute("PRAGMA busy_timeout").fetchone()
        # Senders wait while this waits for readers.
        cursor.execute("PRAGMA busy_timeout=100")
        try:
            for _ in range(LOG_TRIES):
                cursor.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchone()
                is_busy, *_ = cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
                if not is_busy:
                    return
                time.sleep(0.2)
        finally:
            cursor.execute(f"PRAGMA busy_timeout={int(patience_ms)}")
    raise InputError(
        "The inputs are erased, but SQLite's log is in use and may still hold them. Erase them again."
    )


def _erase_from_log(purpose: Purpose, drawn: QuerySet[Record], notes: set[str]) -> None:
    """The one change that the log allows: a reason or note may quote the input."""
    if not (names := [f"{record}: " for record in drawn.only("key")]):
        return
    actions = [audit.Action.HAND_PICK, audit.Action.VETO_LIFTED, audit.Action.CORRECTION]
    for pk, summary in purpose.audit_log.filter(action__in=actions).values_list("pk", "summary"):
        starts = [name for name in names if summary.startswith(name)]
        starts += [summary.removesuffix(note) for note in notes if summary.endswith(f". {note}")]
        if starts:
            AuditEvent._base_manager.filter(pk=pk).update(summary=min(starts, key=len) + ERASED)


def _check(purpose: Purpose | None, ids: Collection[str], tasks: Collection[str]) -> None:
    if not 0 < len(ids) + len(tasks) <= MAX_IDS:
        raise InputError(f"Give between 1 and {MAX_IDS:,} ids of records or tasks.")
    if ids and purpose is None:
        raise InputError(
            Problem("A record's id is unique only within its purpose.", "Name that too.", field="purpose")
        )
    if any("\0" in id or id != id.encode(errors="replace").decode() for id in (*ids, *tasks)):
        raise InputError("An id holds a character that no id can have.")


def _named(ids: Iterable[str]) -> str:
    names = [id[:200] for id in ids]
    more = f" and {len(names) - IDS_LOGGED:,} more" if len(names) > IDS_LOGGED else ""
    return ", ".join(names[:IDS_LOGGED]) + more
