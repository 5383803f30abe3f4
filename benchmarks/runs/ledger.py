"""One worker's dealings with the database during a run: claiming batches, and storing what was decided."""

import time
import uuid
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import msgspec
from django.db import transaction
from django.db.models.functions import Greatest, Now

from benchmarks.runs.free_work import claimable_batches
from benchmarks.runs.models import LEASE, Batch, Run, RunBackend, RunRecord, State
from benchmarks.runs.records import score_records, write_records
from benchmarks.runs.sheets import SHEET_VERSION, Finished, Tables
from judgments.backends.models import SavedBackend
from judgments.core.cases import Case
from judgments.core.decisions import Reply

RENEW_EVERY_S = 1
# Where in the dataset the cases lie that a backend is probed with.
SAMPLE_PLACES = (0.5, 0.9, 0.2)


@dataclass(eq=False)
class Claim:
    batch: Batch
    backend: RunBackend
    # The cases that have no record yet, by position.
    cases: dict[int, Case] = field(default_factory=dict)
    # Reused replies that spare a case some of its calls.
    held: dict[int, dict[str, Reply]] = field(default_factory=dict)
    sheet: Tables = field(default_factory=Tables.empty)
    # True once another worker has taken the batch over.
    is_lost: bool = False


class Job(NamedTuple):
    claim: Claim
    position: int

    @property
    def case(self) -> Case:
        return self.claim.cases[self.position]


class Ledger:
    """Every method blocks, and all are called on one thread."""

    def __init__(self, run: Run) -> None:
        self.run, self.dataset = run, run.dataset
        # A resume starts the run anew: what this worker has seen and set up before it no longer counts.
        self.not_resumed = Run.objects.filter(pk=run.pk, started_at=run.started_at)
        self.claims: list[Claim] = []
        self.renewed_at = 0.0
        # Arrow finishes loading on first use, which must not happen while calls are being timed.
        Tables.empty().encode()

    def claim(self, backend: RunBackend) -> Claim | None:
        # Its own leases run out too while the database is locked, and their decisions wait to be written.
        own = [claim.batch.pk for claim in self.claims if not claim.is_lost]
        free = claimable_batches().filter(backend=backend).exclude(pk__in=own).order_by("pk")
        while batch_id := free.values_list("pk", flat=True).first():
            lease = uuid.uuid4()
            # Repeats the condition on the row itself, so that of two racing workers only one changes it.
            still_free = Batch.objects.filter(pk=batch_id, is_open=True).exclude(leased_until__gte=Now())
            if still_free.update(lease=lease, leased_until=Now() + LEASE):
                batch = Batch.objects.get(pk=batch_id)
                batch.lease = lease
                self.claims.append(self._opened(Claim(batch, backend)))
                return self.claims[-1]
        return None

    def store(self, claim: Claim, finished: list[Finished]) -> None:
        """Only the holder of the lease can write, so each decision is stored once."""
        batch, done = claim.batch, claim.batch.done + len(finished)
        area, spec = claim.backend.definition.area, claim.backend.spec
        added = Tables.of(area, finished, batch.repeat, is_baseline=spec.is_baseline)
        sheet = Tables.joined([claim.sheet, added])
        with transaction.atomic():
            held = Batch.objects.filter(pk=batch.pk, lease=batch.lease, done=batch.done)
            if held.update(done=done, is_open=done < batch.size, sheet_version=SHEET_VERSION):
                write_records(batch, finished, sheet)
            else:
                claim.is_lost = True
        batch.done, claim.sheet = done, sheet
        self.claims = [each for each in self.claims if not each.is_lost and each.batch.done < each.batch.size]

    def check_in(self) -> bool:
        """Renew the leases, and say whether the run is to go on."""
        running = self.not_resumed.filter(state=State.RUNNING)
        if time.monotonic() - self.renewed_at < RENEW_EVERY_S:
            return running.exists()
        self.renewed_at = time.monotonic()
        with transaction.atomic():
            for claim in self.claims:
                held = Batch.objects.filter(pk=claim.batch.pk, lease=claim.batch.lease)
                claim.is_lost = not held.update(leased_until=Now() + LEASE)
        return bool(running.update(heartbeat_at=Now()))

    def sample_inputs(self) -> list[Any]:
        cases = self.dataset.stored_cases(self.run.options.split)
        places = (int(self.dataset.case_count * share) for share in SAMPLE_PLACES)
        found = (cases.filter(position__gte=place).first() or cases.last() for place in places)
        return [stored.case.input for stored in found if stored]

    def reused_models(self, backend: RunBackend) -> set[str]:
        """Any other would have stopped the backend, so all its records are of these."""
        records = RunRecord.objects.filter(backend=backend).exclude(model="")
        return set(records.values_list("model", flat=True).distinct()) if backend.reused else set()

    def deleted(self, backends: list[RunBackend]) -> list[RunBackend]:
        """Those whose saved backend is gone."""
        left = set(SavedBackend.objects.values_list("pk", flat=True))
        return [each for each in backends if each.spec.saved_id not in left]

    def note(self, backend: RunBackend, **facts: str) -> None:
        RunBackend.objects.filter(pk=backend.pk, run__in=self.not_resumed).update(**facts)

    def note_lag(self, backend: RunBackend, lag_ms: float) -> None:
        RunBackend.objects.filter(pk=backend.pk).update(worker_lag_ms=Greatest("worker_lag_ms", lag_ms))

    def release(self) -> None:
        for claim in self.claims:
            Batch.objects.filter(pk=claim.batch.pk, lease=claim.batch.lease).update(
                lease=None, leased_until=None
            )
        self.claims = []

    def _opened(self, claim: Claim) -> Claim:
        batch = claim.batch
        claim.cases = self.dataset.cases_between(batch.start, batch.stop, self.run.options.split)
        claim.held = msgspec.json.decode(batch.held_replies, type=dict[int, dict[str, Reply]])
        if batch.done:
            claim.sheet = score_records(batch, claim.backend.definition.area, claim.cases)
            for position in claim.sheet.calls["case"].to_pylist():
                del claim.cases[position]
        return claim
