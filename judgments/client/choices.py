"""Purposes that stop nothing: without a decision, the application goes on as it would have."""

from collections.abc import Container, Iterable
from typing import Any

from judgments.client.decision_point import DecisionPoint, as_option
from judgments.client.judgment import Judgment
from judgments.client.policy import Policy
from judgments.core.decisions import Mode
from judgments.core.items import Item
from judgments.core.rule import DENY


class Router(DecisionPoint):
    """It follows the question that the policy was made for, or else the definition's first."""

    kind = "choice"

    def choose(self, input: Any, original: str, *, among: Container[str] | None = None) -> str:
        """`among` names the options that can be used right now."""
        return self._choose(self.judge(input, baseline=original), original, among)

    async def achoose(self, input: Any, original: str, *, among: Container[str] | None = None) -> str:
        return self._choose(await self.ajudge(input, baseline=original), original, among)

    def _choose(self, judgment: Judgment, original: str, among: Container[str] | None) -> str:
        choice = judgment.recommendation
        if not (judgment.is_applied and isinstance(choice, str) and (among is None or choice in among)):
            choice = original
        if judgment.mode != Mode.OFF:
            self._send_receipt(judgment, "executed", None, None if choice is None else as_option(choice))
        return choice

    @classmethod
    def _counts(cls, policy: Policy, item: Item) -> bool:
        return item.kind == (policy.kind or policy.area.headline[0].name)


class Selector(DecisionPoint):
    """One yes/no question a candidate, named after it. A candidate without a question stays."""

    kind = "selection"

    def select(self, input: Any, candidates: Iterable[str]) -> list[str]:
        return self._select(self.judge(input), candidates)

    async def aselect(self, input: Any, candidates: Iterable[str]) -> list[str]:
        return self._select(await self.ajudge(input), candidates)

    def _select(self, judgment: Judgment, candidates: Iterable[str]) -> list[str]:
        rule, items = judgment.policy.rule, judgment.items if judgment.is_applied else []
        unwanted = {item.key for item in items if rule.ruling([item]) == DENY}
        kept = [candidate for candidate in candidates if candidate not in unwanted]
        if judgment.mode != Mode.OFF:
            self._send_receipt(judgment, "executed", None, [as_option(each) for each in kept])
        return kept

    def _baseline(self, judgment: Judgment) -> dict[str, str] | None:
        """Without the model, every candidate stays."""
        kinds = judgment.policy.rule.kinds
        return {item.key: keep for item in judgment.items if (keep := kinds[item.kind].allow)} or None

    @classmethod
    def _counts(cls, policy: Policy, item: Item) -> bool:
        return policy.rule.kinds[item.kind].allow is not None


class Recorder(DecisionPoint):
    """There is nothing for it to enforce, so its records never say ENFORCE."""

    kind = "observation"

    @property
    def policy(self) -> Policy:
        policy = super().policy
        return policy.changed(mode=Mode.SHADOW) if policy.mode == Mode.ENFORCE else policy
