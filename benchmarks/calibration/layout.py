"""What the threshold page and its parts are asked for, and what they show."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from benchmarks.calibration.certifying import certify
from benchmarks.calibration.effects import effects
from benchmarks.calibration.subject import Subject
from benchmarks.results import held_out
from benchmarks.results.loading import frames_of
from benchmarks.results.models import Look
from benchmarks.results.reading import read
from benchmarks.results.selection import Selection, number_in
from benchmarks.runs.models import Run
from judgments.core.limits import Limits
from judgments.core.thresholds import Thresholds

USUAL_TARGET = 0.05
REQUESTS = 1000
# Each fate's title, its colour among the outcomes, and the view that lists its cases.
FATES = {
    "right": ("Handled rightly", "correct", "correct"),
    "wrong": ("Handled wrongly", "mistakes", "mistakes"),
    "wrongly_approved": ("Wrongly approved", "mistakes", "false_approvals"),
    "wrongly_blocked": ("Wrongly blocked", "errors", "false_blocks"),
    "to_a_person": ("Sent to a person", "abstained", "undecided"),
}


def chosen_in(run: Run, query: Mapping[str, Any]) -> tuple[str, Selection]:
    """The backend and selection, with the first question where none is named."""
    selection = Selection.from_query(query)
    kind = selection.kind or run.definition.area.kinds[0].name
    return query.get("backend") or frames_of(run).default_backend, replace(selection, kind=kind)


def setting_in(run: Run, query: Mapping[str, Any]) -> tuple[Subject, Limits, Thresholds]:
    """The sliders start at the certified setting, or else at the one in force."""
    backend, selection = chosen_in(run, query)
    subject = Subject.of(run, backend, selection)
    usual = Limits(None, USUAL_TARGET, USUAL_TARGET) if subject.is_guard else Limits(USUAL_TARGET)
    asked = {name: number_in(query, name) for name in ("error", "approvals", "blocks")}
    targets = Limits.from_percentages(asked) or usual
    in_force = read(run, subject.selection).thresholds_in_force().over(Thresholds(0.5, 0.5, 0))
    cuts = selection.thresholds.over(certify(subject, targets).thresholds or in_force)
    return subject, targets, subject.fitted(cuts)


def setting_layout(subject: Subject, targets: Limits, thresholds: Thresholds) -> dict[str, Any]:
    certified = certify(subject, targets).thresholds
    query = {"backend": subject.backend, **targets.percentages}
    return {
        "run": subject.run,
        "subject": subject,
        "targets": targets,
        "thresholds": thresholds,
        "certified": certified and certified.in_words(no_at_low=subject.kind.no_at_low),
        "held_out_looks": held_out.count(subject.run, Look.At.HELD_OUT),
        "report_query": subject.at(thresholds).as_query(),
        "is_certified_setting": thresholds == certified,
        "subject_query": subject.selection.as_query(**query),
        "setting_query": subject.at(thresholds).as_query(**query),
        "certified_query": certified and subject.at(certified).as_query(**query),
        "effects": effects_layout(subject, thresholds, effects(subject, thresholds)),
    }


def effects_layout(
    subject: Subject, thresholds: Thresholds, figures: dict[str, Any], split: str | None = None
) -> dict[str, Any]:
    cases = subject.at(thresholds, split).cases_url(subject.run, backend=subject.backend)
    is_escalated = not subject.is_guard or subject.kind.fallback == "escalate"
    fates = []
    for name, share in figures["shares"].items():
        title, outcome, view = FATES[name]
        # Without escalation nobody is asked, and that is no estimate.
        has_range = share.interval and (name != "to_a_person" or is_escalated)
        fates.append(
            {
                "title": title,
                "outcome": outcome,
                "href": f"{cases}&show={view}",
                "share": share,
                "requests": _of_a_thousand(share.value),
                "range": [round(bound * REQUESTS) for bound in share.interval] if has_range else None,
            }
        )
    return figures | {"fates": fates, "cases": cases}


def _of_a_thousand(share: float | None) -> str:
    if share is None:
        return "no data"
    return "<1" if 0 < share * REQUESTS < 1 else f"{round(share * REQUESTS):,}"
