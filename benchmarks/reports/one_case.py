"""One case of a run: its input and gold, and what each backend was sent and answered."""

from dataclasses import replace

from django.shortcuts import get_object_or_404

from benchmarks.reports.case_lists import rows_of
from benchmarks.reports.documents import BackendOnCase, CaseInRun, StoredDecision
from benchmarks.results.reading import judged, read
from benchmarks.results.selection import Selection
from benchmarks.runs.models import Run, RunRecord
from judgments.core.structures import filled_from


def case_in_run(run: Run, position: int, selection: Selection) -> CaseInRun:
    case = get_object_or_404(run.dataset.stored_cases(), position=position).case
    readout = read(run, selection)
    records = RunRecord.objects.filter(backend__in=run.backends.all(), position=position)
    records = records.select_related("backend").order_by("repeat")
    backends = []
    for name, results in readout.frames.by_backend.items():
        area = run.definition_of(name).area
        first, last = results.items["case"].searchsorted([position, position + 1])
        items = judged(replace(results, items=results.items[first:last]), area.kinds, readout.rule(name))
        own = [record for record in records if record.backend.name == name]
        replies = own[0].decision.replies if own and not results.spec.is_baseline else None
        backends.append(
            BackendOnCase(
                name=name,
                synthetic=results.spec.is_synthetic,
                derived=results.spec.is_derived,
                items=sorted(rows_of(items), key=lambda item: item["gold"] is None),
                conclusions=[*area.conclusions(case.input, replies)] if replies else [],
                records=[describe_record(run, record) for record in own],
            )
        )
    return CaseInRun(position, case, backends)


def describe_record(run: Run, record: RunRecord) -> StoredDecision:
    variation = run.options.passes[record.repeat] if record.repeat >= run.options.repeats else "repeat"
    reason, model, replies = record.reason or None, record.model or None, record.decision.replies
    return filled_from(record, StoredDecision, variation=variation, reason=reason, model=model, replies=replies)
