"""From the limits to a certified threshold, or to an honest "not certified"."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from benchmarks.calibration.subject import Subject
from benchmarks.results.frames import remembered
from benchmarks.results.outcomes import Outcome, codes, labelled
from benchmarks.runs.training.eligibility import learnt_splits
from judgments.core.backends.base import TRAINED
from judgments.core.errors import InputError
from judgments.core.figures_as_text import counted, percent
from judgments.core.limits import Limits
from judgments.core.rule import ALLOW, DENY, ESCALATE
from judgments.core.statistics.arrays import Floats
from judgments.core.statistics.bands import Side, certify_band
from judgments.core.statistics.by_class import Picks, certify_by_class
from judgments.core.statistics.certification import ScoreCertificate, certify_threshold
from judgments.core.statistics.floors import cross_fitted, delta_each
from judgments.core.statistics.risk_coverage import risk_table
from judgments.core.statistics.targets import Advice
from judgments.core.thresholds import DECIMALS, NO_ANSWER, Thresholds, band_of_least_score, just_above

ANY_ANSWER = Thresholds(0.5, 0.5, 0)
ALWAYS_YES, ALWAYS_NO = Thresholds(0, 0), Thresholds(just_above(1), just_above(1))

# So many labels are not worth asking for, if they could certify no more than this share.
MANY_LABELS, SMALL_SHARE = 1000, 0.25

OBSTACLES = {
    "fixed_mistakes": "The failed calls alone, once the fallback is applied to them, use up the target.",
    "confident_mistakes": "Too many cases that should be stopped were given full confidence.",
    "no_single_cut": "No single cut keeps both promises. A band would need the fallback “escalate”.",
}


@dataclass(frozen=True)
class Certificate:
    # None unless certified.
    thresholds: Thresholds | None
    groups: int
    # The fewest groups that could ever certify, were none of them a mistake.
    floor: int
    # None where it is certified, and where labels are not what is missing.
    advice: Advice | None
    why_not: str | None
    # The class that must be given a limit before anything is certified.
    rare_class: str | None = None

    @property
    def more_labels(self) -> int | None:
        """An estimate or, with too few labels for one, the least that could do."""
        if self.advice and self.advice.outlook == "too_few_to_tell" and self.groups < self.floor:
            return self.floor - self.groups
        return self.advice.more_labels if self.advice else None

    def outlook(self, *, has_groups: bool) -> str:
        if self.advice is None:
            return "set a limit on the rare class"
        if self.more_labels is None:
            return str(self.advice)
        more = f"{self.more_labels:,} more labels{', from new groups' if has_groups else ''}"
        if self.advice.more_labels is None:
            return f"it takes at least {more}"
        least = self.floor - self.groups
        at_best = f" (as few as {least:,} if none is a mistake)" if 0 < least < self.more_labels else ""
        return f"it takes about {more}{at_best}"


@remembered(keep=16)
def certify(subject: Subject, limits: Limits) -> Certificate:
    """On the choosing split alone."""
    return certify_at(subject, limits, delta_each(scored_backends(subject)))


def starting_point(subject: Subject, limits: Limits) -> Thresholds:
    """The certified setting, or else the one in force."""
    cuts = certify(subject, limits).thresholds or subject.readout.thresholds_in_force().over(ANY_ANSWER)
    return subject.fitted(with_class_limits(subject, limits, cuts))


def with_class_limits(subject: Subject, limits: Limits, cuts: Thresholds) -> Thresholds:
    """Cuts of the user's own choosing still hold back the classes that the limits name."""
    certified = certify(subject, limits).thresholds
    unproven = tuple((each.name, None) for each in limits.classes if each.never_automate or each.max_error)
    return Thresholds(cuts.low, cuts.high, cuts.minimum, certified.by_class if certified else unproven)


def scored_backends(subject: Subject) -> int:
    """Those that compete for the certificate. A panel can be no policy, so it is no rival to a model."""
    with_panels = subject.spec.is_derived
    rivals = (each for each in subject.frames.by_backend.values() if with_panels or not each.spec.is_derived)
    return sum(bool(each.items["score"].notna().any()) for each in rivals)


def certify_at(subject: Subject, limits: Limits, delta: float) -> Certificate:
    if _is_cross_fitted(subject):
        delta = cross_fitted(delta)
    _check_classes(subject, limits)
    if limits.max_error is None:
        found = _by_both_sides(subject, limits, delta)
    elif limits.max_false_approvals or limits.max_false_blocks:
        raise InputError("State either the highest error, or the highest false approvals and false blocks.")
    else:
        found = _by_enforced_error(subject, limits, limits.max_error, delta)
    return _unless_too_easy(found, subject, limits) if found.groups >= found.floor else found


def _is_cross_fitted(subject: Subject) -> bool:
    """Whether the scores come from the folds of a trained backend, alone or in a panel."""
    spec, choosing = subject.spec, subject.splits.choosing
    behind = [each.spec for each in subject.frames.by_backend.values()] if spec.is_derived else [spec]
    is_trained = any(each.protocol == TRAINED for each in behind)
    return is_trained and (not choosing or choosing in learnt_splits(subject.run.dataset))


