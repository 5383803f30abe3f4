"""Workbooks and Parquet."""

import io
import json
import zipfile
from datetime import date, datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook

from judgments.core import sizes
from judgments.core.errors import InputError
from tests.judgments.core.test_files import read

few = settings(derandomize=True, deadline=None, max_examples=30, database=None)


def workbook(formats=(), **sheets):
    book = Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        for cell, number_format in formats:
            sheet[cell].number_format = number_format
    book.save(file := io.BytesIO())
    return file.getvalue()


def repacked(data, name, change):
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(file := io.BytesIO(), "w", 8) as new:
        for part in old.namelist():
            new.writestr(part, change(old.read(part)) if name in part else old.read(part))
    return file.getvalue()


def parquet(table, **options):
    pq.write_table(table, file := io.BytesIO(), **options)
    return file.getvalue()


@pytest.mark.parametrize(
    ("value", "number_format", "shown"),
    [
        (7, "000", "007"),
        (12345, '"T-"000', "T-12345"),
        (12345, "000-000", "012-345"),
        ("007", "@", "007"),
        (2.0, "General", "2"),
        (1234567, "#,##0", "1234567"),
        (0.1 + 0.2, "0.0", "0.3"),
        (0.853, "0%", "85.3%"),
        (True, "General", "TRUE"),
        (date(2026, 3, 1), "dd.mm.yyyy", "2026-03-01"),
        (datetime(2026, 3, 1, 14, 30), "dd.mm.yyyy hh:mm", "2026-03-01 14:30:00"),
    ],
)
def test_a_cell_is_read_as_it_is_shown(value, number_format, shown):
    data = workbook([("A4", number_format)], cases=[["March"], [], ["id", "label"], [value, "a"]])
    assert read(data) == [{"id": shown, "label": "a"}]


def test_one_of_several_sheets_must_be_chosen():
    data = workbook(Notes=[["text"], ["a"]], Cases=[["text"], ["b"]])
    assert read(data, sheet="cases") == [{"text": "b"}]
    for sheet in ("", "other"):
        with pytest.raises(InputError, match=r"“Notes”, “Cases” \(--sheet"):
            read(data, sheet=sheet)


def test_a_sheet_of_notes_is_passed_over():
    assert read(workbook(Notes=[["From March"]], Cases=[["text", "label"], ["a", "b"]])) == [
        {"text": "a", "label": "b"}
    ]


def test_a_sheet_that_understates_its_size_loses_no_row():
    data = repacked(workbook(a=[["text"], ["a"], ["b"]]), "sheet2", lambda xml: xml.replace(b"A1:A3", b"A1:A2"))
    assert len(read(data)) == 2


@pytest.mark.parametrize("part", ["sheet2", "styles"])
def test_a_workbook_that_unpacks_too_far_is_refused(part):
    with pytest.raises(InputError, match="unpacks to more than"):
        read(repacked(workbook(a=[["text"], ["a"]]), part, lambda xml: xml + b" " * 17 * 1024**2))


@few
@given(st.lists(st.text('aé你 ,"\n<&0', min_size=1), min_size=1, max_size=4))
def test_any_text_comes_back_from_a_workbook(texts):
    rows = read(workbook(a=[["text", "label"], *([text, "a"] for text in texts)]))
    assert [row["text"] for row in rows] == texts


@few
@given(st.lists(st.fixed_dictionaries({
    "text": st.none() | st.text(),
    "n": st.integers(0, 2**60),
    "item": st.none() | st.fixed_dictionaries({"tags": st.none() | st.lists(st.text(max_size=2))}),
}), min_size=1, max_size=6))  # fmt: skip
def test_any_rows_come_back_from_parquet(rows):
    assert read(parquet(pa.Table.from_pylist(rows), row_group_size=2)) == rows


@few
@given(st.data(), st.sampled_from([workbook(a=[["text"], ["a"]]), parquet(pa.table({"text": ["a", "b"]}))]))
def test_a_damaged_file_gives_rows_or_a_message(data, file):
    at = data.draw(st.integers(4, len(file) - 1))
    try:
        assert all(isinstance(row, dict) for row in read(file[:at] + bytes([file[at] ^ 0x55]) + file[at + 1 :]))
    except InputError as error:
        assert error.problems  # noqa: PT017


def test_parquet_gives_class_names_and_plain_values():
    features = {
        "label": {"_type": "ClassLabel", "names": ["ham", "spam"]},
        "tags": {"feature": {"names": ["x"]}},
    }
    columns = {
        "label": [1, -1],
        "tags": [[0], []],
        "score": pa.array([0.9, float("nan")], pa.float32()),
        "at": pa.array([datetime(2026, 3, 1, 14, 30), None], pa.timestamp("ns")),
        "probs": pa.array([[("a", 0.5)], None], pa.map_(pa.string(), pa.float64())),
    }
    first, second = read(
        parquet(pa.table(columns, metadata={"huggingface": json.dumps({"info": {"features": features}})}))
    )
    assert first.pop("at").replace("T", " ") == "2026-03-01 14:30:00"
    assert first == {"label": "spam", "tags": ["x"], "score": 0.9, "probs": {"a": 0.5}}
    assert second == {"label": None, "tags": [], "score": None, "at": None, "probs": None}


@pytest.mark.parametrize(
    ("length", "copies", "message"), [(10**6, 5_000, "4 GiB"), (9 * 10**6, 1, "8,000,000")]
)
def test_parquet_that_unpacks_past_the_limits_is_refused(length, copies, message):
    column = pa.DictionaryArray.from_arrays([0] * copies, ["x" * length])
    data = parquet(pa.table({"text": column}), compression="zstd", store_schema=False)
    assert len(data) < sizes.MAX_ROW_CHARACTERS / 100
    with pytest.raises(InputError, match=message):
        read(data)
