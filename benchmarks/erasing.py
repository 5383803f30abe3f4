"""Erasing records' inputs from the datasets that were made of their reviews, and from the runs on those."""

from typing import Any

import msgspec
from django.db.models import Q
from django.dispatch import receiver

from benchmarks.datasets.models import DatasetVersion, StoredCase, case_id_of, name_for_reviews
from benchmarks.exports.models import Export
from benchmarks.labelling.models import Change
from benchmarks.runs.models import Batch, RunRecord, read_replies
from judgments.core.areas.tool_guard import ToolGuard
from judgments.core.cases import as_text
from judgments.core.decisions import Failure, Reply
from judgments.purposes.models import Purpose
from judgments.purposes.signals import ERASED, inputs_erased
from judgments.storage import in_pages


@receiver(inputs_erased)
def erase_copies(purpose: Purpose, records: list[int], **_: Any) -> None:
    """Labels and answers stay, and so does every report."""
    ids = set(map(case_id_of, records))
    for dataset in DatasetVersion.with_incomplete.filter(name=name_for_reviews(purpose.name)):
        for stored in in_pages(dataset.stored_cases(), 200):
            if stored.case.id in ids:
                _erase_case(dataset, stored)
        Export._base_manager.filter(run__dataset=dataset).delete()


def _erase_case(dataset: DatasetVersion, stored: StoredCase) -> None:
    stored.content = as_text(msgspec.structs.replace(stored.case, input=_blank(dataset, stored.case.input)))
    stored.save(update_fields=["content"])
    position = stored.position
    changes = Change.objects.filter(Q(draft__base=dataset) | Q(draft__published=dataset), position=position)
    changes.exclude(note="").update(note=ERASED)
    for record in RunRecord.objects.filter(backend__run__dataset=dataset, position=position):
        record.replies = as_text(
            {name: _answers_only(reply) for name, reply in read_replies(record.replies).items()}
        )
        record.save(update_fields=["replies"])
    for batch in Batch.objects.filter(backend__run__dataset=dataset, start__lte=position, stop__gt=position):
        held = msgspec.json.decode(batch.held_replies)
        if held.pop(str(position), None):
            Batch.objects.filter(pk=batch.pk).update(held_replies=as_text(held))


def _blank(dataset: DatasetVersion, input: Any) -> Any:
    """Enough of its shape stays for the stored answers to be scored again."""
    if dataset.area == ToolGuard.name:
        calls = [{"id": call["id"], "name": call["name"], "arguments": {}} for call in input["calls"]]
        return {"messages": [{"role": "user", "text": ERASED}], "calls": calls}
    return dict.fromkeys(input, ERASED) if isinstance(input, dict) else ERASED


def _answers_only(reply: Reply) -> Reply:
    """What was sent holds the input, and whatever the backend wrote may quote it."""
    failure = reply.failure and Failure(reply.failure.reason, ERASED)
    return msgspec.structs.replace(reply, sent=None, raw=None, text=None, workflow=None, failure=failure)