def _check_classes(subject: Subject, limits: Limits) -> None:
    if limits.classes and not subject.has_classes:
        raise InputError(
            "Only the classes of a choice can be named. For a guard, limit false approvals and blocks."
        )
    for each in limits.classes:
        if each.name not in subject.class_names:
            raise InputError(
                f"No class is called “{each.name}”. There are: {', '.join(subject.class_names[:20])}."
            )


def _unless_too_easy(found: Certificate, subject: Subject, limits: Limits) -> Certificate:
    """Limits that the commonest label meets by itself say nothing about the model."""
    counts = subject.decisions(ANY_ANSWER)["gold"].value_counts()
    common, rare_share = counts.index[0], 1 - counts.iloc[0] / counts.sum()
    of_class = {ALLOW: limits.max_false_blocks, DENY: limits.max_false_approvals}
    limit = limits.max_error or (None if all(of_class.values()) else of_class[common])
    is_ruled_out = common in subject.kind.hand_off or any(
        each.never_automate if each.name == common else each.max_missed for each in limits.classes
    )
    if limit is None or round(rare_share, DECIMALS) > limit or is_ruled_out:
        return found
    refused = replace(found, thresholds=None, advice=None)
    if not rare_share:
        why_not = f"Every label is “{common}”, so always answering that would meet the target. Add other cases."
        return replace(refused, why_not=why_not)
    rare = str(counts.index[1]) if subject.has_classes else None
    remedy = "false approvals and false blocks" if subject.is_guard else "the error to well under that share"
    if rare:
        remedy = f"how many cases of “{rare}” may be missed"
    why_not = (
        f"Always answering “{common}” would meet the target and get every other case wrong, since only "
        f"{percent(rare_share)} have another label. Limit {remedy}."
    )
    return replace(refused, why_not=why_not, rare_class=rare)


def _by_enforced_error(subject: Subject, limits: Limits, max_error: float, delta: float) -> Certificate:
    if (subject.items["answer"].notna() & ~subject.items["hands_off"] & subject.items["score"].isna()).any():
        raise InputError(
            f"Some of {subject.backend}'s answers have no score, so no threshold can be certified for them."
        )
    picks = _picks(subject)
    by_class = certify_by_class(picks, limits.classes, max_error=max_error, delta=delta)
    found = by_class.overall
    if found.threshold is None:
        if by_class.missed_class:
            why_not = _why_missed(subject, found, by_class.missed_class)
            return Certificate(None, found.groups, found.floor, found.advice, why_not)
        return _without_threshold(subject, found, picks, max_error)
    for name, enforced in subject.other_decisions().items():
        is_right = (enforced["outcome"] == Outcome.CORRECT).to_numpy()
        related = (enforced["group"].to_numpy(), enforced["draw"].to_numpy())
        other = certify_threshold(np.ones(len(enforced)), is_right, *related, max_error=max_error, delta=delta)
        if other.threshold is None:
            why_not = (
                f"The application also acts on “{name}”, which this threshold does not hold back: "
                f"{(~is_right).sum():,} of its {len(enforced):,} labelled answers "
                "are wrong. To certify each question by itself, give each its own definition."
            )
            return Certificate(None, other.groups, other.floor, other.advice, why_not)
    band = _band(subject, *band_of_least_score(found.threshold))
    thresholds = subject.fitted(Thresholds(band.low, band.high, found.threshold, by_class.by_class))
    return Certificate(thresholds, found.groups, found.floor, None, None)


def _picks(subject: Subject) -> Picks:
    decisions = subject.decisions(ANY_ANSWER)
    rows = labelled(
        decisions.assign(score=np.where(decisions["automated"], _scores(subject, decisions), np.nan))
    )
    columns = (rows[name].to_numpy() for name in ("score", "group", "draw"))
    return Picks(list(rows["gold"].cat.categories), codes(rows, "decided"), codes(rows, "gold"), *columns)


def _scores(subject: Subject, decisions: pd.DataFrame) -> Floats:
    """For each decision, the highest threshold at which the application still takes it."""
    items, rows = subject.parts_of(decisions)
    scores: Floats = items["score"].to_numpy().round(DECIMALS)
    if subject.kind.allow is None:
        return scores
    # An approval lasts as long as all of its parts, and a denial as long as any.
    is_against = ~items["leaning"].isin([subject.kind.allow, subject.kind.also_allow]).to_numpy()
    weakest, strongest_against = np.full((2, len(decisions)), np.nan)
    np.fmin.at(weakest, rows, scores)
    np.fmax.at(strongest_against, rows[is_against], scores[is_against])
    needs_no_answer = subject.decisions(NO_ANSWER)["automated"].to_numpy()
    return np.select([needs_no_answer, np.isnan(strongest_against)], [1, weakest], strongest_against)


