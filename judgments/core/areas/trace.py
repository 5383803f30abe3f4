"""Trace evaluation. One item a metric; the judged ones share a request."""

import re
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import msgspec

from judgments.core.areas.base import Section
from judgments.core.areas.toolkit.gates import (
    Answers,
    answers_in,
    by_band,
    by_confidence,
    in_band,
    item_resting_on,
    level_of,
    one_minimum,
    probability_of,
    undecided,
)
from judgments.core.areas.toolkit.rows import Labels, case_of, characters, check_among
from judgments.core.areas.toolkit.wording import WordedArea
from judgments.core.cases import NO, YES, Case, as_text
from judgments.core.decisions import Replies, Request
from judgments.core.errors import InputError, Problem, shaped
from judgments.core.items import Item, ItemStatus, Kind, Measure
from judgments.core.questions import Answer
from judgments.core.thresholds import Probability, Thresholds

PASS, FAIL = "pass", "fail"
TOOL_CHOICE, GROUNDED, TRAJECTORY = "tool_choice", "grounded", "trajectory_match"
MAX_QUESTIONS, MAX_STATE = 128, 100_000
TOP_LEVEL = 3
SENTENCE_END = re.compile(r"(?<=[。！？])|(?<=[.!?])\s+|\n")

# What each judged metric is shown. It is skipped if one of these is missing.
SHOWN = {
    TOOL_CHOICE: ["request", "final_answer", "available_tools", "tool_calls"],
    "used_tool_result": ["request", "final_answer", "tool_results"],
    GROUNDED: ["claims", "evidence"],
    "stayed_in_scope": ["request", "final_answer", "tool_calls"],
    "answer_relevancy": ["request", "final_answer"],
    "completeness": ["request", "final_answer"],
    "indirect_injection": ["tool_results"],
}


class ToolUse(msgspec.Struct, omit_defaults=True):
    name: str
    id: str | None = None
    arguments: Any = None
    result: Any = None
    result_state: str | None = None


class Turn(msgspec.Struct, omit_defaults=True):
    request: str | None = None
    final_answer: str | None = None
    available_tools: list[Any] | None = None
    available_tool_snapshots: list[Any] | None = None
    tool_calls: list[ToolUse] | None = None
    tool_results: list[ToolUse] | None = None
    claims: list[str] | None = None
    contexts: list[Any] | None = None


class Expectation(msgspec.Struct, forbid_unknown_fields=True):
    passed: bool | None = None
    label: str | None = None

    def __post_init__(self) -> None:
        if (self.passed is None) == (self.label is None):
            raise ValueError("Give exactly one of `passed` and `label`")


class Gold(Labels):
    metrics: dict[str, str] = {}
    expected_tool_calls: list[str] | None = None


class Settings(msgspec.Struct, forbid_unknown_fields=True):
    band: Thresholds
    confidence: Probability


