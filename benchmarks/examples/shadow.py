"""The demo's purpose: in SHADOW, with records that wait for review."""

from collections.abc import Iterable
from datetime import timedelta

import msgspec
from django.utils import timezone

from judgments.core.telemetry import Record
from judgments.purposes.gate.attempts import start_attempt
from judgments.purposes.gate.checking import suggested_terms
from judgments.purposes.ingest.storing import store
from judgments.purposes.models import Purpose

ACTOR = "demo"
SPREAD_OVER = timedelta(days=7)


def load(records: Iterable[Record]) -> Purpose:
    """Store one purpose's records as examples, and start a practice attempt. Loading again changes nothing.

    Records without a time are spread over the last week.
    """
    records, now = list(records), timezone.now()
    examples = [
        msgspec.structs.replace(
            record,
            id=record.id or f"example-{number}",
            at=record.at or now - SPREAD_OVER * (1 - number / len(records)),
            stand_in="example",
        )
        for number, record in enumerate(records, start=1)
    ]
    store(examples, ACTOR)
    purpose = Purpose.objects.get(name=records[0].purpose)
    if purpose.attempt is None and (terms := suggested_terms(purpose)).is_practice:
        start_attempt(purpose, ACTOR, terms)
    return purpose
