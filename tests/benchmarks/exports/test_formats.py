"""Exports are written column by column, and must say what the page of each case says."""

import csv
import io
import json

import msgspec
import pytest

from benchmarks.exports import formats
from benchmarks.imports.choices import Choices
from benchmarks.imports.importing import import_results
from benchmarks.reports.one_case import case_in_run
from benchmarks.results.selection import Selection
from judgments.core.files.rows import File
from judgments.core.thresholds import Thresholds

INPUTS = ['a, "b"\r\nc', "=1+1", {"deep": [1, "é"]}]


@pytest.fixture
def run(db):
    rows = [
        {
            "id": at,
            "input": input,
            "expected": "yes",
            "scenario": f"s{at % 2}",
            "backend": name,
            "repeat": repeat,
        }
        | ({"status": "timeout"} if at == repeat else {"probability": (at + 1) / 4, "latency_ms": 1e-7})
        for at, input in enumerate(INPUTS)
        for name in "xy"
        for repeat in range(2)
    ]
    return import_results([File("a.jsonl", io.BytesIO(json.dumps(rows).encode()))], Choices()).run


@pytest.mark.parametrize("sheet_bytes", [1, 2_000_000])
def test_each_line_is_what_the_page_of_its_case_shows(run, sheet_bytes, monkeypatch):
    monkeypatch.setattr(formats, "SHEET_BYTES_JUDGED_AT_ONCE", sheet_bytes)
    selection = Selection(scenario="s0", thresholds=Thresholds(0.3, 0.8))
    lines = [json.loads(line) for line in b"".join(formats.as_jsonl(run, selection)).splitlines()]
    assert len(lines) == 8
    for line in lines:
        shown = msgspec.to_builtins(case_in_run(run, int(line["id"]), selection))
        [own] = [each for each in shown["backends"] if each["name"] == line["backend"]]
        assert line.items() >= (shown["case"] | own["records"][line["repeat"]]).items()
        items = [each | {"position": int(line["id"])} for each in line["items"]]
        assert items == [each for each in own["items"] if each["repeat"] == line["repeat"]]


def test_a_csv_reader_gets_every_cell_back(run):
    text = b"".join(formats.as_csv(run, Selection())).decode("utf-8-sig")
    rows = list(csv.DictReader(io.StringIO(text, newline="")))
    assert len(rows) == 12
    assert [(row["input"], row["failure"], row["probability"], row["latency_ms"]) for row in rows[:3]] == [
        (INPUTS[0], "TIMEOUT", "", ""),
        ("'=1+1", "", "0.5", "1e-7"),
        ('{"deep":[1,"é"]}', "", "0.75", "1e-7"),
    ]