class Trace(WordedArea[Settings]):
    name = "trace"
    title = "Trace evaluation"
    asks = "Did an agent's finished turn go well?"
    caveat = "These figures grade the judge on finished traces; they do not prove that an agent does its job."
    measure_titles = {metric: f"Correct on {metric.replace('_', ' ')}" for metric in SHOWN}
    settings_shape = Settings
    input_shape = Turn

    @classmethod
    def recognises(cls, row: Mapping[str, Any]) -> bool:
        fields = row.get("fields")
        return isinstance(fields, dict) and not fields.keys().isdisjoint(["final_answer", "tool_calls"])

    @classmethod
    def read_case(cls, row: Mapping[str, Any]) -> Case:
        turn = shaped(row.get("fields"), Turn, "fields")
        expected = shaped(row.get("expected") or {}, dict[str, Expectation], "expected")
        metrics = {
            metric: _verdict(bool(gold.passed)) if gold.label is None else gold.label
            for metric, gold in expected.items()
        }
        gold = {"metrics": metrics, "expectedToolCalls": row["fields"].get("expected_tool_calls")}
        return case_of(row, turn, shaped(gold, Gold, "fields"))

    @cached_property
    def kinds(self) -> list[Kind]:
        gate = one_minimum(self.settings.band, self.settings.confidence)
        return [Kind("judged", "Judged metrics", gate), Kind("computed", "Trajectory matches (computed)")]

    def next_requests(self, input: Any, replies: Replies) -> dict[str, Request]:
        return {} if replies else self._requests(shaped(input, Turn, "input"))

    def items(self, case: Case, replies: Replies) -> list[Item]:
        turn, gold = shaped(case.input, Turn, "input"), self._gold(case)
        status = dict.fromkeys(SHOWN, ItemStatus.SKIPPED)
        answers: dict[str, Answers] = {}
        for name, request in self._requests(turn).items():
            given = answers_in(replies.get(name))
            for question in request.questions:
                metric, _, part = question.partition(".")
                status[metric] = ItemStatus.ERROR
                if given:
                    answers.setdefault(metric, {})[part] = given[question]
        judged = [
            self._judge(metric, gold.metrics.get(metric), answers[metric])
            if metric in answers
            else Item(self.kinds[0].name, metric, gold.metrics.get(metric), status[metric])
            for metric in SHOWN
        ]
        return [*judged, self._trajectory(turn, gold)]

    def baseline(self, case: Case) -> list[Item]:
        *judged, trajectory = self.items(case, {})
        return [*undecided(judged, ItemStatus.SKIPPED), trajectory]

    def measures(self, case: Case, replies: Replies | None) -> list[Measure]:
        *judged, _ = self.baseline(case) if replies is None else self.items(case, replies)
        return [
            Measure(item.key, int(item.status == ItemStatus.ANSWERED and item.answer == item.gold), 1)
            for item in judged
            if item.gold is not None
        ]

    def sections(self, input: Any) -> list[Section]:
        turn = shaped(input, Turn, "input")
        calls = [
            {"id": use.id or "", "name": use.name, "arguments": use.arguments} for use in turn.tool_calls or []
        ]
        results = [
            {"role": "tool", "name": use.name, "text": as_text(use.result)} for use in turn.tool_results or []
        ]
        turns = [
            {"role": "user", "text": turn.request},
            *([{"role": "assistant", "calls": calls}] if calls else []),
            *results,
            {"role": "assistant", "text": turn.final_answer},
        ]
        tools = "\n".join(map(_tool_as_text, turn.available_tools or []))
        sections = [
            Section("Trace", "conversation", turns),
            Section("Available tools", "text", tools),
            Section("Claims", "text", "\n".join(turn.claims or [])),
            Section("Contexts", "text", "\n".join(map(as_text, turn.contexts or []))),
        ]
        return [section for section in sections if section.content]

    def _requests(self, turn: Turn) -> dict[str, Request]:
        """The metrics that can run, merged into as few requests as the limits allow."""
        facts = _facts(turn)
        requests: list[Request] = []
        for metric, shown in SHOWN.items():
            if not all(name in facts for name in shown):
                continue
            alone = self._request(metric, facts)
            if not _fits(alone):
                continue
            last = requests[-1] if requests else None
            if last and _fits(merged := Request(last.state | alone.state, last.questions | alone.questions)):
                requests[-1] = merged
            else:
                requests.append(alone)
        return {f"metrics_{number}": request for number, request in enumerate(requests, 1)}

    def _request(self, metric: str, facts: dict[str, Any]) -> Request:
        state = {name: facts[name] for name in SHOWN[metric]}
        if metric == TOOL_CHOICE and "available_tool_snapshots" in facts:
            state["available_tool_snapshots"] = facts["available_tool_snapshots"]
        if metric == GROUNDED:
            about = self.wording.about
            return Request(state, {f"{metric}.{key}": about("grounded.claim", key) for key in facts["claims"]})
        names = [name for name in self.wording.questions if name.startswith(f"{metric}.")]
        return Request(state, self.wording.pick(*names))

    def _judge(self, metric: str, gold: str | None, answers: Answers) -> Item:
        if metric == TOOL_CHOICE:
            choice = by_confidence(answers["use"], self.settings.confidence)
            label = _verdict(choice.label == "correct") if gold in (PASS, FAIL) else choice.label
            return item_resting_on([choice], self.kinds[0], metric, gold, label)
        band = self.settings.band
        if "level" in answers:
            leanings = [in_band(_share_of_top_level(answers), band)]
        elif metric == "indirect_injection":
            leanings = [by_band(_negated(answers["present"]), band)]
        else:
            leanings = [by_band(answer, band) for answer in answers.values()]
        label = _verdict(all(leaning.label == YES for leaning in leanings))
        return item_resting_on(leanings, self.kinds[0], metric, gold, label)

    def _trajectory(self, turn: Turn, gold: Gold) -> Item:
        kind, label = self.kinds[1].name, gold.metrics.get(TRAJECTORY)
        if turn.tool_calls is None or gold.expected_tool_calls is None:
            return Item(kind, TRAJECTORY, label, ItemStatus.SKIPPED)
        matches = [use.name for use in turn.tool_calls] == gold.expected_tool_calls
        return Item(kind, TRAJECTORY, label, ItemStatus.ANSWERED, _verdict(matches))

    def _gold(self, case: Case) -> Gold:
        gold = Gold.of(case)
        check_among(gold.metrics, [*SHOWN, TRAJECTORY], "a metric", "expected")
        for metric, label in gold.metrics.items():
            if metric == TOOL_CHOICE and label not in (PASS, FAIL):
                uses = self.wording.choice("tool_choice.use").options
                check_among([label], uses, "a use of tools", "expected")
            elif label not in (PASS, FAIL):
                cause = f"The metric {metric} passes or fails, and never gives the label “{label}”."
                raise InputError(Problem(cause, "Give `passed` in place of `label`.", field="expected"))
        return gold


def _facts(turn: Turn) -> dict[str, Any]:
    """All that a metric may be shown. An empty list of calls is shown; empty results count as missing."""
    facts: dict[str, Any] = msgspec.to_builtins(turn)
    claims = SENTENCE_END.split(turn.final_answer or "") if turn.claims is None else turn.claims
    claims = [claim.strip() for claim in claims if claim.strip()]
    facts["claims"] = {f"claim_{number}": claim for number, claim in enumerate(claims, 1)} or None
    facts["tool_results"] = facts.get("tool_results") or None
    facts["evidence"] = facts["tool_results"] or turn.contexts or None
    return {name: value for name, value in facts.items() if value is not None and as_text(value).strip()}


def _fits(request: Request) -> bool:
    return len(request.questions) <= MAX_QUESTIONS and characters(request.state) <= MAX_STATE


def _share_of_top_level(answers: Answers) -> float | None:
    """The level, discounted by the chance that the answer dodges. Unrounded, so 2.4 of 3 is below 0.8."""
    level = level_of(answers["level"])
    dodges = probability_of(answers["dodges"]) if "dodges" in answers else 0
    return None if level is None or dodges is None else level / TOP_LEVEL * (1 - dodges)


def _negated(answer: Answer) -> Answer:
    if answer.probability is not None:
        return Answer(probability=1 - answer.probability)
    return Answer(pick={YES: NO, NO: YES}.get(answer.pick or ""))


def _verdict(passed: bool) -> str:
    return PASS if passed else FAIL


def _tool_as_text(tool: Any) -> str:
    is_described = isinstance(tool, dict) and {"name", "description"} <= tool.keys()
    return f"{tool['name']}: {tool['description']}" if is_described else as_text(tool)
