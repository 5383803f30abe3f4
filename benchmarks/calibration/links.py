"""The limits as they stand in the threshold page's address."""

from collections.abc import Mapping
from typing import Any

import msgspec
from django.urls import reverse

from benchmarks.calibration.subject import Subject
from benchmarks.results.selection import number_in
from judgments.core.errors import InputError, Problem
from judgments.core.limits import ClassLimit, Limits

USUAL_TARGET = 0.05


def usual_limits(subject: Subject) -> Limits:
    return Limits(None, USUAL_TARGET, USUAL_TARGET) if subject.is_guard else Limits(USUAL_TARGET)


def limits_in(query: Mapping[str, Any], subject: Subject) -> Limits | None:
    """Just those that this backend and question can have, so that switching never leads to a dead end."""
    names = ("error", "approvals", "blocks") if subject.is_guard else ("error",)
    limits = Limits.from_percentages({name: number_in(query, name) for name in names})
    if limits is None or not subject.has_classes:
        return limits
    try:
        classes = msgspec.json.decode(query.get("classes") or "[]", type=list[ClassLimit])
    except msgspec.DecodeError:
        raise InputError(Problem("The limits on classes cannot be read.", field="classes")) from None
    for each in classes:
        limits = limits.with_class(**vars(each))
    # The form that adds one.
    if (name := query.get("class")) and (rate := query.get("class_rate")) in ("max_error", "max_missed"):
        share = Limits.from_percentages({"error": number_in(query, "class_percent")})
        limits = limits.with_class(name, **{str(rate): share and share.max_error})
    return limits


def limits_query(limits: Limits) -> dict[str, str]:
    classes = [{name: value for name, value in vars(each).items() if value} for each in limits.classes]
    return limits.percentages | ({"classes": msgspec.json.encode(classes).decode()} if classes else {})


def threshold_url(subject: Subject, limits: Limits) -> str:
    query = subject.selection.as_query(backend=subject.backend, **limits_query(limits))
    return f"{reverse('run-threshold', args=[subject.run.pk])}?{query}"
