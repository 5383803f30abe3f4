"""Storing checked lines. Senders take turns at a purpose, so ids, positions and totals cannot race."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any, TypeVar

import msgspec
from django.db import connection, models, transaction
from django.db.models import F
from django.utils import timezone

from judgments.core import telemetry
from judgments.purposes.actions import agrees
from judgments.purposes.conflicts import ConflictError
from judgments.purposes.creating import ensure_purpose
from judgments.purposes.ingest.agentscope_records import GENERATION_CALL, derived_from
from judgments.purposes.ingest.guessing import Recommendation
from judgments.purposes.ingest.joining import join_inputs, join_receipts
from judgments.purposes.ingest.rows import RecordRow, insert_records
from judgments.purposes.ingest.settling import guesser_for, settled
from judgments.purposes.ingest.tallying import Tallies
from judgments.purposes.models import (
    Cohort,
    DerivedRecord,
    DroppedCount,
    EarlyInput,
    Outcome,
    Purpose,
    Receipt,
    Record,
    Upload,
)
from judgments.storage import analyse, insert_rows

# A clock that is further ahead than this is wrong, and the time of arrival is used.
CLOCK_SKEW = timedelta(days=1)
# Reading so many records for each batch costs less than analysing their table.
SMALL_COHORT = 4_096

Identified = TypeVar("Identified", telemetry.Record, telemetry.Receipt, telemetry.Dropped)


def store(lines: Iterable[telemetry.Line], actor: str, upload: Upload | None = None) -> int:
    """Returns how many lines were new. Once it returns, all are stored and counted."""
    batches: defaultdict[str, defaultdict[type, list[Any]]] = defaultdict(lambda: defaultdict(list))
    outcomes = []
    line: Any
    for line in lines:
        kind = type(line)
        if kind is telemetry.Outcome:
            outcomes.append(line)
        elif kind is telemetry.Record and (parent := derived_from(line.purpose)):
            batches[parent][DerivedRecord].append(line)
        else:
            batches[line.purpose][kind].append(line)
    upload_id = upload.pk if upload else None
    with transaction.atomic():
        # Always in the same order, so that two senders cannot each wait for the other.
        purposes = [ensure_purpose(name, actor) for name in sorted(batches)]
        writers = [_Writer(purpose, upload_id) for purpose in purposes]
        stored = sum(writer.write(batches[writer.purpose.name]) for writer in writers)
        if any(writer.has_doubled for writer in writers):
            analyse(Record, Receipt, DerivedRecord)
        stored += _store_outcomes(outcomes, upload_id)
        if upload and stored:
            upload.purposes.add(*purposes)
            still_there = Upload.objects.filter(pk=upload.pk, state=Upload.State.STORED)
            if not still_there.update(lines=F("lines") + stored):
                raise ConflictError("An admin has deleted this upload.")
        return stored


class _Writer:
    """One locked purpose's share of a batch."""

    def __init__(self, purpose: Purpose, upload_id: int | None) -> None:
        self.purpose, self.upload_id = purpose, upload_id
        self.tallies = Tallies(purpose)
        # Whether a cohort that is no longer small has passed a power of two.
        self.has_doubled = False
        self.now, self.latest = _as_column(timezone.now()), timezone.now() + CLOCK_SKEW

    def write(self, batch: dict[type, list[Any]]) -> int:
        before = vars(self.purpose).copy()
        records = self._unseen(Record, batch[telemetry.Record])
        receipts = self._unseen(Receipt, batch[telemetry.Receipt])
        dropped = self._unseen(DroppedCount, batch[telemetry.Dropped])
        derived = self._unseen(DerivedRecord, batch[DerivedRecord])
        self._write_records(records)
        self._write_receipts(receipts)
        self._write_dropped(dropped)
        self._write_derived(derived)
        inputs = self._write_inputs(batch[telemetry.LateInput])

        keys = {str(line.id) for line in records if line.id is not None}
        has_early_inputs, has_receipts = _has_rows(self.purpose, EarlyInput, Receipt)
        if has_early_inputs:
            join_inputs(self.purpose, keys | inputs, self.tallies)
        if has_receipts:
            keys |= {str(line.decision_id) for line in receipts if line.decision_id is not None}
            tasks = {str(line.run_id) for line in (*records, *receipts) if line.run_id is not None}
            join_receipts(self.purpose, keys, tasks, self.tallies)
        self.tallies.save()
        self.purpose.has_changed = True
        if vars(self.purpose) != before:
            self.purpose.save()
        return len(records) + len(receipts) + len(dropped) + len(derived) + len(inputs)

    def _unseen(self, model: type[models.Model], lines: list[Identified]) -> list[Identified]:
        keys = [None if line.id is None else str(line.id) for line in lines]
        seen = _known_keys(model, self.purpose, [key for key in keys if key is not None])
        if not seen and len(set(keys)) == len(keys):
            return lines
        unseen = []
        for key, line in zip(keys, lines, strict=True):
            if key is None or key not in seen:
                seen.add(key)
                unseen.append(line)
        return unseen

    def _write_records(self, lines: list[telemetry.Record]) -> None:
        if not lines:
            return
        members: defaultdict[tuple[str, ...], list[telemetry.Record]] = defaultdict(list)
        for line in lines:
            members[line.version, line.model or "", line.mode, line.status, line.stand_in or ""].append(line)
        rows = []
        for cohort, of_cohort in zip(self.tallies.cohorts.of_keys([*members]), members.values(), strict=True):
            rows += self._record_rows(cohort, of_cohort)
        budgets = (line.budget_ms for line in reversed(lines) if line.budget_ms is not None)
        self.purpose.budget_ms = next(budgets, self.purpose.budget_ms)
        insert_records(rows)
        self.tallies.count_records(rows)

    def _record_rows(self, cohort: Cohort, lines: list[telemetry.Record]) -> list[RecordRow]:
        """Gives the records their positions."""
        purpose_id, cohort_id, guesser = self.purpose.pk, cohort.pk, guesser_for(self.purpose, cohort.version)
        rows = []
        for position, line in enumerate(lines, start=cohort.size):
            actions, size, verdict = settled(line, guesser)
            row = RecordRow(
                purpose_id=purpose_id,
                upload_id=self.upload_id,
                cohort_id=cohort_id,
                position=position,
                key=_text(line.id),
                at=self._time(line.at),
                run_id=_text(line.run_id),
                scenario=line.scenario or "",
                status=cohort.status,
                reason=line.reason,
                model=cohort.model,
                elapsed_ms=line.elapsed_ms,
                input_tokens=line.input_tokens,
                output_tokens=line.output_tokens,
                probability=line.probability,
                verdict=verdict,
                actions=actions,
                budget_ms=line.budget_ms,
                agrees=None if line.baseline is None else agrees(Record.decode_actions(actions), line.baseline),
                recommendation=_json(line.recommendation),
                baseline=None if line.baseline is None else _json(line.baseline),
                extra=_json(line.extra) if line.extra else None,
                input=_json(line.input),
            )
            rows.append(row)
            if size > cohort.most_actions:
                cohort.most_actions = size
        if not cohort.stand_in and cohort.mode != self.purpose.mode:
            since = _as_column(self.purpose.mode_set_at) if self.purpose.mode_set_at else ""
            self.purpose.in_other_mode += sum(row.at >= since for row in rows)
        before, cohort.size = cohort.size, cohort.size + len(lines)
        self.has_doubled |= cohort.size >= SMALL_COHORT and cohort.size.bit_length() > before.bit_length()
        return rows

    def _write_receipts(self, lines: list[telemetry.Receipt]) -> None:
        rows = []
        for line in lines:
            run_id = line.run_id if line.decision_id is None else None
            ids = map(_text, (line.id, line.decision_id, run_id, line.call_id))
            rows.append((line.at, *ids, line.execution, _json(line.done)))
        self._insert(Receipt, ["key", "decision_key", "run_id", "call_id", "execution", "done"], rows)

    def _write_dropped(self, lines: list[telemetry.Dropped]) -> None:
        self._insert(DroppedCount, ["key", "count"], [(None, _text(line.id), line.count) for line in lines])
        self.purpose.dropped += sum(line.count for line in lines)

    def _write_derived(self, lines: list[telemetry.Record]) -> None:
        rows = []
        for line in lines:
            facts = (line.status.value, line.reason, line.elapsed_ms, _json(line.recommendation))
            rows.append((line.at, _text(line.id), line.purpose, _text(line.run_id), *facts))
            if line.purpose == GENERATION_CALL and not line.stand_in:
                self.purpose.generation_calls += 1
                if (price := _price(line.recommendation)) is not None:
                    self.purpose.priced_generation_calls += 1
                    self.purpose.generation_usd += price
        self._insert(
            DerivedRecord, ["key", "name", "run_id", "status", "reason", "elapsed_ms", "content"], rows
        )
        self.purpose.derived_records += len(lines)

    def _write_inputs(self, lines: list[telemetry.LateInput]) -> set[str]:
        """Returns the ids that got one.

        One that is stored may have been reviewed, and one that was erased stays so.
        """
        if not lines:
            return set()
        inputs = {str(line.decision_id): line.input for line in reversed(lines)}
        records = Record.objects.filter(purpose=self.purpose, key__in=inputs)
        complete = records.exclude(input=None, erased_at=None)
        known = _known_keys(EarlyInput, self.purpose, list(inputs)) | {*complete.values_list("key", flat=True)}
        new = {key for key in inputs if key not in known}
        self._insert(EarlyInput, ["key", "input"], [(None, key, _json(inputs[key])) for key in new])
        return new

    def _insert(self, model: type[models.Model], columns: list[str], rows: list[Any]) -> None:
        """Each row starts with its time, or None."""
        if rows:
            dated = [(self.purpose.pk, self.upload_id, self._time(at), *row) for at, *row in rows]
            insert_rows(model, ["purpose_id", "upload_id", "at", *columns], dated)

    def _time(self, at: datetime | None) -> str:
        return self.now if at is None or at > self.latest else _as_column(at)


