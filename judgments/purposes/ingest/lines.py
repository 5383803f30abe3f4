"""Checking one line, so that nothing in it can fail the batch that it is stored with."""

from functools import lru_cache
from typing import Any

import msgspec

from judgments.core.backends.specs import BUILT_IN
from judgments.core.errors import InputError, Problem, in_plain_words
from judgments.core.files.cells import as_time
from judgments.core.files.columns import as_number, find_column, loose_name
from judgments.core.telemetry import (
    MAX_INPUT_BYTES,
    NO_VERSION,
    NOT_ASKED,
    Dropped,
    LateInput,
    Line,
    Outcome,
    Receipt,
    Record,
)
from judgments.purposes.creating import check_name
from judgments.purposes.ingest.agentscope_records import as_own_fields

MAX_RECOMMENDATION_BYTES = 100_000
MAX_EXTRA_BYTES = 10_000
LEFT_OUT = "fields too large to keep"
SYNTHETIC_MODEL = BUILT_IN["offline"].model

_TYPES: dict[str, type[Line]] = {
    "record": Record,
    "receipt": Receipt,
    "outcome": Outcome,
    "input": LateInput,
    "dropped": Dropped,
}
_FIELDS = {"type", "elapsed"} | {field for shape in _TYPES.values() for field in shape.__struct_fields__}
_JSON_FIELDS = {"input", "recommendation", "parts", "baseline", "extra", "done"}
_PLAIN_FIELDS = _FIELDS - _JSON_FIELDS
_NUMBERS = {"elapsed_ms", "probability", "budget_ms", "end_to_end_ms", "count", "input_tokens", "output_tokens"}
# A record with any of these tells of a call. Were it taken for one that asked nothing, a failure would be lost.
_OF_A_CALL = frozenset({"status", "reason", "elapsed_ms", "model", "recommendation", "parts", "probability"})
_UNASKED = {"version": NO_VERSION, "mode": "SHADOW", "status": "SKIPPED", "reason": NOT_ASKED, "elapsed_ms": 0}
_OF_RECORDS = {"type", "elapsed", *Record.__struct_fields__}
_OF_CASES = ("input", "text", "prompt", "messages", "expected", "label")
_encode = msgspec.json.Encoder().encode
_check_purpose = lru_cache(maxsize=1024)(check_name)


def checked(row: dict[str, Any], *, is_text: bool = False) -> tuple[Line, int]:
    """The line, and the bytes of JSON that it carries. With `is_text` its values came from a table."""
    row = as_own_fields(_from_cells(row) if is_text else row)
    kind = row.get("type", "record")
    if not isinstance(kind, str) or kind not in _TYPES:
        raise InputError(Problem(f"A line's type is one of {', '.join(_TYPES)}.", field="type"))
    if "status" not in row and kind == "record" and _asked_no_model(row):
        row = _UNASKED | row
    if (at := row.get("at")) is not None:
        row["at"] = as_time(at, "at")
    try:
        line: Any = msgspec.convert(row, _TYPES[kind], strict=not is_text)
    except msgspec.ValidationError as error:
        raise InputError(in_plain_words(error, _TYPES[kind])) from None

    for field, value in row.items():
        if type(value) is str and "\0" in value and field in _PLAIN_FIELDS:
            raise InputError(Problem("The text holds a NUL character.", "Remove it.", field=field))
    if line.purpose is not None:
        _check_purpose(line.purpose, "purpose")
    if at is not None and line.at.year < 1970:
        raise InputError(Problem("This time lies before 1970.", "Leave it out if unknown.", field="at"))
    if kind == "record":
        if line.model == SYNTHETIC_MODEL:
            line.stand_in = "synthetic"
        size = len(_encoded(line.recommendation, "recommendation", MAX_RECOMMENDATION_BYTES))
        size += len(_encoded(line.parts, "parts", MAX_RECOMMENDATION_BYTES)) if line.parts else 0
        size += len(_encoded(line.baseline, "baseline", MAX_RECOMMENDATION_BYTES)) if line.baseline else 0
        if line.extra or not row.keys() <= _OF_RECORDS:
            size += _encode_extra(line, row)
        return line, size + _encode_input(line)
    if kind == "receipt" and line.done:
        return line, len(_encoded(line.done, "done", MAX_RECOMMENDATION_BYTES))
    if kind == "input" and line.input is None:
        raise InputError(Problem("A late input cannot be null.", field="input"))
    return line, _encode_input(line) if kind == "input" else 0


