"""The rows of a results table, each checked by itself. They are read column by column, which is quicker."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal

import msgspec

from benchmarks.datasets.columns import ColumnMapping
from benchmarks.datasets.gold import ALTERNATIVES, Corrections, is_mark, label_list
from benchmarks.datasets.samples import SAMPLE_ROWS, Sample
from benchmarks.imports.cells import (
    as_amount,
    as_count,
    as_label,
    as_name,
    as_nested,
    as_probability,
    each,
    each_number,
)
from benchmarks.imports.columns import FIELDS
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


# The case, the backend, the repeat and the result.
Row = tuple[Case, str | None, str | None, Result]
Cells = Mapping[str, Any]


class RowReader:
    def __init__(self, mapping: ColumnMapping, sample: Sample) -> None:
        self.has_half_usage = False
        first_label = sample.first_value(mapping["expected"][0], SAMPLE_ROWS)
        self._has_lists = isinstance(first_label, str) and isinstance(nested_in(first_label), list)
        self._is_table = sample.file.is_table
        self._corrected = Corrections(sample.file.options)
        self._lists_alternatives = bool(sample.preset and sample.preset.lists_alternatives)
        self._mapping = mapping

    def read(self, lines: Sequence[int], rows: Sequence[Cells]) -> Iterator[Row]:
        """Raises `InputError` for a fault in any of them. To learn where, read them one at a time."""
        columns = {field: self._column(field, rows) for field in FIELDS}

        def names(field: str) -> list[str | None]:
            return each(as_name, columns[field], field)

        golds = each(self._gold, columns["expected"], "expected")
        several = self._take_lists(columns["answer"])
        ids = [label or "" for label in each(as_label, columns["id"], "id")]
        cases = list(map(Case, columns["input"], ids, golds, names("scenario"), names("split"), names("group")))
        results = self._results(lines, columns, several)
        if "probabilities" in self._mapping:
            for result, value, gold in zip(results, columns["probabilities"], golds, strict=True):
                if value is not None and result.outcome == "answered":
                    _read_distribution(result, value, gold)
        for at, result in enumerate(results):
            is_empty = result.answer is None and result.probability is None and result.several is None
            if is_empty and result.outcome == "answered":
                result.outcome, result.failure = "error", Failure("NO_ANSWER", "The row holds no answer.")
            if result.failure and self._is_table and columns["status"][at] is columns["backend"][at] is None:
                _refuse_footer(rows[at])
        return zip(cases, names("backend"), each(as_label, columns["repeat"], "repeat"), results, strict=True)

    def _results(
        self, lines: Sequence[int], columns: dict[str, list[Any]], several: list[list[str] | None]
    ) -> list[Result]:
        models, usages = each(as_name, columns["model"], "model"), self._usages(columns)
        latencies = each_number(_as_latency, columns["latency_ms"], "latency_ms")
        statuses = each(_as_outcome, columns["status"], "status")
        outcomes, failures = zip(*[status or ("answered", None) for status in statuses], strict=True)
        is_answered = [outcome == "answered" for outcome in outcomes]
        answers = each(as_label, _only(columns["answer"], is_answered), "answer")
        chances = each_number(as_probability, _only(columns["probability"], is_answered), "probability")
        scores = each_number(as_probability, _only(columns["score"], answers), "score")
        answered = (outcomes, answers, scores, chances, [None] * len(lines), failures)
        return list(map(Result, lines, *answered, latencies, models, usages, several))

    def _gold(self, value: Any, field: str) -> str | list[str] | None:
        may_be_list = isinstance(value, list) or self._is_table
        if may_be_list and (labels := label_list(value, field)) is not None:
            if len(labels) > 1 and self._lists_alternatives:
                raise InputError(ALTERNATIVES)
            if len(labels) != 1:
                return None if self._lists_alternatives else list(filter(None, map(self._corrected, labels)))
            value = labels[0]
        label: str | None = self._corrected(as_label(value, field))
        return label

    def _take_lists(self, answers: list[Any]) -> list[list[str] | None]:
        """Takes out each answer that lists no label or several. A list of one becomes that label."""
        several: list[list[str] | None] = [None] * len(answers)
        are_in_cells = self._is_table and self._has_lists
        for at, answer in enumerate(answers):
            if (are_in_cells or isinstance(answer, list)) and (
                labels := label_list(answer, "answer")
            ) is not None:
                answers[at], several[at] = (labels[0], None) if len(labels) == 1 else (None, labels)
        return several

    def _column(self, field: str, rows: Sequence[Cells]) -> list[Any]:
        """None where a row leaves the field empty."""
        if not (found := self._mapping.get(field)):
            return [None] * len(rows)
        if len(found) > 1:
            paths = dict(zip(_option_names(found) if field == "probabilities" else found, found, strict=True))
            joined = ({name: value_at(row, path) for name, path in paths.items()} for row in rows)
            return [
                parts if any(part not in (None, "") for part in parts.values()) else None for parts in joined
            ]
        [path] = found
        values = [value_at(row, path) for row in rows] if "." in path else [row.get(path) for row in rows]
        if self._is_table:
            return [None if isinstance(value, str) and not value.strip() else value for value in values]
        return values

    def _usages(self, columns: dict[str, list[Any]]) -> list[Usage | None]:
        read, written = columns["input_tokens"], columns["output_tokens"]
        for at, value in enumerate(columns["usage"]):
            is_needed = value is not None and read[at] is None and written[at] is None
            if is_needed and isinstance(usage := as_nested(value, "usage"), dict):
                read[at] = _entry(usage, "input_tokens", "prompt_tokens")
                written[at] = _entry(usage, "output_tokens", "completion_tokens")
        read, written = each(as_count, read, "input_tokens"), each(as_count, written, "output_tokens")
        usages = [None if a is None or b is None else Usage(a, b) for a, b in zip(read, written, strict=True)]
        self.has_half_usage |= not usages.count(None) == read.count(None) == written.count(None)
        return usages


def _only(values: list[Any], wanted: Sequence[object]) -> list[Any]:
    return [value if is_wanted else None for value, is_wanted in zip(values, wanted, strict=True)]


def _as_latency(value: Any, field: str) -> float | None:
    return as_amount(value.removesuffix("ms") if isinstance(value, str) else value, field)


def _refuse_footer(cells: Cells) -> None:
    if _FOOTER.fullmatch(first := as_text(next(iter(cells.values()))).strip()):
        raise InputError(Problem(f"“{first}” looks like a footer rather than a result.", "Remove the row."))


def _read_distribution(result: Result, value: Any, gold: Any) -> None:
    if given := _distribution(value, gold):
        result.probabilities = given
        if fault := fault_in_distribution(given):
            result.outcome, result.failure = "error", Failure("INVALID_REPLY", f"The answer {fault}.")
        elif result.answer is None:
            result.answer = max(given, key=given.__getitem__)


def _distribution(value: Any, gold: Any) -> dict[str, float] | None:
    """In the order in which a tie is settled: a list's own, and a map's by name."""
    value = as_nested(value, "probabilities")
    if not value:
        return None
    if isinstance(value, dict):
        pairs = sorted(((as_text(label).strip(), share) for label, share in value.items()), key=lambda p: p[0])
    else:
        pairs = [(str(position), share) for position, share in enumerate(value)]
    read = {label: as_probability(share, "probabilities") for label, share in pairs}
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


def _as_outcome(value: Any, field: str) -> tuple[Outcome, Failure | None] | None:
    if (status := as_label(value, field)) is None:
        return None
    name = loose_name(status)
    if http := _HTTP_FAILURE.fullmatch(name):
        return "error", Failure(f"HTTP_{http[1]}")
    if name not in _OUTCOMES:
        remedy = "Write ok, error, timeout, abstained or skipped, or leave the column out (--map status=)."
        raise InputError(Problem(f"“{status[:60]}” is not a known status.", remedy, field="status"))
    return _OUTCOMES[name], Failure(name.upper()) if _OUTCOMES[name] == "error" else None


def _entry(usage: dict[str, Any], *names: str) -> Any:
    return next((usage[key] for name in names if (key := find_column(name, usage))), None)
