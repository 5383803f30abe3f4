"""One row of a results table, read and checked by itself."""

import os
import re
from collections.abc import Mapping
from typing import Any, Literal

import msgspec

from benchmarks.datasets.columns import ColumnMapping
from benchmarks.datasets.gold import ALTERNATIVES, Corrections, is_mark, label_list
from benchmarks.datasets.samples import SAMPLE_ROWS, Sample
from benchmarks.imports.cells import as_amount, as_count, as_nested, as_probability, label_in, name_in
from judgments.core.cases import Case, as_text
from judgments.core.decisions import Failure, Usage
from judgments.core.errors import InputError, Problem
from judgments.core.files.cells import nested_in
from judgments.core.files.columns import find_column, loose_name
from judgments.core.files.paths import value_at
from judgments.core.questions import fault_in_distribution

Outcome = Literal["answered", "abstained", "skipped", "error"]

_STATUSES: dict[Outcome, str] = {
    "answered": "answered decided ok success succeeded successful done complete completed 200",
    "abstained": "abstained abstain inconclusive refused refusal",
    "skipped": "skipped skip",
    "error": "error err failed failure timeout timed_out cancelled canceled invalid invalid_reply rate_limited",
}
_OUTCOMES = {status: outcome for outcome, statuses in _STATUSES.items() for status in statuses.split()}
_HTTP_FAILURE = re.compile(r"(?:http_?)?([45]\d\d)")
_FOOTER = re.compile(r"(?:grand |sub)?totals?:?|sum|mean|average|```", re.IGNORECASE)


class Result(msgspec.Struct, array_like=True, omit_defaults=True, gc=False):
    """What one backend made of one case. Labels are still spelt as in the file."""

    line: int
    outcome: Outcome = "answered"
    answer: str | None = None
    score: float | None = None
    probability: float | None = None
    probabilities: dict[str, float] | None = None
    failure: Failure | None = None
    latency_ms: float | None = None
    model: str | None = None
    usage: Usage | None = None
    # In place of `answer`, where the row lists no label or several.
    several: list[str] | None = None


class Row(msgspec.Struct, gc=False):
    case: Case
    backend: str | None
    repeat: str | None
    result: Result


class RowReader:
    def __init__(self, mapping: ColumnMapping, sample: Sample) -> None:
        self.has_half_usage = False
        first_label = sample.first_value(mapping["expected"][0], SAMPLE_ROWS)
        self._has_lists = isinstance(first_label, str) and isinstance(nested_in(first_label), list)
        self._is_table = sample.file.is_table
        self._corrected = Corrections(sample.file.options)
        self._lists_alternatives = bool(sample.preset and sample.preset.lists_alternatives)
        self._single = [(field, found[0]) for field, found in mapping.items() if len(found) == 1]
        self._joined = [(field, found) for field, found in mapping.items() if len(found) > 1]

    def read(self, line: int, cells: Mapping[str, Any]) -> Row:
        values = self._values(cells)
        gold, several = self._gold(values), None
        if isinstance(values.get("answer"), list) or (self._is_table and self._has_lists):
            several = _unpacked(values, "answer")
        case = Case(
            input=values.get("input"),
            id=label_in(values, "id") or "",
            expected=gold,
            scenario=name_in(values, "scenario"),
            split=name_in(values, "split"),
            group=name_in(values, "group"),
        )
        result = Result(line, model=name_in(values, "model"), usage=self._usage(values), several=several)
        latency = values.get("latency_ms")
        if isinstance(latency, str):
            latency = latency.removesuffix("ms")
        result.latency_ms = as_amount(latency, "latency_ms")
        if (status := label_in(values, "status")) is not None:
            result.outcome, result.failure = _outcome(status)
        if result.outcome == "answered":
            _read_answer(result, values, case.expected)
        is_bare = result.failure is not None and values.keys().isdisjoint(("status", "backend"))
        if (
            is_bare
            and self._is_table
            and _FOOTER.fullmatch(first := as_text(next(iter(cells.values()))).strip())
        ):
            raise InputError(Problem(f"“{first}” looks like a footer rather than a result.", "Remove the row."))
        return Row(case, name_in(values, "backend"), label_in(values, "repeat"), result)

    def _gold(self, values: dict[str, Any]) -> str | list[str] | None:
        value = values.get("expected")
        if isinstance(value, list) or (self._is_table and isinstance(value, str) and value[0] == "["):
            several = _unpacked(values, "expected")
            if several and self._lists_alternatives:
                raise InputError(ALTERNATIVES)
            if several is not None:
                return None if self._lists_alternatives else list(filter(None, map(self._corrected, several)))
        label: str | None = self._corrected(label_in(values, "expected"))
        return label

    def _values(self, cells: Mapping[str, Any]) -> dict[str, Any]:
        """By field, without the empty ones."""
        values = {}
        for field, column in self._single:
            value = value_at(cells, column) if "." in column else cells.get(column)
            if value is not None and not (self._is_table and isinstance(value, str) and not value.strip()):
                values[field] = value
        for field, columns in self._joined:
            names = _option_names(columns) if field == "probabilities" else columns
            parts = {name: value_at(cells, column) for name, column in zip(names, columns, strict=True)}
            if any(part not in (None, "") for part in parts.values()):
                values[field] = parts
        return values

    def _usage(self, values: dict[str, Any]) -> Usage | None:
        read, written = values.get("input_tokens"), values.get("output_tokens")
        if read is None and written is None and "usage" in values:
            usage = as_nested(values["usage"], "usage")
            if isinstance(usage, dict):
                read = _entry(usage, "input_tokens", "prompt_tokens")
                written = _entry(usage, "output_tokens", "completion_tokens")
        read, written = as_count(read, "input_tokens"), as_count(written, "output_tokens")
        if read is None or written is None:
            self.has_half_usage |= read is not written
            return None
        return Usage(read, written)


