"""What the threshold page and its parts are asked for, and what they show."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from django.urls import reverse

from benchmarks.calibration.calibrate import calibrate, grounds_for
from benchmarks.calibration.certifying import certify, starting_point, with_class_limits
from benchmarks.calibration.classes import class_figures
from benchmarks.calibration.documents import ClassFigures
from benchmarks.calibration.links import limits_in, limits_query, threshold_url, usual_limits
from benchmarks.calibration.lists import TITLES
from benchmarks.calibration.subject import Subject
from benchmarks.results.reading import read
from benchmarks.results.selection import Selection
from benchmarks.runs.models import Run
from judgments.core.figures import Rate
from judgments.core.limits import Limits
from judgments.core.rule import ESCALATE
from judgments.core.thresholds import Thresholds
from judgments.policies.evidence import Effects

REQUESTS = 1000
# Each fate's colour among the outcomes.
COLOURS = {
    "right": "correct",
    "wrong": "mistakes",
    "wrongly_approved": "mistakes",
    "wrongly_blocked": "errors",
    "to_a_person": "abstained",
}


def chosen_in(run: Run, query: Mapping[str, Any]) -> tuple[str, Selection]:
    """The backend and selection, with the first question where none is named."""
    selection = Selection.from_query(query)
    kind = selection.kind or run.definition.area.kinds[0].name
    return query.get("backend") or read(run).frames.default_backend, replace(selection, kind=kind)


@dataclass(frozen=True)
class Fate:
    title: str
    outcome: str
    href: str
    share: Rate
    # Of a thousand.
    requests: str
    range: list[int] | None


@dataclass(frozen=True)
class ClassRow:
    figures: ClassFigures
    # The address of its lists, to which `show` is added.
    lists: str
    is_above_the_limit: bool
    is_left_to_people: bool
    # Certifies again with the class left to people; None for a yes/no question.
    leave_url: str | None


@dataclass(frozen=True)
class Setting:
    """Where the page's form and sliders stand."""

    subject: Subject
    limits: Limits
    # False while the limits are the usual ones, with which the tab opens.
    has_own_limits: bool
    thresholds: Thresholds

    @classmethod
    def from_query(cls, run: Run, query: Mapping[str, Any]) -> Self:
        """The sliders start at the certified setting, or else at the one in force."""
        backend, selection = chosen_in(run, query)
        subject = Subject.of(run, backend, selection)
        own = limits_in(query, subject)
        limits = own or usual_limits(subject)
        thresholds = with_class_limits(
            subject, limits, selection.thresholds.over(starting_point(subject, limits))
        )
        return cls(subject, limits, own is not None, subject.fitted(thresholds))

    @property
    def query(self) -> dict[str, str]:
        return {"backend": self.subject.backend, **(limits_query(self.limits) if self.has_own_limits else {})}

    def query_at(self, thresholds: Thresholds) -> str:
        # What is held back of each class follows from the limits.
        return self.subject.at(thresholds).as_query(**self.query, by_class=None)

    def lists_url(self, **more: Any) -> str:
        query = self.subject.at(self.thresholds).as_query(**self.query, by_class=None, **more)
        return f"{reverse('threshold-cases', args=[self.subject.run.pk])}?{query}"

    def class_rows(self) -> list[ClassRow]:
        subject, limits = self.subject, self.limits
        own_limits = {each.name: each.max_error for each in limits.classes}
        never = {name for name, least in self.thresholds.by_class if least is None}
        return [
            ClassRow(
                each,
                self.lists_url(of=each.name),
                (each.error_when_picked.value or 0) > (own_limits.get(each.name) or limits.max_error or 1),
                each.name in never or each.name in subject.kind.hand_off,
                threshold_url(subject, limits.with_class(each.name, never_automate=True))
                if subject.has_classes
                else None,
            )
            for each in class_figures(subject, self.thresholds)
        ]

    def layout(self, *, confirm: bool = False, is_attempt: bool = False) -> dict[str, Any]:
        subject, limits, thresholds = self.subject, self.limits, self.thresholds
        grounds = grounds_for(subject, limits, thresholds, confirm=confirm)
        calibration = calibrate(subject, limits, is_attempt=is_attempt)
        certified = certify(subject, limits).thresholds if calibration.certified else None
        lifted = {"never_automate": False, "max_error": None, "max_missed": None}
        return {
            "run": subject.run,
            "subject": subject,
            "targets": limits,
            "thresholds": thresholds,
            "calibration": calibration,
            "grounds": grounds,
            "certified": certified and certified.in_words(no_at_low=subject.kind.no_at_low),
            "is_certified_setting": thresholds == certified,
            "report_query": subject.at(thresholds).as_query(),
            "limits_query": limits_query(limits),
            "class_limits": [
                (each, threshold_url(subject, limits.with_class(each.name, **lifted)))
                for each in limits.classes
            ],
            "subject_query": self.query_at(Thresholds()),
            "setting_query": self.query_at(thresholds),
            "certified_query": certified and self.query_at(certified),
            "all_scenarios_query": replace(subject.selection, scenario="").as_query(**self.query),
            "fates": self._fates(grounds.observed),
            "held_out_fates": self._fates(grounds.held_out, on="held-out"),
        }

    def _fates(self, effects: Effects | None, on: str = "") -> list[Fate]:
        subject = self.subject
        is_escalated = not subject.is_guard or subject.kind.fallback == ESCALATE
        fates = []
        for name, share in effects.shares.items() if effects else ():
            # Without escalation nobody is asked, so that share is exactly nought and has no range.
            bounds = share.interval if name != "to_a_person" or is_escalated else None
            scaled = [round(bound * REQUESTS) for bound in bounds] if bounds else None
            href = self.lists_url(show=name, on=on)
            fates.append(Fate(TITLES[name], COLOURS[name], href, share, _of_a_thousand(share.value), scaled))
        return fates


def _of_a_thousand(share: float | None) -> str:
    if share is None:
        return "no data"
    return "<1" if 0 < share * REQUESTS < 1 else f"{round(share * REQUESTS):,}"
