"""Every purpose's judgments in one task of an application, and their share of its end-to-end time."""

from dataclasses import dataclass
from datetime import timedelta
from typing import TypedDict

from judgments.purposes.models import DerivedRecord, Outcome, Purpose, Record
from judgments.purposes.reviews.queue import open_draws
from judgments.purposes.traffic.records import Done, outcome_of, with_what_was_done

MAX_STEPS = 200


@dataclass(frozen=True)
class TimelineStep:
    """`start` and `width` are percentages of the timeline; `share` is of the end-to-end time."""

    record: Record
    done: list[Done]
    is_withheld: bool
    start: float
    width: float
    share: float | None


class TaskTimes(TypedDict):
    run_id: str
    is_cut: bool
    judging_ms: float
    end_to_end_ms: float | None
    share: float | None
    succeeded: bool | None


def timeline_of(task_id: str) -> tuple[TaskTimes, list[TimelineStep], list[DerivedRecord]]:
    task_id = task_id.replace("\0", "")
    found = (
        Record.objects.filter(run_id=task_id, purpose__state=Purpose.State.IN_USE)
        .select_related("purpose", "cohort")
        .defer("input")
    )
    records = list(found.order_by("at", "pk")[:MAX_STEPS])
    outcome = outcome_of(Outcome.subject_of(task_id))
    end_to_end = outcome.get("end_to_end_ms")
    steps = _steps(records, end_to_end)
    judging = sum(record.elapsed_ms or 0 for record in records)
    # A generation call or a metric tells what was recommended.
    withheld = {step.record.purpose_id for step in steps if step.is_withheld}
    derived = DerivedRecord.objects.filter(run_id=task_id).exclude(purpose__in=withheld)
    times: TaskTimes = {
        "run_id": task_id,
        "is_cut": len(records) == MAX_STEPS,
        "judging_ms": judging,
        "end_to_end_ms": end_to_end,
        "share": judging / end_to_end if end_to_end else None,
        "succeeded": bool(outcome["succeeded"]) if "succeeded" in outcome else None,
    }
    return times, steps, list(derived.order_by("at", "pk")[:MAX_STEPS])


def _steps(records: list[Record], end_to_end: float | None) -> list[TimelineStep]:
    """A record's `at` is taken as the moment that it began."""
    waiting = (open_draws(purpose).filter(record__in=records) for purpose in {each.purpose for each in records})
    withheld = {pk for draws in waiting for pk in draws.values_list("record", flat=True)}
    spans = [((each.at - records[0].at) / timedelta(milliseconds=1), each.elapsed_ms or 0) for each in records]
    whole = max([end_to_end or 0, *(start + elapsed for start, elapsed in spans)]) or 1
    return [
        TimelineStep(
            record,
            done,
            is_withheld=record.pk in withheld,
            start=100 * start / whole,
            width=100 * elapsed / whole,
            share=elapsed / end_to_end if end_to_end else None,
        )
        for (record, done), (start, elapsed) in zip(with_what_was_done(records), spans, strict=True)
    ]
