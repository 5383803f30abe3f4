"""One case of a run: its input and gold, and what each backend was sent and answered."""

from dataclasses import replace
from typing import Any

from django.shortcuts import get_object_or_404

from benchmarks.reports.case_lists import rows_of
from benchmarks.reports.frames import frames_of
from benchmarks.reports.outcomes import judge
from benchmarks.reports.selection import Selection
from benchmarks.runs.models import Run, RunRecord


def case_in_run(run: Run, position: int, selection: Selection) -> dict[str, Any]:
    case = get_object_or_404(run.dataset.stored_cases(), position=position).case
    frames, kinds = frames_of(run), replace(selection, kind="").kinds_in(run, every_kind=True)
    records = RunRecord.objects.filter(backend__in=run.backends.all(), position=position)
    records = records.select_related("backend").order_by("repeat")
    area, backends = run.definition.area, []
    for name, results in frames.by_backend.items():
        first, last = results.items["case"].searchsorted([position, position + 1])
        has_fallback = not results.spec.is_baseline
        items = judge(results.items[first:last], kinds, selection.thresholds_in(run), has_fallback=has_fallback)
        own = [record for record in records if record.backend.name == name]
        replies = own[0].decision.replies if own and not results.spec.is_baseline else None
        backends.append(
            {
                "name": name,
                "synthetic": results.spec.is_synthetic,
                "derived": results.spec.is_derived,
                "items": sorted(rows_of(items), key=lambda item: item["gold"] is None),
                "conclusions": area.conclusions(case.input, replies) if replies else [],
                "records": [describe_record(run, record) for record in own],
            }
        )
    return {"position": position, "case": case, "backends": backends}


def describe_record(run: Run, record: RunRecord) -> dict[str, Any]:
    return {
        "repeat": record.repeat,
        "variation": run.options.passes[record.repeat] if record.repeat >= run.options.repeats else "repeat",
        "status": record.status,
        "reason": record.reason or None,
        "elapsed_ms": record.elapsed_ms,
        "model": record.model or None,
        "input_tokens": record.input_tokens,
        "output_tokens": record.output_tokens,
        "replies": record.decision.replies,
    }
