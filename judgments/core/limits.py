"""The mistakes that a team can accept. A certificate and a gate promise to stay within them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from judgments.core.errors import InputError, Problem

SMALLEST_LIMIT = 1e-9

# By each limit's name in a page's address and form.
_WORDS = {"error": "error on enforced cases", "approvals": "false approvals", "blocks": "false blocks"}


@dataclass(frozen=True)
class ClassLimit:
    """What is asked of one class of a choice, beyond the limit on all of them."""

    name: str
    never_automate: bool = False
    # Of its picks that are automated, those that are wrong.
    max_error: float | None = None
    # Of the cases that belong to it, those that are automated as another class.
    max_missed: float | None = None

    def __post_init__(self) -> None:
        check_shares(max_class_error=self.max_error, max_class_missed=self.max_missed)

    @property
    def promises(self) -> list[str]:
        shares = {"error when it picks": self.max_error, "missed of": self.max_missed}
        return [
            f"at most {share * 100:.10g}% {words} “{self.name}”" for words, share in shares.items() if share
        ]


@dataclass(frozen=True)
class Limits:
    """Each is a share, or None where no limit is set."""

    # Of the decisions that are enforced, those that are wrong.
    max_error: float | None = None
    # Of the actions that should be stopped, those that go ahead, by an answer or by the fallback.
    max_false_approvals: float | None = None
    # Of the actions that should go ahead, those that are stopped, by an answer or by the fallback.
    max_false_blocks: float | None = None
    # In the order of their names.
    classes: tuple[ClassLimit, ...] = ()

    def __post_init__(self) -> None:
        check_shares(**{name: share for name, share in vars(self).items() if name != "classes"})
        for each in self.classes:
            if each.max_error and self.max_error and each.max_error > self.max_error:
                raise InputError(f"The limit on “{each.name}” may not be looser than the one on all classes.")
        if not self.percentages:
            raise InputError("State either the highest error, or the highest false approvals and false blocks.")

    @classmethod
    def from_percentages(cls, percentages: Mapping[str, float | None]) -> Self | None:
        given = [percentages.get(name) for name in _WORDS]
        if all(value is None for value in given):
            return None
        if not all(value is None or 0 < value < 100 for value in given):
            raise InputError("A target is a percentage above 0 and below 100.")
        error, approvals, blocks = (value and round(value / 100, 12) for value in given)
        return cls(error, approvals, blocks)

    def with_class(self, name: str, **changes: Any) -> Self:
        """A class of which nothing is asked any more is no longer named."""
        classes = {each.name: each for each in self.classes}
        classes[name] = replace(classes.get(name, ClassLimit(name)), **changes)
        named = (each for _, each in sorted(classes.items()) if each != ClassLimit(each.name))
        return replace(self, classes=tuple(named))

    def with_classes(
        self, never_automate: Iterable[str], max_class_error: Iterable[str], max_class_missed: Iterable[str]
    ) -> Self:
        """As the command and the API take them: a limit is written CLASS=SHARE."""
        limits = self
        for name in never_automate:
            limits = limits.with_class(name, never_automate=True)
        for field, texts in (("error", max_class_error), ("missed", max_class_missed)):
            for text in texts:
                name, _, share = text.rpartition("=")
                try:
                    limits = limits.with_class(name, **{f"max_{field}": float(share)})
                except ValueError:
                    cause = f"“{text}” is not a class and a share."
                    raise InputError(Problem(cause, "Write fraud=0.01.", field=f"max_class_{field}")) from None
        return limits

    @property
    def percentages(self) -> dict[str, str]:
        shares = (self.max_error, self.max_false_approvals, self.max_false_blocks)
        return {name: f"{share * 100:.10g}" for name, share in zip(_WORDS, shares, strict=True) if share}

    def __str__(self) -> str:
        overall = [f"at most {value}% {_WORDS[name]}" for name, value in self.percentages.items()]
        return " and ".join(overall + [promise for each in self.classes for promise in each.promises])


def check_shares(**shares: float | None) -> None:
    """Refuse a limit or a delta that is not strictly between 0 and 1."""
    for name, share in shares.items():
        if share is not None and not SMALLEST_LIMIT <= share < 1:
            cause = f"{share:g} is not between {SMALLEST_LIMIT:.9f} and 1."
            raise InputError(Problem(cause, "Give a share, such as 0.05 for 5%.", field=name))
