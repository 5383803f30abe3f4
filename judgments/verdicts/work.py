"""From asking for a verdict to storing it, for the pages, the API and the command alike."""

import asyncio
import hashlib
from collections.abc import Sequence
from typing import Any

from asgiref.sync import async_to_sync, sync_to_async
from django.db import transaction
from django.db.models import QuerySet
from django.db.models.functions import Now
from django.utils import timezone
from msgspec.structs import replace

from judgments.backends.resolve import as_saved_now, key_for
from judgments.core.backends.base import Backend, BackendSpec
from judgments.core.backends.connect import connect
from judgments.core.cases import as_text
from judgments.core.errors import InputError
from judgments.core.requirements import evidence as prepared
from judgments.core.requirements.hearing import Hearing
from judgments.core.requirements.reliance import Reliance, apply_policy
from judgments.core.requirements.replay import replay_of
from judgments.core.requirements.v6.reading import read_v6
from judgments.core.requirements.verdict import Jury, Verdict
from judgments.definitions.models import DefinitionVersion
from judgments.jobs import wake_workers
from judgments.verdicts.models import RETRIES, State, StoredVerdict

HEARTBEAT_S = 0.5


def open_verdict(
    definition: DefinitionVersion,
    evidence: Any,
    jury: Jury,
    by: str,
    *,
    in_process: bool = False,
    is_live: bool = True,
) -> StoredVerdict:
    """Checks all that can be checked without a call, and stores the request.

    A worker takes it up, unless it is `in_process`: then the caller goes on to `reach_verdict`.
    """
    encoded = prepared.encode(evidence)
    hearing = Hearing(definition.definition, evidence, jury)
    if is_live:
        for spec in jury.backends:
            key_for(spec)
    stored = StoredVerdict.objects.create(
        title=str(definition),
        definition=definition,
        evidence_json=encoded.decode(),
        jury_json=as_text(jury),
        calls_expected=hearing.calls_expected,
        state=State.JUDGING if in_process else State.WAITING,
        retries_left=0 if in_process else RETRIES,
        created_by=by,
    )
    if not in_process:
        wake_workers()
    return stored


def reach_verdict(
    stored: StoredVerdict, backends: Sequence[Backend] | None = None, budget_ms: float | None = None
) -> None:
    """For a verdict that this process has opened or claimed."""
    try:
        hearing = Hearing(_definition_of(stored).definition, stored.evidence, stored.jury, budget_ms)
        backends = backends or [connect(spec, key_for(spec)) for spec in stored.jury.backends]
        if verdict := async_to_sync(_hold)(stored, hearing, backends):
            finish(stored, verdict, apply_policy(verdict))
    except Exception as error:
        note = str(error) if isinstance(error, InputError) else "Something broke; the worker's log says what."
        _judging(stored).update(state=State.FAILED, note=note)
        raise
    except BaseException:
        # Ctrl-C, or the end of the process.
        _judging(stored).update(state=State.CANCELLED, note="")
        raise


def finish(stored: StoredVerdict, verdict: Verdict, reliance: Reliance | None) -> None:
    encoded = as_text(verdict)
    with transaction.atomic():
        if _judging(stored).update(state=State.DONE, verdict_json=encoded, note=""):
            stored.refresh_from_db()
            if reliance:
                stored.add_reliance(reliance)


def cancel(stored: StoredVerdict) -> None:
    unfinished = StoredVerdict.objects.filter(pk=stored.pk, state__in=[State.WAITING, State.JUDGING])
    unfinished.update(state=State.CANCELLED, note="")
    stored.refresh_from_db()


@transaction.atomic
def delete(stored: StoredVerdict, by: str) -> None:
    """Removes all that could hold a secret. A worker that is judging it stops, as if it were cancelled."""
    emptied = {"evidence_json": "null", "verdict_json": "null", "original": None, "original_sha256": ""}
    note = f"Deleted by {by} on {timezone.now():%Y-%m-%d at %H:%M} UTC."
    row = StoredVerdict.objects.filter(pk=stored.pk).exclude(state=State.DELETED)
    row.update(state=State.DELETED, note=note, definition=None, **emptied)
    stored.reliance_rows.all().delete()


def open_again(stored: StoredVerdict, by: str) -> StoredVerdict:
    """A new verdict on the same evidence. It shares no answer with the old one, so its judges may differ."""
    definition = _definition_of(stored)
    jury = replace(stored.jury, backends=[_to_ask_again(spec) for spec in stored.jury.backends])
    return open_verdict(definition, stored.evidence, jury, by)


def _to_ask_again(spec: BackendSpec) -> BackendSpec:
    if spec.is_recorded:
        raise InputError(f"“{spec.name}” cannot be called: its reply was recorded. Choose a judge.")
    return as_saved_now(spec)


def replay(stored: StoredVerdict, by: str) -> StoredVerdict:
    jury, backends = replay_of(stored.verdict)
    replayed = open_verdict(_definition_of(stored), stored.evidence, jury, by, in_process=True, is_live=False)
    reach_verdict(replayed, backends)
    return replayed


def import_v6(content: bytes, name: str, by: str) -> StoredVerdict:
    """The same bytes are stored once. No policy runs: the record's own decision is kept, if it has one."""
    verdict, reliance = read_v6(content)
    fields = {"title": name, "original": content, "state": State.JUDGING, "created_by": by}
    with transaction.atomic():
        sha256 = hashlib.sha256(content).hexdigest()
        stored, _ = StoredVerdict.objects.get_or_create(original_sha256=sha256, defaults=fields)
        finish(stored, verdict, reliance)
    return stored


async def _hold(stored: StoredVerdict, hearing: Hearing, backends: Sequence[Backend]) -> Verdict | None:
    """Reports progress while the jury works. None if the verdict was cancelled meanwhile."""
    from judgments.backends.throttle import throttle_for

    activities = [""]
    work = asyncio.create_task(hearing.hold(backends, activities.append, throttle_for))
    while not (await asyncio.wait([work], timeout=HEARTBEAT_S))[0]:
        is_wanted = await sync_to_async(_judging(stored).update)(
            heartbeat_at=Now(),
            calls_answered=hearing.calls_answered,
            calls_expected=hearing.calls_expected,
            note="" if hearing.calls_answered else activities[-1],
        )
        if not is_wanted:
            work.cancel()
    return None if work.cancelled() else work.result()


def _judging(stored: StoredVerdict) -> QuerySet[StoredVerdict]:
    """Its row, unless it was cancelled or another worker has taken over."""
    return StoredVerdict.objects.filter(pk=stored.pk, state=State.JUDGING, retries_left=stored.retries_left)


def _definition_of(stored: StoredVerdict) -> DefinitionVersion:
    if stored.definition is None:
        raise InputError(f"The requirements of {stored} are not stored here, so it cannot be judged again.")
    return stored.definition
