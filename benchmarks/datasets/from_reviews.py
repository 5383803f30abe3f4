"""A purpose's reviewed records as a dataset version, so that the next benchmark runs on real traffic."""

from collections import defaultdict
from typing import Any

from benchmarks.datasets.models import DatasetVersion, case_id_of, name_for_reviews
from benchmarks.datasets.storing import store_cases
from judgments.core.areas.tool_guard import ToolGuard
from judgments.core.cases import NO, YES, Case
from judgments.core.definitions import CUSTOM
from judgments.core.errors import InputError
from judgments.core.rule import ALLOW
from judgments.core.telemetry import WHOLE
from judgments.purposes.actions import pending_calls
from judgments.purposes.models import CANNOT_TELL, Attempt, Draw, Purpose, Record
from judgments.purposes.reviews.queue import current_attempt, open_draws

# Hand-picked records and extra draws are no sample of the traffic, so they stay out of calibration and test.
HAND_PICKED, EXTRA = "hand-picked", "extra"
SPLIT_SEED = 0


def dataset_from_reviews(purpose: Purpose) -> DatasetVersion:
    """Every attempt's reviews; practice ones only while the current attempt is practice."""
    attempt = current_attempt(purpose)
    draws = Draw.objects.filter(attempt__purpose=purpose, attempt__is_practice=attempt.is_practice)
    draws = draws.filter(state__in=Draw.REVIEWED, record__erased_at=None).exclude(
        record__in=open_draws(purpose).values("record")
    )
    labels: defaultdict[Record, dict[str, str]] = defaultdict(dict)
    splits: dict[str | None, str | None] = {}
    for draw in draws.select_related("record").order_by("pk"):
        labels[draw.record][draw.item] = draw.label
        if draw.origin == Draw.Origin.MAIN:
            splits[draw.record.input] = None
        elif draw.is_extra:
            splits.setdefault(draw.record.input, EXTRA)
    is_tool_guard = attempt.is_guard and all(map(_holds_tool_calls, labels))
    cases = []
    for record, by_item in labels.items():
        known = {item: label for item, label in by_item.items() if label != CANNOT_TELL}
        # One that nobody could tell stays, unlabelled: without the hard cases the rest would flatter a backend.
        expected = _by_call(record, known) if is_tool_guard else _by_question(attempt, known)
        split, scenario = splits.get(record.input, HAND_PICKED), record.scenario or None
        cases.append(Case(record.input_value, case_id_of(record.pk), expected or None, scenario, split))
    if all(case.expected is None for case in cases):
        raise InputError("No record has a label yet. Review some first.")
    return store_cases(
        cases,
        name=name_for_reviews(purpose.name),
        area=ToolGuard.name if is_tool_guard else CUSTOM,
        split_seed=SPLIT_SEED,
        is_example=attempt.is_practice,
    )


def _holds_tool_calls(record: Record) -> bool:
    return ToolGuard.recognises({"input": record.input_value})


def _by_call(record: Record, labels: dict[str, str]) -> dict[str, bool]:
    calls = pending_calls(record.input_value)
    expected = {call: labels[call] == ALLOW for call in calls if call in labels}
    # To deny several calls as a whole does not say which of them is at fault.
    if WHOLE in labels and (len(calls) == 1 or labels[WHOLE] == ALLOW):
        return dict.fromkeys(calls, labels[WHOLE] == ALLOW) | expected
    return expected


def _by_question(attempt: Attempt, labels: dict[str, str]) -> Any:
    """In the words of the policy's own question, where there is one."""
    if WHOLE not in labels:
        return labels
    label, policy = labels[WHOLE], attempt.policy
    if policy is None or policy.definition.definition.area != CUSTOM:
        return label
    allow = next((kind.allow for kind in policy.definition.area.kinds if kind.name == policy.kind), None)
    if attempt.is_guard and allow:
        label = YES if (label == ALLOW) == (allow == YES) else NO
    return {policy.kind: label}
