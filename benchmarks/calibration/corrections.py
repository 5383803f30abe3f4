"""Labels that were changed once a model's answers were known.

People check the labels that a model disputes. Wrong labels that it shares are never found, so such
corrections only ever flatter it. A certificate therefore counts a correction against a backend, never for it.
"""

from dataclasses import replace

import pandas as pd

from benchmarks.calibration.sample import cases_at
from benchmarks.datasets.models import DatasetVersion
from benchmarks.results.frames import Frames, Results, remembered
from benchmarks.results.outcomes import judge
from benchmarks.runs.matching import Matching, outlines
from benchmarks.runs.models import Run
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


@remembered(keep=1)
def _earlier_labels(frames: Frames) -> dict[Place, set[str]]:
    """The labels that a relabelled case had in the versions that were run before."""
    run, earlier = frames.run, dict[Place, set[str]]()
    versions = _versions_run_before(run)
    now = outlines(run.dataset) if versions else []
    for version in versions:
        matching = Matching.of(outlines(version), now)
        changed = {
            old: new for new, old in matching.same_cases().items() if matching.old[old].gold != now[new].gold
        }
        for position, case in cases_at(version, changed):
            try:
                items = run.definition.area.baseline(case)
            except InputError:
                # The label is no option any more: the classes were changed, which is no correction.
                continue
            for item in items:
                if item.gold is not None:
                    earlier.setdefault((changed[position], item.kind, item.key), set()).add(item.gold)
    return earlier


def _versions_run_before(run: Run) -> list[DatasetVersion]:
    runs = Run.objects.filter(
        dataset__name=run.dataset.name,
        definition__name=run.definition.name,
        created_at__lt=run.dataset.created_at,
    )
    if run.lineage:
        runs |= Run.objects.filter(key__in=run.lineage.keys)
    return list(DatasetVersion.objects.filter(pk__in=runs.values("dataset")).exclude(pk=run.dataset_id))
