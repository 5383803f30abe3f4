"""A calibration as one document, for the page, the API and the command."""

import msgspec

from benchmarks.calibration import effects
from benchmarks.calibration.certifying import ANY_ANSWER, Certificate, certify, scored_backends
from benchmarks.calibration.documents import CalibratedDataset, Calibration
from benchmarks.calibration.hindsight import best_in_hindsight
from benchmarks.calibration.subject import Subject
from benchmarks.results import held_out
from benchmarks.results.frames import remembered
from benchmarks.results.models import Look
from judgments.core.figures_as_text import counted, percent
from judgments.core.limits import Limits
from judgments.core.statistics.floors import delta_each
from judgments.core.thresholds import Thresholds
from judgments.policies.evidence import Grounds

CONFIRMATIONS = {
    "met": "The held-out split met the target.",
    "too_close_to_call": "On the held-out split it is too close to call.",
}


def calibrate(
    subject: Subject, limits: Limits, *, confirm: bool = False, is_attempt: bool = True
) -> Calibration:
    """With `confirm`, a certified threshold is also tried on the held-out split. A miss there withdraws it."""
    run, found = subject.run, certify(subject, limits)
    if is_attempt:
        note_attempt(subject, limits)
    grounds = grounds_for(subject, limits, found.thresholds, confirm=confirm)
    certified = None if grounds.withdrawn else found.thresholds
    cuts = certified or Thresholds()
    return Calibration(
        **msgspec.structs.asdict(grounds),
        dataset=CalibratedDataset(run.dataset.name, run.dataset.number, run.dataset.sha256),
        kind=subject.kind.name,
        stand_in=subject.is_stand_in,
        fallback=subject.kind.fallback,
        finding=_finding(subject, found, grounds),
        certified=certified is not None,
        band=None if cuts.high is None else [cuts.low, cuts.high],
        threshold=_one_cut(cuts),
        minimum=cuts.minimum,
        by_class=dict(cuts.by_class),
        report_options=_report_options(subject, cuts) if certified else None,
        more_labels=found.more_labels,
        outlook=found.advice.outlook if found.advice else None,
        why_not=found.why_not,
        floor=found.floor,
        empirical=best_in_hindsight(subject, limits.max_error),
    )


def note_attempt(subject: Subject, limits: Limits) -> None:
    held_out.note(subject.run, Look.At.CERTIFICATE, subject.backend, subject.selection, limits)


def grounds_for(subject: Subject, limits: Limits, thresholds: Thresholds | None, *, confirm: bool) -> Grounds:
    """Once a setting has been tried on the held-out split, that result is always shown with it."""
    run, found, rivals = subject.run, certify(subject, limits), scored_backends(subject)
    grounds = Grounds(
        run=str(run.pk),
        backend=subject.backend,
        scenario=subject.selection.scenario or None,
        targets=limits,
        delta=delta_each(rivals),
        scored_backends=rivals,
        groups=found.groups,
        has_groups=subject.usable.sample.has_groups,
        corrected=subject.corrected_cases,
        unlabelled=_unlabelled_cases(subject),
        left_out=subject.usable.remarks,
        splits=subject.splits,
        missing=subject.missing,
    )
    if thresholds:
        grounds.observed = effects.effects(subject, thresholds)
        grounds.worst_class = effects.worst(subject, limits, thresholds, "gold")
        grounds.worst_scenario = effects.worst(subject, limits, thresholds, "scenario")
        if subject.splits.held_out and (confirm or held_out.has_looked(run, thresholds)):
            grounds.held_out, grounds.confirmation = effects.confirm(subject, limits, thresholds)
            grounds.withdrawn = grounds.confirmation == "missed" and thresholds == found.thresholds
    grounds.attempts = held_out.count(run, Look.At.CERTIFICATE)
    grounds.held_out_looks = held_out.count(run, Look.At.HELD_OUT)
    return grounds


@remembered(keep=8)
def _unlabelled_cases(subject: Subject) -> int:
    """In the choosing and the held-out split together."""
    splits = [None, subject.splits.held_out] if subject.splits.held_out else [None]
    decisions = (subject.decisions(ANY_ANSWER, split) for split in splits)
    return sum(each["case"].nunique() - each["case"][each["gold"].notna()].nunique() for each in decisions)


def _one_cut(cuts: Thresholds) -> float | None:
    distinct = {cut for cut in (cuts.low, cuts.high, cuts.minimum) if cut is not None}
    return distinct.pop() if len(distinct) == 1 and max(distinct) <= 1 else None


def _report_options(subject: Subject, cuts: Thresholds) -> list[str]:
    """What `evalsite report` needs to apply exactly this policy, to what it was certified for."""
    area, kind = subject.run.definition.area, subject.kind
    if (cut := _one_cut(cuts)) is not None:
        options = ["--threshold", str(cut)]
    else:
        options = ["--band", str(cuts.low), str(cuts.high)]
        if cuts.minimum is not None:
            options += ["--minimum", str(cuts.minimum)]
    if by_class := cuts.classes_as_text:
        options += ["--by-class", by_class]
    if len(area.kinds) > 1:
        options += ["--question", kind.name]
    if kind not in area.kinds:
        options += ["--fallback", kind.fallback]
    if subject.selection.scenario:
        options += ["--scenario", subject.selection.scenario]
    return options


def _finding(subject: Subject, found: Certificate, grounds: Grounds) -> str:
    if grounds.observed is None:
        sentences = [f"Not certified for {grounds.targets}: {found.outlook(has_groups=grounds.has_groups)}."]
    elif grounds.withdrawn:
        sentences = [f"Not certified for {grounds.targets}: the held-out split missed the target."]
        sentences.append("The certificate is withdrawn.")
    else:
        cases = "labelled cases" if grounds.unlabelled else "cases"
        share = f"about {percent(grounds.observed.coverage)} of {cases}"
        sentences = [f"Certified for {grounds.targets}: {subject.backend} can decide {share} by itself."]
        sentences += _left_to_people(found, grounds)
        if grounds.confirmation:
            sentences.append(CONFIRMATIONS[grounds.confirmation])
    if grounds.unlabelled:
        sentences.append(f"It says nothing about the {counted(grounds.unlabelled, 'unlabelled case')}.")
    if grounds.corrected:
        sentences.append(
            f"It takes no credit for {counted(grounds.corrected, 'label')} that changed in "
            f"{subject.backend}'s favour after a run."
        )
    if (lineage := subject.run.lineage) and (changed := lineage.removed + lineage.moved):
        sentences.append(
            f"It holds only if the answers played no part in removing or moving {counted(changed, 'case')}."
        )
    return " ".join(sentences + grounds.left_out)


def _left_to_people(found: Certificate, grounds: Grounds) -> list[str]:
    assert found.thresholds is not None
    assert grounds.targets is not None
    by_class = dict(found.thresholds.by_class)
    return [
        f"The labels cannot show the limit on “{each.name}”, so that class is left to people."
        for each in grounds.targets.classes
        if each.max_error and not each.never_automate and by_class[each.name] is None
    ]