def is_a_case(row: dict[str, Any]) -> bool:
    """Whether it has a text or a label, and nothing that only records have."""
    names = set(map(loose_name, row))
    return not names.isdisjoint(_OF_CASES) and names.isdisjoint(("purpose", "payload", "mode", "decision_id"))


def purpose_of(row: Any) -> list[str]:
    """The purpose that a faulty line names, if it names one."""
    fields = row.get("payload", row) if isinstance(row, dict) else None
    name = fields.get("purpose") if isinstance(fields, dict) else None
    return [name] if isinstance(name, str) and name.isprintable() else []


def _asked_no_model(row: dict[str, Any]) -> bool:
    return _OF_A_CALL.isdisjoint(row) and (row.get("input") is not None or row.get("baseline") is not None)


def _encode_extra(line: Record, row: dict[str, Any]) -> int:
    """Fields that are too large to keep do not cost the record."""
    extra = {name: value for name, value in row.items() if name not in _OF_RECORDS}
    if line.extra:
        extra |= line.extra if isinstance(line.extra, dict) else {"extra": line.extra}
    if len(encoded := _encode(extra)) > MAX_EXTRA_BYTES:
        kept, room = {}, MAX_EXTRA_BYTES
        for size, name in sorted((len(_encode({name: value})), name) for name, value in extra.items()):
            if (room := room - size) >= 0:
                kept[name] = extra[name]
        encoded = _encode(kept | {LEFT_OUT: len(extra) - len(kept)})
    line.extra = msgspec.Raw(encoded)
    return len(encoded)


def _encode_input(line: Record | LateInput) -> int:
    """It is encoded only once, here, where its size is checked."""
    if line.input is None:
        return 0
    line.input = msgspec.Raw(_encoded(line.input, "input", MAX_INPUT_BYTES))
    return len(line.input)


def _encoded(value: Any, field: str, limit: int) -> bytes:
    if len(encoded := _encode(value)) > limit:
        cause = f"It takes {len(encoded):,} bytes, and the limit is {limit:,}."
        raise InputError(Problem(cause, "Send the line without it, or with less.", field=field))
    return encoded


def _from_cells(cells: dict[str, str]) -> dict[str, Any]:
    row: dict[str, Any] = {}
    columns = _columns(tuple(cells))
    has_decimal_comma = any("," in cells[columns[field]] for field in _NUMBERS & columns.keys())
    for field, column in columns.items():
        if not (text := cells[column].strip()):
            continue
        if field in _NUMBERS:
            if has_decimal_comma and "." in text:
                # Read as a decimal point, it would make 1.200 ms a thousand times faster than it was.
                cause = f"The point in “{text[:40]}” stands beside decimal commas, so it may group thousands."
                raise InputError(Problem(cause, "Write numbers without grouping.", field=field))
            row[field] = as_number(text, field)
        elif field in _JSON_FIELDS:
            row[field] = _json_or_text(cells[column] if field == "input" else text)
        else:
            row[field] = text.upper() if field in ("mode", "status") else text
    others = cells.keys() - columns.values()
    return {name: text for name, text in cells.items() if name in others and text.strip()} | row


@lru_cache(maxsize=16)
def _columns(header: tuple[str, ...]) -> dict[str, str]:
    return {field: column for field in _FIELDS if (column := find_column(field, header))}


def _json_or_text(text: str) -> Any:
    try:
        return msgspec.json.decode(text) if text.startswith(("{", "[")) else text
    except (msgspec.DecodeError, RecursionError):
        return text
