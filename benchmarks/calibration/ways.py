"""What to do after "not certified" or a low share, ranked by what it would gain.

Every estimate comes from the choosing split, by certifying again as if the thing had been done.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import msgspec
import numpy as np
from django.urls import reverse
from scipy.special import ndtr, ndtri

from benchmarks.calibration.certifying import ANY_ANSWER, certify, certify_at, scored_backends
from benchmarks.calibration.documents import Way
from benchmarks.calibration.effects import is_automated_wrongly
from benchmarks.calibration.links import threshold_url
from benchmarks.calibration.quick_model import quick_picks
from benchmarks.calibration.subject import Subject
from benchmarks.calibration.suspects import disputes_of
from benchmarks.results.frames import remembered
from benchmarks.results.outcomes import labelled
from benchmarks.runs.training.eligibility import can_learn
from judgments.core.backends.base import TRAINED
from judgments.core.definitions import CUSTOM
from judgments.core.errors import InputError
from judgments.core.figures_as_text import counted, percent
from judgments.core.limits import Limits
from judgments.core.statistics.by_class import certify_by_class
from judgments.core.statistics.floors import delta_each

# Above this share there is little left to gain.
HIGH_SHARE = 0.9
# A smaller gain is not worth the work.
LEAST_GAIN = 0.01
CLASSES_TRIED = 3
FEWEST_MIX_UPS = 4


@remembered(keep=8)
def ways_forward(subject: Subject, limits: Limits) -> list[Way]:
    """Those without an estimate come last."""
    adviser = _Adviser(subject, limits)
    if (now := adviser.share()) >= HIGH_SHARE:
        return []
    ways = [
        way if way.share is None else msgspec.structs.replace(way, gain=way.share - now)
        for way in adviser.ways()
        if way.share is None or way.share - now >= LEAST_GAIN
    ]
    return sorted(ways, key=lambda way: way.gain or 0, reverse=True)


@dataclass(frozen=True)
class _Adviser:
    subject: Subject
    limits: Limits

    @cached_property
    def delta(self) -> float:
        return delta_each(scored_backends(self.subject))

    def share(self, delta: float | None = None) -> float:
        """Of the labelled cases, those that the certified setting automates."""
        thresholds = certify_at(self.subject, self.limits, delta or self.delta).thresholds
        return float(labelled(self.subject.decisions(thresholds))["automated"].mean()) if thresholds else 0

    def ways(self) -> Iterator[Way]:
        if rare := certify(self.subject, self.limits).rare_class:
            yield self._limit_class(rare)
            return
        yield from self._more_labels()
        yield from self._other_backends()
        yield from self._trained()
        yield from self._leave_classes()
        yield from self._mixed_up()
        yield from self._suspect_labels()

    def _limit_class(self, name: str) -> Way:
        limits = self.limits.with_class(name, max_missed=self.limits.max_error)
        return Way(
            kind="limit_class",
            title=f"Limit how many cases of “{name}” are missed",
            text="A backend that always gives the commonest label misses them all, so this limit rules it out.",
            share=replace(self, limits=limits).share() or None,
            classes=[name],
            button=f"Allow {limits.percentages['error']}% to be missed",
            url=threshold_url(self.subject, limits),
        )

    def _more_labels(self) -> Iterator[Way]:
        found = certify(self.subject, self.limits)
        if found.thresholds is None and (found.advice is None or found.advice.outlook == "out_of_reach"):
            return
        more = found.more_labels or max(found.groups, found.floor)
        share = None
        if found.groups >= found.floor:
            # With m times the labels, a test needs a lead that is smaller by the root of m.
            share = self.share(float(ndtr(ndtri(self.delta) / np.sqrt(1 + more / found.groups)))) or None
        text = "That assumes that the backend goes on erring as often as it has so far."
        if share is None:
            text = "There are too few labels to say what that would certify."
        if self.subject.usable.sample.has_groups:
            text += " They must come from new groups, since related cases count as one."
        run, has_unlabelled = self.subject.run, self.subject.decisions(ANY_ANSWER)["gold"].isna().any()
        url = reverse("start-labelling", args=[run.dataset_id]) if has_unlabelled else reverse("new-dataset")
        if is_by_score := self._can_label_by_score():
            url = reverse("run-labelling", args=[run.pk])
            text += " Labelling only the cases that count usually takes fewer."
        yield Way(
            kind="more_labels",
            title=f"Label {counted(more, 'more case')}",
            text=text,
            share=share,
            button="Label cases" if has_unlabelled or is_by_score else "Upload more cases",
            url=url,
            form={} if has_unlabelled and not is_by_score else None,
        )

    def _can_label_by_score(self) -> bool:
        """That certifies one model for an overall limit, and nothing finer."""
        run, spec = self.subject.run, self.subject.spec
        is_plain = self.limits.max_error is not None and not self.limits.classes
        return run.can_be_labelled and is_plain and not spec.is_derived and spec.protocol != TRAINED

    def _other_backends(self) -> Iterator[Way]:
        subject = self.subject
        for name in subject.frames.models:
            spec = subject.frames.results(name).spec
            if name == subject.backend or spec.is_derived:
                continue
            # It may have no scores, or not have finished.
            with suppress(InputError):
                other = Subject.of(subject.run, name, subject.selection)
                yield Way(
                    kind="trained" if spec.protocol == TRAINED else "other_backend",
                    title=f"Use {name} instead",
                    text="It answered the same cases in this run, and meets the same limits on more of them.",
                    share=replace(self, subject=other).share(),
                    button=f"Switch to {name}",
                    url=threshold_url(other, self.limits),
                )

    def _trained(self) -> Iterator[Way]:
        subject, run = self.subject, self.subject.run
        has_run = any(each.spec.protocol == TRAINED for each in subject.frames.by_backend.values())
        if has_run or run.definition.area.name != CUSTOM or not can_learn(run.dataset):
            return
        if (picks := quick_picks(subject)) is None:
            return
        accuracy, share = 1 - picks.is_wrong.mean(), None
        if self.limits.max_error:
            delta = delta_each(scored_backends(subject) + 1)
            found = certify_by_class(picks, self.limits.classes, max_error=self.limits.max_error, delta=delta)
            if found.overall.threshold is not None:
                held_back = [picks.code(name) for name, _ in found.by_class]
                is_automated = (picks.scores >= found.overall.threshold) & ~np.isin(picks.picked, held_back)
                share = float(is_automated.mean())
        if share is not None or accuracy > (subject.items["leaning"] == subject.items["gold"]).mean():
            yield Way(
                kind="trained",
                title="Train a model on your own labels",
                text=(
                    f"A quick model that knows only spelling gets {percent(accuracy, 0)} right of "
                    "calibration cases that it did not learn from. The backend “trained” also knows "
                    "what words mean, so it usually does much better than this estimate. It costs nothing."
                ),
                share=share,
                button="Run trained",
                url=reverse("add-run-backends", args=[run.pk]),
                form={"backends": TRAINED},
            )

    def _leave_classes(self) -> Iterator[Way]:
        subject, limits = self.subject, self.limits
        if not subject.has_classes or not limits.max_error:
            return
        rows = labelled(subject.decisions(ANY_ANSWER))
        rows = rows[rows["automated"] & ~rows["decided"].isin([each.name for each in limits.classes])]
        # Sure mistakes are what keeps a threshold high.
        harm = (is_automated_wrongly(rows) - limits.max_error) * rows["score"].rank(pct=True)
        names, shares = [], {}
        for name in harm.groupby(rows["decided"], observed=True).sum().nlargest(CLASSES_TRIED).index:
            names.append(str(name))
            limits = limits.with_class(name, never_automate=True)
            shares[limits] = (replace(self, limits=limits).share(), list(names))
        if shares:
            best = max(shares, key=lambda each: shares[each][0])
            share, names = shares[best]
            yield Way(
                kind="leave_classes",
                title=f"Leave {' and '.join(f'“{name}”' for name in names)} to people",
                text="Such picks are often wrong even when the backend is sure, which holds back all others.",
                share=share,
                classes=names,
                button="Never automate " + ("it" if len(names) == 1 else "them"),
                url=threshold_url(subject, best),
            )

    def _mixed_up(self) -> Iterator[Way]:
        subject, items = self.subject, self.subject.items
        wrong = items[items["leaning"].notna() & (items["leaning"] != items["gold"])]
        # A trained model never reads the descriptions.
        if not subject.has_classes or subject.spec.protocol == TRAINED or wrong.empty:
            return
        both = np.sort(wrong[["gold", "leaning"]].to_numpy(str), axis=1)
        pairs = wrong.assign(first=both[:, 0], second=both[:, 1]).groupby(["first", "second"])
        first, second = pairs["score"].sum().sort_values().index[-1]
        cases = pairs.get_group((first, second)).sort_values("score")["case"].tolist()
        if len(cases) >= FEWEST_MIX_UPS:
            yield Way(
                kind="mixed_up",
                title=f"Tell “{first}” and “{second}” apart",
                text=(
                    f"They are taken for each other {len(cases):,} times. The estimate assumes that clearer "
                    "descriptions of the two would put half of those right."
                ),
                share=self._share_if_right(cases[1::2]),
                classes=[first, second],
                button="Edit the descriptions",
                url=reverse("edit-definition", args=[subject.run.definition_of(subject.backend).pk]),
            )

    def _suspect_labels(self) -> Iterator[Way]:
        subject = self.subject
        if not (cases := disputes_of(subject.frames, subject.kind.name).looking_wrong(subject.splits.choosing)):
            return
        share, assumption = self._share_if_right(cases[1::2]), "are right half of the time"
        # Wrong labels can hide a good backend altogether, and then fixing half of them shows nothing.
        if not share:
            share, assumption = self._share_if_right(cases), "are always right, which is the best case"
        yield Way(
            kind="suspect_labels",
            title=f"Check {counted(len(cases), 'label')} that may be wrong",
            text=(
                f"The backends are sure of another answer. The estimate assumes that they {assumption}, and "
                "that you then have all labels checked. Correcting only these certifies nothing more."
            ),
            share=share,
            button="See the suspect labels",
            url=reverse("suspect-labels", args=[subject.run.pk], query={"kind": subject.kind.name}),
        )

    def _share_if_right(self, cases: list[int]) -> float:
        return replace(self, subject=replace(self.subject, assumed_right=frozenset(cases))).share()
