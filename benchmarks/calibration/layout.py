"""What the threshold page and its parts are asked for, and what they show."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from benchmarks.calibration.calibrate import calibrate, grounds_for
from benchmarks.calibration.certifying import ANY_ANSWER, certify
from benchmarks.calibration.subject import Subject
from benchmarks.results.reading import read
from benchmarks.results.selection import Selection, number_in
from benchmarks.runs.models import Run
from judgments.core.figures import Rate
from judgments.core.limits import Limits
from judgments.core.rule import ESCALATE
from judgments.core.thresholds import Thresholds
from judgments.policies.evidence import Effects

USUAL_TARGET = 0.05
REQUESTS = 1000
# Each fate's title, its colour among the outcomes, and the view that lists its cases.
FATES = {
    "right": ("Handled rightly", "correct", "enforced_correct"),
    "wrong": ("Handled wrongly", "mistakes", "enforced_mistakes"),
    "wrongly_approved": ("Wrongly approved", "mistakes", "false_approvals"),
    "wrongly_blocked": ("Wrongly blocked", "errors", "false_blocks"),
    "to_a_person": ("Sent to a person", "abstained", "not_automated"),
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
        usual = Limits(None, USUAL_TARGET, USUAL_TARGET) if subject.is_guard else Limits(USUAL_TARGET)
        own = Limits.from_percentages(
            {name: number_in(query, name) for name in ("error", "approvals", "blocks")}
        )
        start = certify(subject, own or usual).thresholds or subject.readout.thresholds_in_force().over(
            ANY_ANSWER
        )
        return cls(subject, own or usual, own is not None, subject.fitted(selection.thresholds.over(start)))

    def layout(self, *, confirm: bool = False, is_attempt: bool = False) -> dict[str, Any]:
        subject, limits, thresholds = self.subject, self.limits, self.thresholds
        grounds = grounds_for(subject, limits, thresholds, confirm=confirm)
        calibration = calibrate(subject, limits, is_attempt=is_attempt)
        certified = certify(subject, limits).thresholds if calibration.certified else None
        query = {"backend": subject.backend, **(limits.percentages if self.has_own_limits else {})}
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
            "subject_query": subject.selection.as_query(**query),
            "setting_query": subject.at(thresholds).as_query(**query),
            "certified_query": certified and subject.at(certified).as_query(**query),
            "fates": self._fates(grounds.observed),
            "held_out_fates": self._fates(grounds.held_out, subject.splits.held_out),
        }

    def _fates(self, effects: Effects | None, split: str | None = None) -> list[Fate]:
        subject = self.subject
        cases = subject.at(self.thresholds, split).cases_url(subject.run, backend=subject.backend)
        is_escalated = not subject.is_guard or subject.kind.fallback == ESCALATE
        fates = []
        for name, share in effects.shares.items() if effects else ():
            title, outcome, view = FATES[name]
            # Without escalation nobody is asked, so that share is exactly nought and has no range.
            bounds = share.interval if name != "to_a_person" or is_escalated else None
            scaled = [round(bound * REQUESTS) for bound in bounds] if bounds else None
            fates.append(
                Fate(title, outcome, f"{cases}&show={view}", share, _of_a_thousand(share.value), scaled)
            )
        return fates


def _of_a_thousand(share: float | None) -> str:
    if share is None:
        return "no data"
    return "<1" if 0 < share * REQUESTS < 1 else f"{round(share * REQUESTS):,}"
