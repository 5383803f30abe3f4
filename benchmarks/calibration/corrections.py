"""Labels that were changed once a model's answers were known.

People check the labels that a model disputes. Wrong labels that it shares are never found, so such
corrections flatter it. A certificate therefore counts a correction against a backend and not for it,
until every label of its split has had the same second look.
"""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain

import msgspec
import pandas as pd
from django.db.models import QuerySet

from benchmarks.datasets.models import DatasetVersion, StoredCase
from benchmarks.labelling.asking import asker_for
from benchmarks.labelling.models import provenance_of
from benchmarks.labelling.provenance import Origin
from benchmarks.results.frames import Frames, Results, remembered
from benchmarks.results.outcomes import judge
from benchmarks.runs.matching import Matching
from benchmarks.runs.models import Run
from judgments.core.cases import Case
from judgments.core.errors import InputError

# An item's case, kind and key.
Place = tuple[int, str, str]


@remembered(keep=8)
def without_credit(frames: Frames, backend: str) -> tuple[Results, list[int]]:
    """The backend's results with the earlier label wherever a change favours it, and those cases."""
    results, earlier = frames.results(backend), _earlier_labels(frames)
    if not earlier:
        return results, []
    items = results.items.reset_index(drop=True)
    changed = judge(
        items[items["case"].isin({case for case, _, _ in earlier})], frames.run.definition.area.rule()
    )
    restored = {}
    for row, case, kind, key, gold, leaning in changed[["case", "kind", "key", "gold", "leaning"]].itertuples():
        # Taking the label off a mistake flatters just as well.
        is_favoured = pd.isna(gold) or gold == leaning
        if is_favoured and (others := earlier.get((case, kind, key), set()) - {gold}):
            restored[row] = min(others, key=lambda label: (label == leaning, label))
    return replace(results, items=relabelled(items, restored)), sorted(set(items["case"][list(restored)]))


def relabelled(items: pd.DataFrame, labels: dict[int, str]) -> pd.DataFrame:
    """With other gold labels in these rows."""
    new = sorted(set(labels.values()) - set(items["gold"].cat.categories))
    gold, answer = (items[name].cat.add_categories(new) for name in ("gold", "answer"))
    gold.iloc[list(labels)] = list(labels.values())
    return items.assign(gold=gold, answer=answer)


def looked_at_again(dataset: DatasetVersion) -> set[tuple[int, str]]:
    """The positions and questions whose label was checked on the labelling screen, after a dispute."""
    return {(mark.position, mark.question) for mark in provenance_of(dataset).of_origin(Origin.DISPUTED)}


def labelled_cases(dataset: DatasetVersion) -> QuerySet[StoredCase]:
    return dataset.stored_cases().exclude(labels="[]")


@remembered(keep=1)
def _earlier_labels(frames: Frames) -> dict[Place, set[str]]:
    run, earlier = frames.run, dict[Place, set[str]]()
    checked = _splits_checked_whole(run.dataset)
    for position, case in chain(_before_disputes(run, checked), _as_run_before(run, checked)):
        # An old label that is no longer an option means that the classes changed. That is no correction.
        with suppress(InputError):
            for item in run.definition.area.baseline(case):
                if item.gold is not None:
                    earlier.setdefault((position, item.kind, item.key), set()).add(item.gold)
    return earlier


def _splits_checked_whole(dataset: DatasetVersion) -> set[str]:
    if not (checked := {position for position, _ in looked_at_again(dataset)}):
        return set()
    cases = list(labelled_cases(dataset).values_list("position", "split"))
    return {split for _, split in cases} - {split for position, split in cases if position not in checked}


def _before_disputes(run: Run, checked: set[str]) -> Iterator[tuple[int, Case]]:
    """The dataset's own record, which outlives the runs and versions that led to it."""
    before = defaultdict[int, dict[str, str | None]](dict)
    for mark in provenance_of(run.dataset).of_origin(Origin.DISPUTED):
        if mark.label != mark.before:
            before[mark.position][mark.question] = mark.before
    if not before:
        return
    asker = asker_for(run.dataset, run.definition)
    for position, case in run.dataset.each_case_at(before):
        if (case.split or "") not in checked and before[position].keys() <= asker.labels(case).keys():
            yield position, msgspec.structs.replace(case, expected=asker.expected(case, before[position]))


def _as_run_before(run: Run, checked: set[str]) -> Iterator[tuple[int, Case]]:
    """Relabelled cases as they were in each version that was run, since a file can be corrected too."""
    for version in _versions_run_before(run):
        checked_since = checked and checked - _splits_checked_whole(version)
        changed = {
            old: new
            for old, new, before, now in Matching.between(version, run.dataset).kept()
            if before.gold != now.gold and (now.split or "") not in checked_since
        }
        yield from ((changed[position], case) for position, case in version.each_case_at(changed))


def _versions_run_before(run: Run) -> list[DatasetVersion]:
    runs = Run.objects.filter(
        dataset__name=run.dataset.name,
        definition__name=run.definition.name,
        created_at__lt=run.dataset.created_at,
    )
    if run.lineage:
        runs |= Run.objects.filter(key__in=run.lineage.keys)
    return list(DatasetVersion.objects.filter(pk__in=runs.values("dataset")).exclude(pk=run.dataset_id))
