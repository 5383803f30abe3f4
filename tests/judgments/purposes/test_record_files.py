"""Records in the forms that people have, and bodies that are larger than they look."""

import gzip
import json
from datetime import UTC, datetime

import pyarrow as pa
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from judgments.purposes.models import Record
from tests.judgments.core.test_binary_files import parquet, workbook
from tests.judgments.purposes.guarded import record
from tests.judgments.purposes.test_ingest import post

AT = datetime(2026, 3, 1, 14, 30, tzinfo=UTC)


def upload(client, content, name="records", **form):
    return client.post(reverse("upload-records"), {"file": SimpleUploadedFile(name, content), **form})


def table(*rows):
    return [
        list(rows[0]),
        *([json.dumps(cell) if isinstance(cell, dict) else cell for cell in row.values()] for row in rows),
    ]


def test_nan_and_half_an_emoji_cost_no_record(guard):
    assert guard.send(record(probability=float("nan"), scenario="cut \ud83d"))["accepted"] == 1
    assert Record.objects.values_list("probability", "scenario").get() == (None, "cut \ufffd")


@pytest.mark.parametrize("at", ["2026-03-01 16:30:00+02", AT.timestamp(), int(AT.timestamp() * 1000)])
def test_times_may_come_from_a_database_or_a_clock(guard, at):
    guard.send(record(at=at))
    assert Record.objects.get().at == AT


@pytest.mark.parametrize(
    ("content", "form"),
    [
        (lambda row: workbook(notes=[["x"]], log=table(row)), {"sheet": "log"}),
        (lambda row: parquet(pa.Table.from_pylist([row | {"type": None}])), {}),
        (
            lambda row: "\n".join(";".join(map(str, each)) for each in table(row)).encode("cp1252"),
            {"encoding": "cp1252"},
        ),
        (lambda row: json.dumps({"data": [row]}, default=str).encode(), {"rows": "data"}),
    ],
)
def test_an_upload_takes_every_form(signed_in, content, form):
    upload(signed_in("editor"), content(record(scenario="é", at=AT.replace(tzinfo=None))), **form)
    assert Record.objects.values_list("scenario", "at").get() == ("é", AT)


def test_a_wrong_encoding_is_said_once_and_without_an_option(signed_in):
    line = json.dumps(record(scenario="é"), ensure_ascii=False) + "\n"
    page = upload(signed_in("editor"), line.encode("cp1252") * 60).text
    assert (page.count("not in the encoding"), "--encoding" in page) == (1, False)


@pytest.mark.parametrize("content", [b"text,label\na,b", b'{"text": "a", "label": NaN}'])
def test_a_file_of_cases_is_pointed_to_datasets(signed_in, content):
    assert "Upload it under Datasets" in upload(signed_in("editor"), content).text


@pytest.mark.parametrize(
    ("body", "status"),
    [(lambda: (json.dumps(record(unknown="x" * 7_000_000)) + "\n") * 3, 413), (lambda: "\n" * 5_000_000, 422)],
)
def test_a_packed_batch_is_held_to_the_limits(api, body, status):
    assert post(api("editor"), gzip.compress(body().encode(), 1)).status_code == status
    assert not Record.objects.exists()
