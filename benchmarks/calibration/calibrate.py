"""A calibration as one plain document, for the page, the API and the command."""

from dataclasses import asdict
from typing import Any

from benchmarks.calibration.certifying import Certification, certify
from benchmarks.calibration.effects import effects, empirical
from benchmarks.calibration.subject import Subject
from benchmarks.results import held_out
from benchmarks.results.models import Look
from judgments.core.figures_as_text import percent
from judgments.core.limits import Limits
from judgments.core.thresholds import Thresholds


def calibrate(subject: Subject, targets: Limits, *, confirm: bool = False) -> dict[str, Any]:
    """With `confirm`, a certified threshold is also tried on the held-out split, which counts as a look."""
    run, found = subject.run, certify(subject, targets)
    held_out.note(run, Look.At.CERTIFICATE, subject.backend, subject.selection, targets)
    cuts = found.thresholds or Thresholds()
    return {
        "run": str(run.pk),
        "dataset": {"name": run.dataset.name, "version": run.dataset.number, "sha256": run.dataset.sha256},
        "backend": subject.backend,
        "kind": subject.kind.name,
        "scenario": subject.selection.scenario or None,
        "stand_in": subject.is_stand_in,
        "targets": asdict(targets),
        "delta": found.delta,
        "fallback": subject.kind.fallback,
        "finding": _finding(subject, targets, found),
        "certified": found.thresholds is not None,
        "band": None if cuts.high is None else [cuts.low, cuts.high],
        "threshold": _one_cut(cuts),
        "minimum": cuts.minimum,
        "report_options": found.thresholds and _report_options(subject, cuts),
        "more_labels": found.more_labels,
        "outlook": found.advice and found.advice.outlook,
        "why_not": found.why_not,
        "groups": found.groups,
        "floor": found.floor,
        "splits": asdict(subject.splits),
        "missing": subject.missing,
        "observed": found.thresholds and effects(subject, found.thresholds),
        "held_out": confirmed(subject, found.thresholds) if confirm and found.thresholds else None,
        "empirical": empirical(subject, targets.max_error),
        "attempts": held_out.count(run, Look.At.CERTIFICATE),
        "held_out_looks": held_out.count(run, Look.At.HELD_OUT),
    }


def confirmed(subject: Subject, thresholds: Thresholds) -> dict[str, Any] | None:
    """A frozen setting on the held-out split, if there is one."""
    if subject.splits.held_out is None:
        return None
    held_out.note(subject.run, Look.At.HELD_OUT, thresholds)
    return effects(subject, thresholds, subject.splits.held_out)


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
    if len(area.kinds) > 1:
        options += ["--question", kind.name]
    if kind not in area.kinds:
        options += ["--fallback", kind.fallback]
    if subject.selection.scenario:
        options += ["--scenario", subject.selection.scenario]
    return options


def _finding(subject: Subject, targets: Limits, found: Certification) -> str:
    if found.thresholds is None:
        outlook = f"it takes {found.outlook}" if found.more_labels else found.outlook
        return f"Not certified for {targets}: {outlook}."
    coverage = percent(effects(subject, found.thresholds)["coverage"])
    return f"Certified for {targets}: {subject.backend} can decide about {coverage} of cases by itself."
