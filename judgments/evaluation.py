"""Verdicts for pytest: evaluate once, in a fixture, and assert on the result as often as you like.

It needs no server, no database and no Django.
"""

import asyncio
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from judgments.core.areas.requirements.opinion import Status
from judgments.core.backends.connect import connect
from judgments.core.backends.keys import key_in_environment
from judgments.core.backends.specs import parse_spec
from judgments.core.requirements.document import definition_from_markdown
from judgments.core.requirements.evidence import read_named
from judgments.core.requirements.export import Export
from judgments.core.requirements.hearing import Hearing
from judgments.core.requirements.reliance import Reliance, ReliancePolicy, apply_policy, default_policy
from judgments.core.requirements.replay import replay_of
from judgments.core.requirements.verdict import Jury, Verdict

PathLike = str | os.PathLike[str]


@dataclass(frozen=True)
class Evaluation:
    """The complete result, or what kept it from being reached. Nothing here calls a backend or a policy."""

    result: Export | Exception

    @classmethod
    def load(cls, path: PathLike) -> "Evaluation":
        """From `save`, `evalsite judge --output` or a verdict's page."""
        return cls(Export.decode(Path(path).read_bytes(), str(path)))

    def save(self, path: PathLike) -> None:
        Path(path).write_bytes(self._export.encode())

    @property
    def verdict(self) -> Verdict:
        return self._export.verdict

    @property
    def reliance(self) -> Reliance | None:
        return self._export.reliance[-1] if self._export.reliance else None

    def assert_approved(self) -> None:
        __tracebackhide__ = True
        self._require(self._export.approved, "Approval needs PASS and RELY.")

    def assert_conclusion(self, conclusion: str) -> None:
        __tracebackhide__ = True
        self._require(self.verdict.conclusion == conclusion, f"Expected the conclusion {conclusion}.")

    def assert_status(self, requirement: str, status: str = Status.PASS) -> None:
        __tracebackhide__ = True
        self._require(self.verdict.statuses.get(requirement) == status, f"Expected {requirement}: {status}.")

    def _require(self, holds: bool, expectation: str) -> None:
        __tracebackhide__ = True
        if not holds:
            raise AssertionError(f"{expectation}\n{self._export}")

    @property
    def _export(self) -> Export:
        if isinstance(self.result, Exception):
            raise AssertionError(f"No verdict was reached: {self.result}") from self.result
        return self.result


def evaluate(
    requirements: PathLike,
    evidence: Any = None,
    *,
    backend: str | Sequence[str] = (),
    rule: str | None = None,
    weights: Sequence[float] = (),
    replay: PathLike | None = None,
    policy: ReliancePolicy = default_policy,
    budget_ms: float | None = None,
    **roster: Any,
) -> Evaluation:
    """Judge the evidence against a Markdown file. `roster` takes `only`, `mode`, `pass_at` and `fail_at`."""
    path = Path(requirements)
    try:
        with path.open("rb") as stream:
            definition = definition_from_markdown(read_named(stream, path.name), path.stem, **roster)
        if replay:
            jury, backends = replay_of(Evaluation.load(replay).verdict)
        else:
            specs = [parse_spec(text) for text in ([backend] if isinstance(backend, str) else backend)]
            jury = Jury.of(specs, rule, weights)
            backends = [connect(spec, key_in_environment(spec)) for spec in specs]
        verdict = asyncio.run(Hearing(definition, evidence, jury, budget_ms).hold(backends))
    except Exception as error:
        return Evaluation(error)
    reliance = [apply_policy(verdict, policy)]
    return Evaluation(
        Export(title=path.stem, definition=definition, evidence=evidence, verdict=verdict, reliance=reliance)
    )