def _store_outcomes(lines: Sequence[telemetry.Outcome], upload_id: int | None) -> int:
    """Only the first report of a task's success, and of its time, is kept."""
    if not lines:
        return 0
    subjects = [Outcome.subject_of(line.run_id, line.purpose, line.decision_id) for line in lines]
    known = set(Outcome.objects.filter(subject__in=subjects).values_list("subject", "measure"))
    now = _as_column(timezone.now())
    rows, stored = [], 0
    for subject, line in zip(subjects, lines, strict=True):
        told = {"succeeded": line.succeeded, "end_to_end_ms": line.end_to_end_ms}
        new = {key: value for key, value in told.items() if value is not None and (subject, key) not in known}
        rows += [(subject, measure, float(value), now, upload_id) for measure, value in new.items()]
        known.update((subject, measure) for measure in new)
        stored += bool(new)
    insert_rows(Outcome, ["subject", "measure", "value", "at", "upload_id"], sorted(rows), skip_known=True)
    return stored


def _known_keys(model: type[models.Model], purpose: Purpose, keys: list[str]) -> set[str | None]:
    if not keys:
        return set()
    # Plain SQL: the ORM would spend longer preparing the ids than the database spends finding them.
    table, places = connection.ops.quote_name(model._meta.db_table), ",".join(["%s"] * len(keys))
    with connection.cursor() as cursor:
        cursor.execute(
            f'SELECT "key" FROM {table} WHERE purpose_id = %s AND "key" IN ({places})', [purpose.pk, *keys]
        )
        return {key for (key,) in cursor.fetchall()}


def _has_rows(purpose: Purpose, *tables: type[models.Model]) -> tuple[bool, ...]:
    """Most purposes have none, and are spared the joins."""
    names = (connection.ops.quote_name(model._meta.db_table) for model in tables)
    questions = ", ".join(f"EXISTS(SELECT 1 FROM {name} WHERE purpose_id = %s)" for name in names)
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT {questions}", [purpose.pk] * len(tables))
        return tuple(map(bool, cursor.fetchone()))


def _as_column(at: datetime) -> str:
    """As Django writes a time on SQLite. PostgreSQL reads the same, since Django keeps its sessions in UTC."""
    return str(at.astimezone(UTC)).removesuffix("+00:00")


def _price(facts: Recommendation) -> float | None:
    try:
        price = float(facts["estimatedUsd"]) if isinstance(facts, dict) else -1
    except (KeyError, TypeError, ValueError, OverflowError):
        return None
    return price if 0 <= price < 1e9 else None


def _text(id: telemetry.Id | None) -> str | None:
    return None if id is None else str(id)


def _json(value: Any) -> str | None:
    return None if value is None else msgspec.json.encode(value).decode()
