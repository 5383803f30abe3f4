"""What a purpose's traffic looked like on each day, with no label: coverage, picks and scores."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import datetime

import msgspec

from judgments.core.decisions import Status
from judgments.purposes.models import Cohort, Tally
from judgments.purposes.totals import NO_PICK, add_counts


class Profile(msgspec.Struct):
    """The part of a day's `Totals` that is about what was decided."""

    picks: dict[str, int] = {}
    scores: dict[int, int] = {}

    @classmethod
    def of(cls, parts: Iterable["Profile"]) -> "Profile":
        total = cls()
        for part in parts:
            add_counts(total.picks, part.picks)
            add_counts(total.scores, part.scores)
        return total

    def without(self, part: "Profile") -> "Profile":
        return Profile(Counter(self.picks) - Counter(part.picks), Counter(self.scores) - Counter(part.scores))

    @property
    def actions(self) -> int:
        return sum(self.picks.values())

    @property
    def automated(self) -> dict[str, int]:
        return {pick: count for pick, count in self.picks.items() if pick != NO_PICK}

    @property
    def coverage(self) -> float | None:
        return 1 - self.picks.get(NO_PICK, 0) / self.actions if self.actions else None


# By the day in ISO 8601, oldest first.
Days = dict[str, Profile]

decode_days = msgspec.json.Decoder(Days).decode
_decode = msgspec.json.Decoder(Profile).decode


def days_of(cohorts: list[Cohort], since: datetime) -> Days:
    asked = [cohort for cohort in cohorts if cohort.status != Status.SKIPPED]
    parts = defaultdict(list)
    for day, totals in Tally.days_since(since, asked).values_list("value", "totals"):
        parts[day].append(_decode(totals))
    return {day: Profile.of(parts[day]) for day in sorted(parts)}
