"""Labels that the backends dispute, the most surely disputed first."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from benchmarks.calibration.documents import Opinion, SuspectLabel, SuspectLabels
from benchmarks.results.frames import Frames, remembered
from benchmarks.results.outcomes import judge
from benchmarks.runs.models import RunRecord, read_replies
from judgments.core.areas.custom import REQUEST

# Backends round their probabilities, and a nought must not outweigh every other opinion.
LEAST_PROBABILITY = 1e-6
# The stored replies of so many disputes are read for each backend, the surest first.
MOST_REPLIES_READ = 5_000
# Together the backends give such a label less than this, and it is taken to look wrong.
LOOKS_WRONG = 0.01
# A backend that disputes more labels than this is mostly wrong itself, however sure it is.
MOST_DISPUTED = 0.25
PLACE = ["case", "key"]


@dataclass(frozen=True, eq=False)
class Disputes:
    # By case and key: `gold`, `split`, `belief` (the backends' joint probability of the label) and
    # `is_unanimous` (all of them pick one other label). The least believed come first.
    labels: pd.DataFrame
    # By backend, with the same index: `leaning`, and the `probability` that it gave to the label.
    opinions: dict[str, pd.DataFrame]
    # Whether any backend agrees with the labels often enough to be believed against them.
    is_credible: bool = False

    def looking_wrong(self, split: str) -> list[int]:
        """The positions of cases whose label no backend believes."""
        labels = self.labels[self.labels["split"] == split] if split else self.labels
        sure = labels[labels["is_unanimous"] & (labels["belief"] < LOOKS_WRONG)]
        return list(sure.index.unique("case")) if self.is_credible else []


def suspect_labels(frames: Frames, kind: str, offset: int, limit: int) -> SuspectLabels:
    disputes = disputes_of(frames, kind)
    page = disputes.labels.iloc[offset : offset + limit]
    cases = frames.run.dataset.cases_at(page.index.unique("case").tolist())
    items = []
    for (position, key), gold in zip(page.index, page["gold"], strict=True):
        opinions = [
            Opinion(backend, own.at[(position, key), "leaning"], float(own.at[(position, key), "probability"]))
            for backend, own in disputes.opinions.items()
            if (position, key) in own.index
        ]
        case = cases[position]
        items.append(SuspectLabel(int(position), case.id, case.input, case.split, key, gold, opinions))
    return SuspectLabels(len(disputes.labels), items)


@remembered(keep=4)
def disputes_of(frames: Frames, kind: str) -> Disputes:
    """The backends' probabilities of a label are averaged as logarithms. One that errs half as often weighs
    four times as much, so that a weak backend does not drown a strong one."""
    own = (name for name in frames.models if not frames.results(name).spec.is_derived)
    opinions = {name: found for name in own if len(found := _opinions(frames, name, kind))}
    if not opinions:
        nothing = pd.DataFrame(columns=[*PLACE, "gold", "split", "belief", "is_unanimous"])
        return Disputes(nothing.astype({"belief": float, "is_unanimous": bool}).set_index(PLACE), {})
    every = pd.concat(
        each.assign(weight=((each["is_disputed"].sum() + 1) / len(each)) ** -2) for each in opinions.values()
    )
    every = every[every.index.isin(every.index[every["is_disputed"]])]
    every["weighted"] = every["weight"] * np.log(every["probability"].clip(LEAST_PROBABILITY))
    by_label = every.groupby(PLACE)
    labels = by_label[["gold", "split"]].first()
    labels["belief"] = np.exp(by_label["weighted"].sum() / by_label["weight"].sum())
    labels["is_unanimous"] = by_label["leaning"].nunique() == 1
    kept = {name: each[each.index.isin(labels.index)].sort_index() for name, each in opinions.items()}
    is_credible = any(each["is_disputed"].mean() <= MOST_DISPUTED for each in opinions.values())
    return Disputes(labels.sort_values("belief", kind="stable"), kept, is_credible)


def _opinions(frames: Frames, backend: str, kind: str) -> pd.DataFrame:
    items = frames.results(backend).items
    is_wanted = (
        (items["kind"] == kind) & (items["repeat"] == 0) & items["gold"].notna() & items["score"].notna()
    )
    items = judge(items[is_wanted], frames.run.definition.area.rule())
    items = items.astype(dict.fromkeys(["key", "split", "gold", "leaning"], object))
    items["is_disputed"] = items["leaning"] != items["gold"]
    # A disputed label had at most 1 - score, and exactly that where there are only two options.
    is_choice = items["probability"].isna()
    items["probability"] = items["score"].mask(items["is_disputed"], 1 - items["score"])
    surest = items[items["is_disputed"] & is_choice].nlargest(MOST_REPLIES_READ, "score")
    stated = _stated_probabilities(
        frames, backend, kind, dict(zip(surest["case"], surest["gold"], strict=True))
    )
    items["probability"] = items["case"].map(stated).astype(float).fillna(items["probability"])
    return items.set_index(PLACE)[["gold", "split", "leaning", "probability", "is_disputed"]]


def _stated_probabilities(frames: Frames, backend: str, kind: str, labels: dict[int, str]) -> dict[int, float]:
    """Sheets hold only the pick's probability. A near miss and an absurd label differ in the label's own."""
    records = RunRecord.objects.filter(backend__run=frames.run, backend__name=backend, repeat=0)
    stated = {}
    for position, replies in records.filter(position__in=list(labels)).values_list("position", "replies"):
        reply = read_replies(replies).get(REQUEST)
        answer = reply.answers.get(kind) if reply else None
        if answer and labels[position] in (probabilities := answer.probabilities or {}):
            stated[position] = probabilities[labels[position]]
    return stated
