"""Counts that can be added up, so that no page has to read the records behind them."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any, Self

import msgspec

from judgments.core.decisions import Mode, Status
from judgments.core.figures import Rate
from judgments.purposes.models import Cohort, Tally

SCORE_BINS = 20
MAX_REASONS = 50
OTHER_REASONS = "(other reasons)"
# Among the picks: an action that went to a person or the fallback.
NO_PICK = ""
MAX_PICKS = 300
OTHER_PICKS = "(other picks)"
FAILED = (Status.ERROR, Status.CANCELLED)


class Totals(msgspec.Struct, omit_defaults=True):
    """One cohort's records, or a part of them. What is absent is 0."""

    # "records", "denied", "with_input", "with_usage", the tokens, the budget, and each kind of finding.
    counts: dict[str, int] = {}
    reasons: dict[str, int] = {}
    # By milliseconds, rounded up, so that no percentile is ever too low.
    latencies: dict[int, int] = {}
    scores: dict[int, int] = {}
    # Actions by the label that was acted on. Only a day has them.
    picks: dict[str, int] = {}

    @classmethod
    def of(cls, row: Cohort | Tally) -> Self:
        return msgspec.json.decode(row.totals, type=cls)

    def add(self, other: "Totals") -> None:
        add_counts(self.counts, other.counts)
        add_counts(self.latencies, other.latencies)
        add_counts(self.scores, other.scores)
        _add_within(self.reasons, other.reasons, MAX_REASONS, OTHER_REASONS)
        _add_within(self.picks, other.picks, MAX_PICKS, OTHER_PICKS)

    def negated(self) -> "Totals":
        return Totals(*({key: -count for key, count in each.items()} for each in msgspec.structs.astuple(self)))


def _rate(part: str, whole: str) -> property:
    """One of a `Figures`' counts as a share of another."""

    def share(figures: "Figures") -> Rate:
        from judgments.core.statistics.rates import rate

        return rate(figures.counts[part], figures.counts[whole])

    return property(share)


class Figures:
    """The totals of several cohorts, read in the light of each one's mode and status."""

    would_block = _rate("would_block", "in_shadow")
    blocked = _rate("blocked", "enforced")
    stopped_by_fallback = _rate("stopped_by_fallback", "enforced")
    agreement = _rate("agreed", "compared")
    abstained = _rate("inconclusive", "records")
    errors = _rate("errors", "records")

    def __init__(self, parts: Iterable[tuple[Cohort, Totals]] = ()) -> None:
        self.counts: Counter[str] = Counter()
        self.reasons: Counter[tuple[str, str]] = Counter()
        self.latencies: dict[int, int] = {}
        self.scores: dict[int, int] = {}
        for cohort, totals in parts:
            self.add(cohort, totals)

    @classmethod
    def of(cls, cohorts: Iterable[Cohort]) -> Self:
        return cls((cohort, Totals.of(cohort)) for cohort in cohorts)

    def add(self, cohort: Cohort, totals: Totals) -> None:
        records, denied = totals.counts.get("records", 0), totals.counts.get("denied", 0)
        self.counts.update(totals.counts)
        self.counts["errors" if cohort.status in FAILED else cohort.status.lower()] += records
        self.reasons.update({(cohort.status, reason): count for reason, count in totals.reasons.items()})
        add_counts(self.scores, totals.scores)
        if cohort.mode == Mode.SHADOW:
            self.counts.update(in_shadow=records, would_block=denied)
        elif cohort.mode == Mode.ENFORCE:
            self.counts.update(enforced=records, enforced_denials=denied)
        # A skipped decision calls nothing. Its 0 ms would flatter both the latency and the failure rate.
        if cohort.mode != Mode.OFF and cohort.status != Status.SKIPPED:
            self.counts["calls"] += records
            self.counts["failed_calls"] += records if cohort.status in FAILED else 0
            add_counts(self.latencies, totals.latencies)

    @property
    def p50(self) -> int | None:
        return self.percentile(50)

    @property
    def p95(self) -> int | None:
        return self.percentile(95)

    @property
    def failure_rate(self) -> float | None:
        return self.counts["failed_calls"] / self.counts["calls"] if self.counts["calls"] else None

    @property
    def differences(self) -> int:
        return self.counts["compared"] - self.counts["agreed"]

    @property
    def without_input(self) -> int:
        return self.counts["records"] - self.counts["with_input"]

    @property
    def unconfirmed_denials(self) -> int:
        """Enforced denials of which no receipt says whether the action ran."""
        return self.counts["enforced_denials"] - self.counts["blocked"] - self.counts["denied_yet_executed"]

    def percentile(self, level: int) -> int | None:
        """Nearest rank."""
        left = (level * self.counts["calls"] + 99) // 100
        for milliseconds in sorted(self.latencies):
            if (left := left - self.latencies[milliseconds]) <= 0:
                return milliseconds
        return None


def add_counts(counts: dict[Any, int], more: Mapping[Any, int]) -> None:
    for key, count in more.items():
        if (total := counts.get(key, 0) + count) > 0:
            counts[key] = total
        else:
            counts.pop(key, None)


def _add_within(counts: dict[str, int], more: Mapping[str, int], most: int, others: str) -> None:
    """Past `most` different names, new ones are counted together as `others`."""
    for name, count in more.items():
        has_room = name in counts or name == NO_PICK or (count > 0 and len(counts) < most)
        add_counts(counts, {name if has_room else others: count})


@lru_cache(maxsize=16_384)
def rounded_up(milliseconds: int, digits: int) -> int:
    step: int = 10 ** max(len(str(milliseconds)) - digits, 0)
    return math.ceil(milliseconds / step) * step


def score_bin(probability: float) -> int:
    """A bin includes its upper edge, as those of a policy's benchmark do."""
    return math.ceil(probability * SCORE_BINS - 1e-9) - 1 if probability > 1e-9 else 0
