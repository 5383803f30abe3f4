"""One row of a results table, read and checked by itself."""

import ast
import os
import re
from collections.abc import Mapping
from typing import Any, Literal

import msgspec

from benchmarks.datasets.mapping import ColumnMapping
from judgments.core.cases import Case, as_text
from judgments.core.decisions import Failure, Usage
from judgments.core.errors import InputError, Problem
from judgments.core.files.columns import as_number, find_column, loose_name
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
# How R, pandas and spreadsheets write a missing number.
_NO_NUMBER = {"na", "n/a", "#n/a", "nan", "null", "none"}
# pandas writes the label 2 as 2.0 once a column has a gap.
_WHOLE_NUMBER = re.compile(r"(-?\d+)[.,]0")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:[,.'\s]\d{3})+")
_FOOTER = re.compile(r"(?:grand |sub)?totals?:?|sum|mean|average|```", re.IGNORECASE)
_MOST_TOKENS = 10**12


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


class Row(msgspec.Struct, gc=False):
    case: Case
    backend: str | None
    repeat: str | None
    result: Result


class RowReader:
    def __init__(self, mapping: ColumnMapping, *, is_table: bool) -> None:
        self.has_half_usage = False
        self._is_table = is_table
        self._single = [(field, found[0]) for field, found in mapping.items() if len(found) == 1]
        self._joined = [(field, found) for field, found in mapping.items() if len(found) > 1]

    def read(self, line: int, cells: Mapping[str, Any]) -> Row:
        values = self._values(cells)
        case = Case(
            input=values.get("input"),
            id=_label(values, "id") or "",
            expected=_label(values, "expected"),
            scenario=_name(values, "scenario"),
            split=_name(values, "split"),
            group=_name(values, "group"),
        )
        result = Result(line, model=_name(values, "model"), usage=self._usage(values))
        latency = values.get("latency_ms")
        result.latency_ms = _amount(
            latency.removesuffix("ms") if isinstance(latency, str) else latency, "latency_ms"
        )
        if (status := _label(values, "status")) is not None:
            result.outcome, result.failure = _outcome(status)
        if result.outcome == "answered":
            _read_answer(result, values, case.expected)
        is_bare = result.failure is not None and values.keys().isdisjoint(("status", "backend"))
        if is_bare and self._is_table and _FOOTER.fullmatch(first := next(iter(cells.values())).strip()):
            raise InputError(Problem(f"“{first}” looks like a footer rather than a result.", "Remove the row."))
        return Row(case, _name(values, "backend"), _label(values, "repeat"), result)

    def _values(self, cells: Mapping[str, Any]) -> dict[str, Any]:
        """By field, without the empty ones."""
        values = {}
        for field, column in self._single:
            value = cells.get(column)
            if value is not None and not (self._is_table and not value.strip()):
                values[field] = value
        for field, columns in self._joined:
            names = _option_names(columns) if field == "probabilities" else columns
            parts = {name: cells.get(column) for name, column in zip(names, columns, strict=True)}
            if any(part not in (None, "") for part in parts.values()):
                values[field] = parts
        return values

    def _usage(self, values: dict[str, Any]) -> Usage | None:
        read, written = values.get("input_tokens"), values.get("output_tokens")
        if read is None and written is None and "usage" in values:
            usage = _nested(values["usage"], "usage")
            if isinstance(usage, dict):
                read = _entry(usage, "input_tokens", "prompt_tokens")
                written = _entry(usage, "output_tokens", "completion_tokens")
        read, written = _count(read, "input_tokens"), _count(written, "output_tokens")
        if read is None or written is None:
            self.has_half_usage |= read is not written
            return None
        return Usage(read, written)


def _read_answer(result: Result, values: dict[str, Any], gold: str | None) -> None:
    result.answer = _label(values, "answer")
    result.probability = _probability(values.get("probability"), "probability")
    if result.answer is not None:
        result.score = _probability(values.get("score"), "score")
    if "probabilities" in values and (given := _distribution(values["probabilities"], gold)):
        result.probabilities = given
        if fault := fault_in_distribution(given):
            result.outcome, result.failure = "error", Failure("INVALID_REPLY", f"The answer {fault}.")
        elif result.answer is None:
            result.answer = max(given, key=given.__getitem__)
    if result.outcome == "answered" and result.answer is None and result.probability is None:
        result.outcome, result.failure = "error", Failure("NO_ANSWER", "The row holds no answer.")


def _distribution(value: Any, gold: str | None) -> dict[str, float] | None:
    """In the order in which a tie is settled: a list's own, and a map's by name."""
    value = _nested(value, "probabilities")
    if not value:
        return None
    if isinstance(value, dict):
        pairs = sorted(((as_text(label).strip(), each) for label, each in value.items()), key=lambda p: p[0])
    else:
        pairs = [(str(position), each) for position, each in enumerate(value)]
    read = {label: _probability(each, "probabilities") for label, each in pairs}
    if isinstance(value, list) and gold is not None and gold not in read:
        cause = f"The label “{gold[:60]}” is no position in a list of {len(value)} probabilities."
        remedy = "Count positions from 0, or give a map from label to probability."
        raise InputError(Problem(cause, remedy, field="expected"))
    if len(read) < len(pairs) or "" in read:
        cause = "A label is empty or given twice."
        raise InputError(Problem(cause, "Give each label once.", field="probabilities"))
    return {label: probability for label, probability in read.items() if probability is not None}


def _nested(value: Any, field: str) -> dict[Any, Any] | list[Any] | None:
    """A map or a list, which a cell holds as JSON or as Python prints it."""
    if isinstance(value, str):
        if value.strip().casefold() in _NO_NUMBER:
            return None
        try:
            value = msgspec.json.decode(value)
        except (msgspec.DecodeError, RecursionError):
            value = _python_literal(value)
    if not isinstance(value, dict | list):
        remedy = 'Write it as JSON, such as {"a": 0.7, "b": 0.3}.'
        raise InputError(Problem("This is neither a map nor a list.", remedy, field=field))
    return value


def _python_literal(text: str) -> Any:
    try:
        literal = ast.literal_eval(text.strip()) if len(text) < 100_000 else None
        return msgspec.json.decode(msgspec.json.encode(literal))
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None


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


def _name(values: dict[str, Any], field: str) -> str | None:
    if (value := values.get(field)) is None:
        return None
    if isinstance(value, dict | list):
        remedy = "Give one plain value a row, and import each question by itself."
        raise InputError(Problem("This is a map or a list.", remedy, field=field))
    return as_text(value).strip() or None


def _label(values: dict[str, Any], field: str) -> str | None:
    text = _name(values, field)
    return whole[1] if text and text[-1] == "0" and (whole := _WHOLE_NUMBER.fullmatch(text)) else text


def _number(value: Any, field: str) -> float | None:
    if value is None or type(value) is float:
        return value
    if isinstance(value, str) and value.strip().casefold() in _NO_NUMBER:
        return None
    return as_number(value, field)


def _probability(value: Any, field: str) -> float | None:
    if (number := _number(value, field)) is not None and not 0 <= number <= 1:
        remedy = "Nothing is rescaled: write 0.85 or 85%, or give the row the status error."
        raise InputError(Problem(f"{number} lies outside 0 to 1.", remedy, field=field))
    return number


def _amount(value: Any, field: str) -> float | None:
    if (number := _number(value, field)) is not None and number < 0:
        raise InputError(Problem(f"{number:g} is negative.", "Leave it empty if it is unknown.", field=field))
    return number


def _count(value: Any, field: str) -> int | None:
    if isinstance(value, str) and _THOUSANDS.fullmatch(value.strip()):
        if re.fullmatch(r"\d+\.000", value.strip()):
            remedy = "Write a whole number without separators."
            raise InputError(Problem(f"The point in “{value}” can be read in two ways.", remedy, field=field))
        value = re.sub(r"\D", "", value)
    if (number := _amount(value, field)) is None:
        return None
    if not number.is_integer() or number > _MOST_TOKENS:
        remedy = "Write a whole number without separators."
        raise InputError(Problem(f"{number:g} is not a count of tokens.", remedy, field=field))
    return int(number)