def _unpacked(values: dict[str, Any], field: str) -> list[str] | None:
    """The field's labels if it lists none or several. A list of one becomes that label."""
    if (labels := label_list(values.get(field), field)) is None:
        return None
    values[field] = labels[0] if len(labels) == 1 else None
    return None if len(labels) == 1 else labels


def _read_answer(result: Result, values: dict[str, Any], gold: Any) -> None:
    result.answer = label_in(values, "answer")
    result.probability = as_probability(values.get("probability"), "probability")
    if result.answer is not None:
        result.score = as_probability(values.get("score"), "score")
    if "probabilities" in values and (given := _distribution(values["probabilities"], gold)):
        result.probabilities = given
        if fault := fault_in_distribution(given):
            result.outcome, result.failure = "error", Failure("INVALID_REPLY", f"The answer {fault}.")
        elif result.answer is None:
            result.answer = max(given, key=given.__getitem__)
    is_empty = result.answer is None and result.probability is None and result.several is None
    if result.outcome == "answered" and is_empty:
        result.outcome, result.failure = "error", Failure("NO_ANSWER", "The row holds no answer.")


def _distribution(value: Any, gold: Any) -> dict[str, float] | None:
    """In the order in which a tie is settled: a list's own, and a map's by name."""
    value = as_nested(value, "probabilities")
    if not value:
        return None
    if isinstance(value, dict):
        pairs = sorted(((as_text(label).strip(), each) for label, each in value.items()), key=lambda p: p[0])
    else:
        pairs = [(str(position), each) for position, each in enumerate(value)]
    read = {label: as_probability(each, "probabilities") for label, each in pairs}
    if isinstance(value, list) and isinstance(gold, str) and gold not in read and not is_mark(gold):
        cause = f"The label “{gold[:60]}” is no position in a list of {len(value)} probabilities."
        remedy = "Count positions from 0, or give a map from label to probability."
        raise InputError(Problem(cause, remedy, field="expected"))
    if len(read) < len(pairs) or "" in read:
        cause = "A label is empty or given twice."
        raise InputError(Problem(cause, "Give each label once.", field="probabilities"))
    return {label: probability for label, probability in read.items() if probability is not None}


def _option_names(columns: list[str]) -> list[str]:
    """The columns p_spam and p_ham hold the probabilities of spam and ham."""
    shared = re.sub(r"[^_.: ]*$", "", os.path.commonprefix(columns))  # noqa: RUF071
    return [column.removeprefix(shared) for column in columns]


def _outcome(status: str) -> tuple[Outcome, Failure | None]:
    name = loose_name(status)
    if http := _HTTP_FAILURE.fullmatch(name):
        return "error", Failure(f"HTTP_{http[1]}")
    if name not in _OUTCOMES:
        remedy = "Write ok, error, timeout, abstained or skipped, or leave the column out (--map status=)."
        raise InputError(Problem(f"“{status[:60]}” is not a known status.", remedy, field="status"))
    return _OUTCOMES[name], Failure(name.upper()) if _OUTCOMES[name] == "error" else None


def _entry(usage: dict[str, Any], *names: str) -> Any:
    return next((usage[key] for name in names if (key := find_column(name, usage))), None)
