import csv
import gzip
import io
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from judgments.core import sizes
from judgments.core.errors import InputError
from judgments.core.files.columns import as_number, parse_mapping
from judgments.core.files.rows import read_rows
from judgments.core.files.text import read_text

ROWS = [{"text": 'Hi, "you"; 你好\u2028x', "label": "a"}, {"text": "007", "label": "b"}]
CSV = 'text,label\n"Hi, ""you""; 你好\u2028x",a\n007,b\n'
JSONL = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)

seeded = settings(derandomize=True, deadline=None, max_examples=200, database=None)


def read(content, name="", reject=None):
    data = content if isinstance(content, bytes) else content.encode()
    return [row for _, row in read_rows(io.BytesIO(data), name, reject)]


@pytest.mark.parametrize(
    "save",
    [
        str.encode,
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: "\n" + text.replace("\n", "\n\n"),
        str.rstrip,
        lambda text: gzip.compress(text.encode("utf-8-sig")),
    ],
)
@pytest.mark.parametrize(
    "text",
    [
        CSV,
        JSONL,
        json.dumps(ROWS),
        json.dumps(ROWS, indent=2),
        "\n".join(json.dumps(row, indent=2) for row in ROWS),
        "Cases of March\n\n" + CSV,
        "Cases,\n,\n" + CSV + ",\n",
        'sep=;\ntext;label;;\n"Hi, ""you""; 你好\u2028x";a;;\n007;b;;\n',
        'Cases, March\n text \tlabel\nHi, "you"; 你好\u2028x\ta\n007\tb\n',
        'text, label\n"Hi, ""you""; 你好\u2028x", a\n007, b\n',
    ],
)
def test_files_as_people_save_them_read_alike(text, save):
    assert read(save(text)) == ROWS


def test_a_tab_separated_file_need_not_quote():
    assert read('text\tlabel\n"Go" he said\ta\nb\tc\n')[0]["text"] == '"Go" he said'


def test_spaces_after_separators_are_dropped_only_where_the_header_has_them_too():
    assert read('a, b, c\n1,"x, y", 2\n3, z, 4\n')[1] == {"a": "3", "b": "z", "c": "4"}
    assert read("a,b\n1, z\n") == [{"a": "1", "b": " z"}]


def test_one_column_is_not_cut_at_a_stray_separator():
    assert read("text\na; b\nc\n") == [{"text": "a; b"}, {"text": "c"}]


def test_rows_know_their_first_line_and_whether_they_are_a_table():
    table = read_rows(io.BytesIO(b'a,b\n"1\n2",3\n\n4,5\n'), "x.csv")
    array = read_rows(io.BytesIO(b'[\n{"a":\n1},\n{"a": 2}]'), "x.json")
    assert (table.is_table, [line for line, _ in table]) == (True, [2, 5])
    assert (array.is_table, [line for line, _ in array]) == (False, [2, 4])


def test_an_array_larger_than_the_window_is_read_whole():
    rows = [{"n": n, "ok": True, "text": "é" * (n % 97)} for n in range(8_000)] + [{"big": "x" * 1_100_000}]
    assert read(json.dumps(rows)) == rows


def test_bad_lines_can_be_rejected_while_good_ones_are_kept():
    rejected = []
    rows = read(b'oops\n{"a": 1}\n{"a": "\xe9"}\n{"a": "\\ud800"}\n3\n{"a": 2}', "x.jsonl", rejected.append)
    assert (rows, [problem.line for problem in rejected]) == ([{"a": 1}, {"a": 2}], [1, 3, 4, 5])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("text,label\ncafé,a\n".encode("cp1252"), "line 2: The text is in another encoding than UTF-8. Save"),
        (CSV.encode("utf-16"), "not UTF-8"),
        (gzip.compress(CSV.encode())[:-9], "damaged"),
        ("a,b\n1,2\n1,2,3\n4,5\n", "line 3: The row has 3 cells"),
        ('a,b\n1,2\n"open,2\n', "line 3: A quote"),
        ("a,A\n1,2\n", "Two columns"),
        ('[{"a": 1},\n{"a": }]', "line 2: This is not valid JSON"),
        ('[{"a": 1}', "closing bracket"),
        ('{"a": NaN}', "write null"),
        ('{"a": ' + "[" * 101 + "]" * 101 + "}", "nested deeper"),
        ("[" * 100_000, "nested deeper"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_refusal_names_its_cause(content, message):
    with pytest.raises(InputError, match=message):
        read(content)


@pytest.mark.parametrize("start", [b"", b'{"a": "', b'[{"a": "', b'a,b\n1,"'])
def test_an_endless_row_is_refused_at_the_limit(start):
    class Endless:
        given = 0

        def read(self, size):
            data = (b"" if self.given else start).ljust(size, b"x")
            self.given += size
            return data

    stream = Endless()
    with pytest.raises(InputError, match="limit of 8,000,000"):
        list(read_rows(stream, ""))
    assert stream.given < 3 * sizes.MAX_ROW_CHARACTERS


def test_the_size_limit_holds_after_unpacking(monkeypatch):
    monkeypatch.setattr(sizes, "MAX_FILE_BYTES", 10_000)
    with pytest.raises(InputError, match="more than the limit"):
        read(gzip.compress(b"\n" * 100_000))


def test_a_document_loses_its_mark_and_its_carriage_returns():
    assert read_text(io.BytesIO("a\r\nb".encode("utf-8-sig")), "x.md") == "a\nb"
    with pytest.raises(InputError, match=r"line 2: .* UTF-8"):
        read_text(io.BytesIO(b"a\n\xe9"), "x.md")


@pytest.mark.parametrize(
    ("cell", "number"), [("0,85", 0.85), ("0,125", 0.125), (" 85 %", 0.85), ("1e-3", 0.001), (0, 0), ("", None)]
)
def test_numbers_are_read_as_people_write_them(cell, number):
    assert as_number(cell, "score") == number


@pytest.mark.parametrize("cell", ["1,234", "nan", "1e999", True, "high"])
def test_what_is_not_plainly_a_number_is_refused(cell):
    with pytest.raises(InputError, match="score"):
        as_number(cell, "score")


def test_a_mapping_gives_a_field_several_columns_or_none():
    assert parse_mapping(["input=a", "Input=b", "id="], ["input", "id"]) == {"input": ["a", "b"], "id": []}
    with pytest.raises(InputError, match="FIELD=COLUMN"):
        parse_mapping(["inptu=a"], ["input"])


PIECES = st.sampled_from([bytes([byte]) for byte in b'{}[]",;:\t\r\n \\a1\0\xff'] + [b"\x1f\x8b", b'{"a":'])


@seeded
@given(st.binary() | st.lists(PIECES).map(b"".join), st.sampled_from(["", "x.csv", "x.json"]))
def test_any_bytes_give_rows_or_a_message(data, name):
    try:
        assert all(isinstance(row, dict) for row in read(data, name))
    except InputError as error:
        assert error.problems  # noqa: PT017


@seeded
@given(st.lists(st.text(',;\t|"\r\n aé'), min_size=1, max_size=5), st.sampled_from(",;\t"))
def test_whatever_a_spreadsheet_writes_comes_back_exactly(cells, delimiter):
    rows = [{"label": "a", "text": cell} for cell in cells]
    writer = csv.DictWriter(file := io.StringIO(), ["label", "text"], delimiter=delimiter)
    writer.writeheader()
    writer.writerows(rows)
    assert read(file.getvalue(), "x.csv") == rows
