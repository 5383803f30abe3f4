"""Can this data support a claim? What speaks for it and against it, in plain sentences."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from benchmarks.datasets.models import DatasetVersion
from benchmarks.datasets.splitting import CALIBRATION
from benchmarks.datasets.summary import MAX_COUNTED, CaseSets, Summary
from judgments.core.figures_as_text import counted, percent
from judgments.core.files.columns import spelt_alike
from judgments.core.statistics.floors import clean_labels_needed

_USUAL_LIMITS = (0.01, 0.02, 0.05, 0.1)
_RARE_LABEL = 10
_DOMINANT_SHARE = 0.8


class Remark(NamedTuple):
    level: Literal["good", "warn", "bad"]
    text: str
    # Pairs of positions.
    examples: Sequence[tuple[int, int]] = ()
    shows_unlabelled: bool = False


def conclusion(dataset: DatasetVersion) -> str:
    if not (labelled := dataset.case_count - dataset.summary.unlabelled):
        return "No case has a label, so this data can show speed and cost, but not who is right."
    cases = counted(labelled, "labelled case")
    if dataset.has_leaks:
        return f"With {cases} you can compare backends, but not certify a threshold: the splits leak."
    if (limit := _strictest_limit(_choosing_groups(dataset.summary))) is None:
        return f"With {cases} you can take a first look, but there are too few to certify a threshold."
    return f"With {cases} you can compare backends and, at best, certify an error rate as low as {limit:.0%}."


def checks(dataset: DatasetVersion) -> list[Remark]:
    """The worst first."""
    summary = dataset.summary
    found = [_size(dataset), *_splits(dataset), *_duplicates(summary), *_labels(dataset), *_spellings(summary)]
    return sorted(found, key=lambda remark: ["bad", "warn", "good"].index(remark.level))


def _choosing_groups(summary: Summary) -> int:
    """The unrelated labelled cases on which a threshold could be chosen."""
    if CALIBRATION in summary.splits:
        return summary.labelled_groups.get(CALIBRATION, 0)
    return max(summary.labelled_groups.values(), default=0)


def _strictest_limit(groups: int) -> float | None:
    return next((limit for limit in _USUAL_LIMITS if groups >= clean_labels_needed(limit)), None)


def _size(dataset: DatasetVersion) -> Remark:
    summary = dataset.summary
    groups = _choosing_groups(summary)
    limit = _strictest_limit(groups)
    named = limit or _USUAL_LIMITS[-1]
    where = "The calibration split holds" if CALIBRATION in summary.splits else "A threshold can rest on"
    related = ", counting copies and related cases once" if summary.groups < dataset.case_count else ""
    return Remark(
        "good" if limit else "warn",
        f"{where} {counted(groups, 'labelled case')}{related}. To show an error rate below {named:.0%}, "
        f"a backend must answer {clean_labels_needed(named)} without a mistake, or more if it makes some.",
    )


def _splits(dataset: DatasetVersion) -> Iterator[Remark]:
    summary = dataset.summary
    remedy = "in more than one split, which would flatter a test. Keep each in one split and upload again."
    for noun, leak in [("group", summary.groups_in_two_splits), ("input", summary.inputs_in_two_splits)]:
        if leak.sets:
            yield Remark("bad", f"{_sets(leak, noun, 'lie')} {remedy}", leak.examples)
    if (alike := summary.spellings_in_two_splits).sets and not summary.inputs_in_two_splits.sets:
        text = f"{_sets(alike, 'input', 'lie')} in more than one split, in other case or spacing."
        yield Remark("warn", f"{text} No certificate is tested on these {alike.cases:,} cases.", alike.examples)
    if len(summary.splits) < 2:
        yield Remark("warn", "No split is set aside for testing a threshold on cases that did not choose it.")
    elif not summary.has_leaks and not alike.sets:
        yield Remark("good", "No case has a copy or a related case in another split.")
    if summary.splits and (outside := dataset.case_count - sum(summary.splits.values())):
        yield Remark("warn", f"The split is missing on {counted(outside, 'case')}.")


def _duplicates(summary: Summary) -> Iterator[Remark]:
    duplicates, conflicts = summary.duplicate_inputs, summary.conflicting_labels
    if conflicts.sets:
        text = f"{_sets(conflicts, 'input', 'occur')} with different labels; no backend can match them all."
        yield Remark("bad", text, conflicts.examples)
    if duplicates.sets:
        text = f"{_sets(duplicates, 'input', 'occur')} more than once, in {duplicates.cases:,} cases."
        yield Remark("warn", text, duplicates.examples)
    else:
        yield Remark("good", "No input occurs twice.")


def _labels(dataset: DatasetVersion) -> Iterator[Remark]:
    summary = dataset.summary
    if summary.unlabelled:
        text = f"The label is missing on {counted(summary.unlabelled, 'case')}, which accuracy leaves out."
        if summary.unlabelled < dataset.case_count:
            text += " The labelled cases stand for all only if they were chosen at random."
        yield Remark("warn", text, shows_unlabelled=True)
    if summary.is_partial:
        yield Remark(
            "warn", f"Labels or scenarios are too long, or more than the {MAX_COUNTED:,} counted here."
        )
        return
    for question, counts in summary.labels_by_question.items():
        of_question = f" of “{question}”" if len(summary.labels_by_question) > 1 else ""
        if (share := max(counts.values()) / sum(counts.values())) >= _DOMINANT_SHARE:
            commonest = next(iter(counts))
            text = f"Always answering “{commonest}” matches {percent(share, 0)} of the labels{of_question}."
            yield Remark("warn", text)
    if rare := sum(count < _RARE_LABEL for count in summary.labels.values()):
        text = f"For {counted(rare, 'label')} there are fewer than {_RARE_LABEL} cases, too few to judge by."
        yield Remark("warn", text)


def _spellings(summary: Summary) -> Iterator[Remark]:
    for noun, names in [
        ("labels", summary.labels),
        ("scenarios", summary.scenarios),
        ("splits", summary.splits),
    ]:
        if alike := spelt_alike(names):
            yield Remark("warn", f"The {noun} “{alike[0]}” and “{alike[1]}” differ only in spelling.")


def _sets(found: CaseSets, noun: str, verb: str) -> str:
    return f"{counted(found.sets, noun)} {verb}{'s' if found.sets == 1 else ''}"