def _without_threshold(
    subject: Subject, found: ScoreCertificate, picks: Picks, max_error: float
) -> Certificate:
    advice, why_not = found.advice or Advice("too_few_to_tell"), None
    if advice.outlook == "out_of_reach":
        why_not = f"Even its surest decisions are wrong too often.{_other_questions(subject)}"
    elif found.groups < found.floor:
        why_not = (
            f"Even without a mistake it takes {counted(found.floor, subject.unit)} that it decides; "
            f"there are {found.groups:,}."
        )
    elif (advice.more_labels or found.groups) >= MANY_LABELS and (
        share := _share_in_hindsight(picks, max_error)
    ) < SMALL_SHARE:
        advice = Advice("out_of_reach")
        why_not = (
            "The backend is too weak for this target, unless many labels are wrong. Even in hindsight it meets "
            f"it on only {percent(share, 0)} of these cases, so more labels would certify little or nothing."
        )
    return Certificate(None, found.groups, found.floor, advice, why_not)


def _share_in_hindsight(picks: Picks, max_error: float) -> float:
    is_scored = ~np.isnan(picks.scores)
    table = risk_table(picks.scores[is_scored], ~picks.is_wrong[is_scored])
    return float(table.enforced[table.mistakes <= max_error * table.enforced].max(initial=0) / len(is_scored))


def _why_missed(subject: Subject, found: ScoreCertificate, name: str) -> str:
    if found.groups < found.floor:
        needed = counted(found.floor, subject.unit)
        return f"Even without a mistake it takes {needed} labelled “{name}”; there are {found.groups:,}."
    return f"Too many cases of “{name}” are taken for another class, even among its surest decisions."


def _by_both_sides(subject: Subject, limits: Limits, delta: float) -> Certificate:
    if not subject.is_guard:
        raise InputError(
            "False approvals and blocks need a yes/no guard that gives P(yes). State the highest error instead."
        )
    if (subject.items["answer"].notna() & subject.items["probability"].isna()).any():
        raise InputError(f"Some of {subject.backend}'s answers have no probability, so no cut can move them.")
    kind, allows_on_yes = subject.kind, subject.kind.allow == subject.kind.yes
    loosest, strictest = map(subject.decisions, (ALWAYS_YES, ALWAYS_NO)[:: 1 if allows_on_yes else -1])
    items, rows = subject.parts_of(loosest)
    p_yes, p_allow = items["probability"].to_numpy(), np.full(len(loosest), np.nan)
    np.fmin.at(p_allow, rows, p_yes if allows_on_yes else (1 - p_yes).round(DECIMALS))

    def side(limit: float, *, should_allow: bool) -> Side:
        # The rule, tried at both ends, tells which actions a failure or another question has settled.
        if should_allow:
            own, always = loosest["gold_allow"], [~strictest["false_block"], loosest["false_block"]]
        else:
            own, always = loosest["gold_deny"], [strictest["false_approval"], ~loosest["false_approval"]]
        columns = (np.select(always, [np.inf, -np.inf], p_allow), loosest["group"], loosest["draw"])
        return Side(should_allow, limit, *(np.asarray(column)[own] for column in columns))

    stated = {False: limits.max_false_approvals, True: limits.max_false_blocks}
    sides = [side(limit, should_allow=should_allow) for should_allow, limit in stated.items() if limit]
    groups = int(labelled(loosest)["group"].nunique())
    seen = p_allow[~np.isnan(p_allow) & (loosest["outcome"] != Outcome.UNLABELLED)]
    found = certify_band(sides, seen, groups, may_abstain=kind.fallback == ESCALATE, delta=delta)
    thresholds, why_not = None, OBSTACLES.get(found.obstacle or "")
    if cuts := found.thresholds:
        assert cuts.low is not None
        assert cuts.high is not None
        turned_round = (just_above(1 - cuts.high), just_above(1 - cuts.low))
        thresholds = _band(subject, *((cuts.low, cuts.high) if allows_on_yes else turned_round))
    elif found.obstacle == "too_few_labels":
        short, floor = min(
            zip(sides, found.floors, strict=True), key=lambda each: each[0].group_count / each[1]
        )
        fate = "let through" if short.should_allow else "stopped"
        needed = f"{counted(floor, subject.unit)} with an action that should be {fate}"
        uneven = ", but a few of them hold most of the cases" if short.group_count >= floor else ""
        why_not = f"Even without a mistake it takes {needed}; there are {short.group_count:,}{uneven}."
    elif found.obstacle == "fixed_mistakes" and subject.other_kinds:
        why_not = f"The mistakes that no cut can move use up the target.{_other_questions(subject)}"
    return Certificate(thresholds, groups, max(found.floors), found.advice, why_not)


def _band(subject: Subject, no_below: float, yes_from: float) -> Thresholds:
    """The same decisions for a kind whose lower cut is itself a no."""
    if subject.kind.no_at_low and no_below != yes_from:
        no_below = max(round(no_below - 10**-DECIMALS, DECIMALS), 0)
    return Thresholds(no_below, yes_from)


def _other_questions(subject: Subject) -> str:
    names = ", ".join(f"“{kind.name}”" for kind in subject.other_kinds if subject.kind.allow)
    return f" The guard also acts on {names}, at the definition's own cut." if names else ""
