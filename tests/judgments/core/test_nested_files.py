"""Paths, lists inside documents, and values that programs print into cells."""

import io
import json
from datetime import UTC, datetime

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from judgments.core.errors import InputError
from judgments.core.files.cells import as_time, nested_in
from judgments.core.files.columns import as_number
from judgments.core.files.paths import inner_values, overlap, value_at
from judgments.core.files.rows import File
from tests.judgments.core.test_files import read

seeded = settings(derandomize=True, deadline=None, max_examples=40, database=None)

TURNS = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": [{"text": "ship"}]}]
ROW = {"a": {"b": [1, {"c.d": 2}]}, "cell": '{"x": [5]}', "chat": TURNS, "open": TURNS[:1]}
KEYS = st.sampled_from(["a", "b", "é ü", "rows"])
VALUES = st.recursive(
    st.none() | st.integers() | st.text('a]}"\\,', max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner),
    max_leaves=8,
)
OBJECTS = st.dictionaries(KEYS, VALUES)


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("a.b.0", 1),
        ("A.b.-1.c.d", 2),
        ("a.b.2", None),
        ("a.b.x", None),
        ("cell.x.0", 5),
        ("chat.reply", "ship"),
        ("chat.prompt", TURNS[:1]),
        ("open.reply", None),
        ("open.prompt", TURNS[:1]),
    ],
)
def test_a_path_leads_to_its_value(path, value):
    assert value_at(ROW, path) == value


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("item", "item.ideal", True),
        ("Item.Ideal.0", "item.ideal", True),
        ("m.1", "m.-1.content", True),
        ("m.01", "m.1", True),
        ("m.prompt", "m.2.content", True),
        ("m.prompt", "m.reply", False),
        ("m.0", "m.1", False),
        ("item.input", "item.ideal", False),
        ("text", "text_label", False),
    ],
)
def test_paths_that_could_share_a_value_overlap(one, other, expected):
    assert overlap(one, other) == overlap(other, one) == expected


@seeded
@given(OBJECTS)
def test_every_offered_path_leads_to_the_value_that_is_shown(row):
    assert all(value_at(row, path) == value for path, value in inner_values(row))


@seeded
@given(st.lists(OBJECTS, max_size=3), OBJECTS, OBJECTS, st.sampled_from([None, 1]))
def test_the_rows_at_a_path_are_found_whatever_surrounds_them(rows, outer, inner, indent):
    text = json.dumps(outer | {"data": inner | {"list": rows}, "last": outer}, indent=indent)
    assert read(text, "x.json", rows="data.list") == rows
    found = {each.path: each.length for each in File("x.json", io.BytesIO(text.encode())).inner_lists}
    assert found.get("data.list", 0) == len(rows)


def test_the_search_for_lists_ends_early_in_a_huge_document():
    endless = b'{"set": [{"a": 1}' + b",{}" * 150_000
    assert [each.path for each in File("x.json", io.BytesIO(endless)).inner_lists] == ["set"]


def test_rows_are_found_in_yaml_and_in_each_of_several_documents():
    assert read("set:\n  - {text: a, label: no}\n", "x.yml", rows="set") == [{"text": "a", "label": "no"}]
    assert read('{"r": [{"a": 1}]}\n{"r": [{"a": 2}]}', rows="r") == [{"a": 1}, {"a": 2}]


@pytest.mark.parametrize(
    ("text", "message"), [('{"s": []}', "no list at “r”"), ('{"r": [{}], "x": 1', "bracket")]
)
def test_a_missing_list_or_a_cut_document_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        read(text, rows="r")


@seeded
@given(st.lists(st.floats(0, 1), min_size=1, max_size=30), st.sampled_from(["float32", "float64"]))
def test_numbers_are_read_as_numpy_prints_them(numbers, dtype):
    array = np.array(numbers, dtype)
    for text in (str(array), repr(array), str(list(array))):
        assert nested_in(text) == pytest.approx(numbers, abs=1e-6)
    assert as_number(repr(array[0]), "score") == pytest.approx(numbers[0], abs=1e-6)


def test_labels_as_numpy_prints_them_are_not_joined_and_a_shortened_array_is_not_read():
    assert nested_in(str(np.array(["a b", "c"]))) == ["a b", "c"]
    assert nested_in(str({np.str_("a"): np.float32(0.25)})) == {"a": 0.25}
    assert nested_in(str(np.zeros(2000))) is None


@pytest.mark.parametrize(
    "value",
    ["2026-03-01 14:30:00+00", "2026-03-01 16:30:00.000+02", "2026-03-01 14:30:00 UTC", "2026-03-01T14:30:00",
     1772375400, 1772375400.0, "1772375400000"],
)  # fmt: skip
def test_times_are_read_as_databases_and_clocks_print_them(value):
    assert as_time(value, "at") == datetime(2026, 3, 1, 14, 30, tzinfo=UTC)


@pytest.mark.parametrize("value", ["01/03/2026", 46082.6, 17, True, "1772375400000000"])
def test_a_time_that_could_be_misread_is_refused(value):
    with pytest.raises(InputError, match="is not a time"):
        as_time(value, "at")
