"""Answers + thresholds + fallback → what the application does, and whether that is a mistake.

The client acts by this rule, and a certificate and a gate judge by it.
"""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Final, Literal

from judgments.core.items import Item, ItemStatus, Kind
from judgments.core.thresholds import DECIMALS, Fallback, Thresholds

ALLOW: Final = "allow"
DENY: Final = "deny"
ESCALATE: Final = "escalate"

# A guard's word on an action, before any fallback. None where it has not decided.
Ruling = Literal["allow", "deny"] | None


@dataclass(frozen=True)
class Rule:
    # By name.
    kinds: Mapping[str, Kind]
    thresholds: Thresholds
    # The names of the kinds that the thresholds apply to. The others keep their own.
    tuned: Collection[str]
    fallback: Fallback
    # True where an answer without a score is a model's, and not one that an area's own code settled.
    needs_score: bool = False

    def label(self, item: Item) -> str | None:
        """What the answer comes to under the thresholds, or None where it is not sure enough."""
        kind = self.kinds[item.kind]
        cuts = self.thresholds if item.kind in self.tuned else Thresholds()
        if item.probability is not None:
            if cuts.high is not None:
                return kind.label(item.probability, cuts)
        elif item.score is not None and cuts.minimum is not None:
            return item.answer if cuts.is_sure(item.score) else None
        elif item.score is not None and cuts.high is not None and kind.is_yes_no:
            probability = item.score if item.answer == kind.yes else round(1 - item.score, DECIMALS)
            return item.answer if kind.label(probability, cuts) == item.answer else None
        return item.answer if item.status == ItemStatus.ANSWERED and not self.lacks_score(item) else None

    def lacks_score(self, item: Item) -> bool:
        """Whether an answer is held back because nothing says that it reaches the threshold."""
        is_bare = item.answer is not None and item.score is None and item.probability is None
        return is_bare and self.asks_for_score(self.kinds[item.kind])

    def asks_for_score(self, kind: Kind) -> bool:
        has_cut = self.thresholds.minimum or (self.thresholds.high and kind.is_yes_no)
        return self.needs_score and kind.name in self.tuned and bool(has_cut)

    def automated(self, item: Item) -> str | None:
        """The label that the application acts on by itself. A pick that means "ask a person" is none."""
        kind, label = self.kinds[item.kind], self.label(item)
        least = self.least_score(kind, label)
        is_held_back = least is not None and (item.score is None or item.score < least)
        return None if is_held_back or label in kind.hand_off else label

    def least_score(self, kind: Kind, label: str | None) -> float | None:
        """What the policy asks of this class in particular. A guard's two classes have the band for that."""
        return self.thresholds.least_score_of(label) if kind.name in self.tuned and not kind.allow else None

    def ruling(self, items: Iterable[Item], *, has_failed: bool = False) -> Ruling:
        """On one action, from all of its questions. After a failure a denial stands, but no approval."""
        ruling = joint_ruling(self.kinds[item.kind].ruling(self.label(item)) for item in items)
        return None if has_failed and ruling == ALLOW else ruling

    def action(self, items: Iterable[Item], *, has_failed: bool = False) -> Fallback:
        """What a guard does with one action."""
        return self.ruling(items, has_failed=has_failed) or self.fallback

    def right_action(self, items: Iterable[Item]) -> Ruling:
        """What the gold labels call for. None where a missing label leaves it open."""
        return joint_ruling(self.kinds[item.kind].ruling(item.gold) for item in items)


def joint_ruling(parts: Iterable[Ruling]) -> Ruling:
    """One part against is a denial; an approval takes all of them."""
    rulings = set(parts)
    if DENY in rulings:
        return DENY
    return ALLOW if rulings == {ALLOW} else None


def is_mistake(acted_on: str | None, right: str, fallback: Fallback = ESCALATE) -> bool:
    """Without a label to act on, the fallback acts. What goes to a person is never the model's mistake."""
    if acted_on is None:
        return fallback not in (ESCALATE, right)
    return acted_on != right
