"""From a target error to a certified threshold, or to an honest "not certified"."""

from dataclasses import dataclass

from benchmarks.calibration.subject import Subject
from benchmarks.results.frames import Frames, remembered
from benchmarks.results.outcomes import scored
from judgments.core.errors import InputError
from judgments.core.limits import Limits
from judgments.core.statistics.bands import certify_band
from judgments.core.statistics.certification import certify_threshold
from judgments.core.statistics.targets import Advice
from judgments.core.thresholds import DECIMALS, Thresholds, just_above

OBSTACLES = {
    "fallback_mistakes": "The failed calls alone, once the fallback is applied to them, use up the target.",
    "confident_mistakes": "Too many cases that should be stopped were given full confidence.",
    "no_single_cut": "No single cut keeps both promises. A band would need the fallback “escalate”.",
}


@dataclass(frozen=True)
class Certification:
    # None unless certified.
    thresholds: Thresholds | None
    delta: float
    groups: int
    # The fewest groups that could ever certify, were none of them a mistake.
    floor: int
    advice: Advice | None
    why_not: str | None

    @property
    def more_labels(self) -> int | None:
        """An estimate or, with too few labels for one, the least that could do."""
        if self.advice and self.advice.outlook == "too_few_to_tell" and self.groups < self.floor:
            return self.floor - self.groups
        return self.advice.more_labels if self.advice else None

    @property
    def outlook(self) -> str:
        if self.advice and self.advice.more_labels is None and self.more_labels:
            return f"at least {self.more_labels:,} more labels, from new groups"
        least = self.floor - self.groups
        if self.more_labels and 0 < least < self.more_labels:
            return f"{self.advice} (as few as {least:,} if none is a mistake)"
        return str(self.advice)


def certify(subject: Subject, targets: Limits) -> Certification:
    return _certify(subject.frames, subject, targets)


@remembered(keep=16)
def _certify(frames: Frames, subject: Subject, targets: Limits) -> Certification:
    if targets.max_error is not None:
        if targets.max_false_approvals or targets.max_false_blocks:
            raise InputError("State either the highest error, or the highest false approvals and false blocks.")
        return _by_enforced_error(subject, targets.max_error)
    if not subject.is_guard:
        raise InputError(
            "False approvals and blocks need a yes/no guard that gives P(yes). State the highest error instead."
        )
    return _by_both_sides(subject, targets)


def _by_enforced_error(subject: Subject, max_error: float) -> Certification:
    items = subject.items()
    if (items["decided"].notna() & items["score"].isna()).any():
        raise InputError(
            f"Some of {subject.backend}'s answers have no score, so no threshold can hold them back."
        )
    found = certify_threshold(*scored(items), max_error=max_error)
    thresholds = why_not = None
    if (least := found.threshold) is not None:
        # A yes/no answer scores max(p, 1 - p), so the least score makes a band around one half.
        high = max(least, 0.5)
        band = _band(subject, min(just_above(1 - high), high), high)
        thresholds = subject.fitted(Thresholds(*band, least))
    elif found.advice and found.advice.outlook == "out_of_reach":
        why_not = "Even its surest answers are wrong too often."
    elif found.groups < found.floor:
        why_not = (
            f"Even without a mistake it takes {found.floor:,} enforced groups; there are {found.groups:,}."
        )
    return Certification(thresholds, found.delta, found.groups, found.floor, found.advice, why_not)


def _by_both_sides(subject: Subject, targets: Limits) -> Certification:
    items, kind = subject.items(), subject.kind
    if (items["decided"].notna() & items["probability"].isna()).any():
        raise InputError(f"Some of {subject.backend}'s answers have no probability, so no cut can move them.")
    p_yes, allows_on_yes = items["probability"].to_numpy(), kind.allow == kind.yes
    found = certify_band(
        p_yes if allows_on_yes else (1 - p_yes).round(DECIMALS),
        items["gold_allow"].to_numpy(),
        items["group"].to_numpy(),
        max_false_approvals=targets.max_false_approvals,
        max_false_blocks=targets.max_false_blocks,
        fallback=kind.fallback,
    )
    both = {"stopped": found.false_approvals, "let through": found.false_blocks}
    sides = {fate: side for fate, side in both.items() if side}
    thresholds, why_not = None, OBSTACLES.get(found.obstacle or "")
    if found.band:
        low, high = found.band
        cuts = (low, high) if allows_on_yes else (just_above(1 - high), just_above(1 - low))
        thresholds = Thresholds(*_band(subject, *cuts))
    elif found.obstacle == "too_few_labels":
        fate, side = min(sides.items(), key=lambda each: each[1].groups / each[1].floor)
        needed = f"{side.floor:,} groups with a case that should be {fate}"
        why_not = f"Even without a mistake it takes {needed}; there are {side.groups:,}."
    floor = max(side.floor for side in sides.values())
    return Certification(thresholds, found.delta, found.groups, floor, found.advice, why_not)


def _band(subject: Subject, no_below: float, yes_from: float) -> tuple[float, float]:
    """The same decisions in the kind's own convention, where the lower cut may itself be a no."""
    if subject.kind.no_at_low and no_below != yes_from:
        return max(round(no_below - 10**-DECIMALS, DECIMALS), 0), yes_from
    return no_below, yes_from
