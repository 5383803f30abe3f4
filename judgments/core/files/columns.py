"""Column names and cells as people write them."""

import math
import re
from collections.abc import Iterable, Sequence
from typing import Any

from judgments.core.cases import as_text, folded
from judgments.core.errors import InputError, Problem
from judgments.core.files.cells import without_numpy_types

_BETWEEN_WORDS = re.compile(r"[\s_-]+")
_PERHAPS_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
# With both kinds of separator, as in 1,200.5 or 1.200,5, there is only one reading.
_GROUPED = re.compile(
    r"[+-]?[1-9]\d{0,2}(?P<between>[,.'\s])\d{3}(?:(?P=between)\d{3})*(?!(?P=between))[.,]\d+"
)


def loose_name(name: str) -> str:
    """The same for “Latency ms”, “ latency-ms ” and “latency_ms”."""
    return _BETWEEN_WORDS.sub("_", folded(name))


def natural_order(name: str) -> tuple[int, str]:
    """Words come first. Numbers go by their length, so that 9 comes before 10."""
    return len(name) if name.isdecimal() else 0, name.lower()


def spelt_alike(names: Iterable[str]) -> tuple[str, str] | None:
    """The first two names that were probably meant to be one."""
    seen: dict[str, str] = {}
    for name in names:
        if (first := seen.setdefault(loose_name(name).rstrip("."), name)) != name:
            return first, name
    return None


def find_column(wanted: str, columns: Iterable[str]) -> str | None:
    """The column of exactly this name, or else of loosely this name."""
    matches = [column for column in columns if loose_name(column) == loose_name(wanted)]
    return wanted if wanted in matches else next(iter(matches), None)


def parse_mapping(pairs: Iterable[str], fields: Sequence[str]) -> dict[str, list[str]]:
    """The columns that `FIELD=COLUMN` pairs give each field. `FIELD=` gives it none."""
    mapping: dict[str, list[str]] = {}
    for pair in pairs:
        name, equals, column = pair.partition("=")
        if not equals or (field := find_column(name, fields)) is None:
            remedy = f"Write FIELD=COLUMN, where FIELD is one of {', '.join(fields)}."
            raise InputError(Problem(f"“{pair}” does not map a field to a column.", remedy))
        mapping.setdefault(field, []).extend(filter(None, [column.strip()]))
    return mapping


def as_number(value: Any, field: str) -> float | None:
    """A JSON number, or text with a decimal point, a decimal comma or a per cent sign. None if empty."""
    if value is None or not (text := without_numpy_types(as_text(value).strip())):
        return None
    digits = text.removesuffix("%").rstrip().replace("\N{MINUS SIGN}", "-")
    if _PERHAPS_THOUSANDS.fullmatch(digits):
        remedy = f"Write {digits.replace(',', '')} or {digits.replace(',', '.')}."
        raise InputError(Problem(f"The comma in “{text}” can be read in two ways.", remedy, field=field))
    if grouped := _GROUPED.fullmatch(digits):
        digits = digits.replace(grouped["between"], "")
    if not math.isfinite(number := _float(digits)):
        raise InputError(Problem(f"“{text[:40]}” is not a number.", "Write one such as 0.85.", field=field))
    return number / 100 if text.endswith("%") else number


def _float(digits: str) -> float:
    try:
        return float(digits.replace(",", "."))
    except ValueError:
        return math.nan
