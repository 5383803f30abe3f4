"""A decision, read through the policy that was in force when it was asked for."""

from dataclasses import dataclass, field
from time import perf_counter
from typing import Any

from judgments.client.policy import Policy
from judgments.client.tasks import Task, new_id
from judgments.core.decisions import Decision, Mode, Status
from judgments.core.items import Item


@dataclass
class Judgment:
    policy: Policy
    task: Task
    id: str = field(default_factory=new_id)
    started: float = field(default_factory=perf_counter)
    # A copy in plain JSON, which the caller's later changes do not reach.
    input: Any = None
    # What the application does without the model.
    baseline: str | None = None
    status: Status = Status.SKIPPED
    reason: str = "DISABLED"
    # What went wrong, in words.
    detail: str = ""
    recommendation: str | dict[str, Any] | None = None
    # All the time that the caller waited.
    elapsed_ms: float = 0
    decision: Decision = field(default_factory=Decision)
    items: list[Item] = field(default_factory=list)
    # True if the policy's evidence does not cover these answers, so that none of them is acted on.
    is_held_back: bool = False

    @property
    def mode(self) -> Mode:
        return self.policy.mode

    @property
    def is_applied(self) -> bool:
        """Whether there is a decision and the application is to follow it."""
        return self.mode == Mode.ENFORCE and self.status == Status.DECIDED

    @property
    def labels(self) -> dict[str, str | None]:
        """By question or call; None where the backend did not decide."""
        return {item.key: self.policy.rule.label(item) for item in self.items}

    @property
    def probability(self) -> float | None:
        return probability_of(self.items)

    @property
    def is_from_another_model(self) -> bool:
        return not self.policy.covers(self.decision)


def probability_of(items: list[Item]) -> float | None:
    """P(yes), or else the probability of the pick. Several answers have no joint probability."""
    if len(items) != 1:
        return None
    return items[0].score if items[0].probability is None else items[0].probability
