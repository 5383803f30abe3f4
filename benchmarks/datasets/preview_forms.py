"""What the forms of both previews hold: how the file is read, and what each column is."""

from collections.abc import Collection, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

from django.http import QueryDict

from benchmarks.datasets.columns import ColumnMapping
from benchmarks.datasets.samples import SAMPLE_ROWS, Sample
from judgments.core.errors import InputError, Problem
from judgments.core.files.columns import parse_mapping
from judgments.core.files.options import UTF_8, FileOptions

_SHOWN_COLUMNS = 200


class Described(NamedTuple):
    """How a file's first rows are read."""

    mapping: ColumnMapping
    problems: Sequence[Problem]
    # For the template of its own kind of file.
    context: Mapping[str, object]


class ColumnRow(NamedTuple):
    column: str
    first_value: Any
    field: str | None


def file_options(form: QueryDict) -> FileOptions:
    return FileOptions(
        encoding=form.get("encoding") or UTF_8,
        sheet=form.get("sheet", ""),
        rows=form.get("rows", ""),
        no_header="no_header" in form,
        unlabelled=tuple(form.getlist("unlabelled")),
        keep_label=tuple(form.getlist("keep_label")),
        relabel=tuple(form.getlist("relabel")),
    )


def as_form(mapping: ColumnMapping, options: FileOptions) -> dict[str, Sequence[str]]:
    return {
        "map": [f"{field}={column}" for field, columns in mapping.items() for column in columns or [""]],
        **{name: [value] for name, value in [("sheet", options.sheet), ("rows", options.rows)] if value},
        **({"no_header": ["on"]} if options.no_header else {}),
        "unlabelled": options.unlabelled,
        "keep_label": options.keep_label,
        "relabel": options.relabel,
    }


def mapping_in(form: QueryDict, fields: Collection[str]) -> ColumnMapping:
    return parse_mapping([pair for pair in form.getlist("map") if _is_pair(pair, fields)], list(fields))


def _is_pair(text: str, fields: Collection[str]) -> bool:
    return text.startswith(tuple(f"{field}=" for field in fields))


def usable_mapping(form: QueryDict, fields: Collection[str], sample: Sample) -> tuple[ColumnMapping, list[str]]:
    """Without the fields whose columns this file lacks, and a sentence about each of those."""
    usable: ColumnMapping = {}
    lost = [
        f"“{text[:80]}” is not FIELD=PATH."
        for text in form.getlist("map")
        if text and not _is_pair(text, fields)
    ]
    for field, columns in mapping_in(form, fields).items():
        try:
            usable |= sample.resolve({field: columns})
        except InputError as error:
            lost.append(error.problems[0].cause)
    return usable, lost


def column_rows(sample: Sample, mapping: ColumnMapping) -> dict[str, list[ColumnRow]]:
    """The columns with the paths that are in use, and the other paths."""
    fields = {column: field for field, found in reversed(mapping.items()) for column in found}
    paths = sample.inner_paths()
    shown = dict(islice(sample.columns.items(), _SHOWN_COLUMNS))
    for column in sorted(fields.keys() - shown.keys()):
        shown[column] = paths.pop(column, None) or sample.first_value(column, SAMPLE_ROWS)
    return {
        "columns": [ColumnRow(column, value, fields.get(column)) for column, value in shown.items()],
        "paths": [ColumnRow(path, value, None) for path, value in paths.items()],
    }
