import csv
import gzip
import io
import json

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from judgments.core import sizes
from judgments.core.errors import InputError
from judgments.core.files.columns import as_number, parse_mapping
from judgments.core.files.options import FileOptions
from judgments.core.files.rows import File
from judgments.core.files.text import read_text

ROWS = [{"text": 'Hi, "you"; 你好\u2028x', "label": "a"}, {"text": "007", "label": "b"}]
CSV = 'text,label\n"Hi, ""you""; 你好\u2028x",a\n007,b\n'
JSONL = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)

seeded = settings(derandomize=True, deadline=None, max_examples=200, database=None)


def read(content, name="", reject=None, **options):
    data = content if isinstance(content, bytes) else content.encode()
    return [row for _, row in File(name, io.BytesIO(data), FileOptions(**options)).rows(reject)]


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
        "Refund review, March\n\n" + CSV,
        "Refund review, March, final\n" + CSV,
        "Project,Refunds\nDate,2026-03-01\n" + CSV,
        'text, label\n"Hi, ""you""; 你好\u2028x", a\n007, b\n',
    ],
)
def test_files_as_people_save_them_read_alike(text, save):
    assert read(save(text)) == ROWS


def test_a_tab_separated_file_need_not_quote():
    assert read('text\tlabel\n"Go" he said\ta\nb\tc\n')[0]["text"] == '"Go" he said'


@pytest.mark.parametrize("before", [0, 3, 150, 9_000])
def test_stray_quotes_cost_no_row_wherever_they_stand(before):
    texts = ["late"] * before + [
        '"Free returns',
        "late",
        "late",
        'It is 24"',
        '"Go" he said',
        '"never closed',
        "x",
    ]
    content = "text\tlabel\n" + "".join(f"{text}\ta\n" for text in texts)
    assert read(content) == [{"text": text, "label": "a"} for text in texts]


@seeded
@given(st.lists(st.text('" ab,', min_size=1).filter(lambda text: text.strip()), min_size=1, max_size=8))
def test_unquoted_tsv_keeps_every_row_and_label(texts):
    rows = read("text\tlabel\n" + "".join(f"{text}\tl{n}\n" for n, text in enumerate(texts)))
    assert [row["label"] for row in rows] == [f"l{n}" for n in range(len(texts))]


def test_a_quoted_tsv_cell_may_hold_lines_and_tabs():
    content = 'label\ttext\na\t"one\n\ttwo\n\tthree"\nb\t"x\ty"\n'
    assert [row["text"] for row in read(content)] == ["one\n\ttwo\n\tthree", "x\ty"]


def test_a_title_with_a_comma_stands_above_any_header():
    assert read("Prüfung, März\n\nFrage,Team\nWo?,versand\n") == [{"Frage": "Wo?", "Team": "versand"}]


def test_without_a_header_columns_are_numbered():
    assert read("a\tHi, you\nb\tBye, you\n", no_header=True)[0] == {"1": "a", "2": "Hi, you"}


def test_a_header_may_end_in_empty_names():
    assert read("text,label,,\na,b,,\nc,d,,note\n") == [
        {"text": "a", "label": "b"},
        {"text": "c", "label": "d", "column 4": "note"},
    ]


@pytest.mark.parametrize("encoding", ["utf-16", "gb18030"])
@pytest.mark.parametrize("text", [CSV, JSONL])
def test_another_encoding_is_read_once_it_is_named(text, encoding):
    assert read(text.encode(encoding), encoding=encoding) == ROWS


@pytest.mark.parametrize("row", ["é,a\n", '{"text": "é"}\n'])
@pytest.mark.parametrize("plain_rows", [0, 20_000])
def test_a_wrong_encoding_is_said_once(row, plain_rows):
    with pytest.raises(InputError, match="--encoding") as raised:
        read((row.replace("é", "e") * (plain_rows + 1) + row * 99).encode("cp1252"))
    assert [problem.line for problem in raised.value.problems] == [plain_rows + 2]


@pytest.mark.parametrize("encoding", ["nonsense", "hex", "idna", "utf-32", "\0"])
def test_an_encoding_that_cannot_be_used_is_a_message(encoding):
    with pytest.raises(InputError, match="encoding"):
        read(CSV, encoding=encoding)


def test_json_as_python_writes_it_is_read():
    text = json.dumps({"a": float("nan"), "b": [float("inf")], "c": "NaN \ud83d", "d": "\U0001f600"})
    assert read(text) == read(f"[{text}]") == [{"a": None, "b": [None], "c": "NaN \ufffd", "d": "\U0001f600"}]


@pytest.mark.parametrize(
    ("start", "filling", "message"),
    [
        (b'{"a": 1}', b"\n" * 100_000, "empty lines"),
        (b"a,b\n", b",\n" * 100_000, "empty lines"),
        (b"a,b\n", b"xy," * 2_000_000, "2,000 columns"),
        (b"a,b\n", (b'"' + b"x" * 1000 + b'\n",') * 9_000, "limit of 8,000,000"),
        (b"a,b\n", b'"x\n",' * 50_000, "2,000 columns"),
        (b"a\tb\n", b'"x\n"\t' * 50_000, "2,000 columns"),
    ],
    ids=["blank JSON", "blank table", "wide", "long over many lines", "wide CSV lines", "wide TSV lines"],
)
def test_odd_packed_input_is_refused(start, filling, message, monkeypatch):
    monkeypatch.setattr(sizes, "MAX_EMPTY_ROWS", 1_000)
    with pytest.raises(InputError, match=message):
        read(gzip.compress(start + filling, 1))


def test_spaces_after_separators_are_dropped_only_where_the_header_has_them_too():
    assert read('a, b, c\n1,"x, y", 2\n3, z, 4\n')[1] == {"a": "3", "b": "z", "c": "4"}
    assert read("a,b\n1, z\n") == [{"a": "1", "b": " z"}]


def test_one_column_is_not_cut_at_a_stray_separator():
    assert read("text\na; b\nc\n") == [{"text": "a; b"}, {"text": "c"}]
    assert read("text\na, b\n", "x.tsv") == [{"text": "a, b"}]


def test_rows_know_their_first_line_and_whether_they_are_a_table():
    table = File("x.csv", io.BytesIO(b'a,b\n"1\n2",3\n\n4,5\n'))
    array = File("x.json", io.BytesIO(b'[\n{"a":\n1},\n{"a": 2}]'))
    assert (table.is_table, [line for line, _ in table.rows()]) == (True, [2, 5])
    assert (array.is_table, [line for line, _ in array.rows()]) == (False, [2, 4])


def test_an_array_larger_than_the_window_is_read_whole():
    rows = [{"n": n, "ok": True, "text": "é" * (n % 97)} for n in range(8_000)] + [{"big": "x" * 1_100_000}]
    assert read(json.dumps(rows)) == rows


def test_bad_lines_can_be_rejected_while_good_ones_are_kept():
    rejected = []
    rows = read(b'oops\n{"a": 1}\n{"a": nan}\n{"a": "\\x"}\n3\n{"a": 2}', "x.jsonl", rejected.append)
    assert (rows, [problem.line for problem in rejected]) == ([{"a": 1}, {"a": 2}], [1, 3, 4, 5])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            "text,label\ncafé,a\n".encode("cp1252"),
            "line 2: The text is not in the encoding .*--encoding cp1252",
        ),
        (CSV.encode("utf-16"), "not UTF-8"),
        (gzip.compress(CSV.encode())[:-9], "damaged"),
        ("a,b\n1,2\n1,2,3\n4,5\n", "line 3: The row has 3 cells"),
        ("Frage,Team\nHallo, du, da,a\nJa, nein, gut,b\nx, y, z,c\n", "line 2: The row has 4 cells"),
        ("text,label\nred,green,blue,a\nx,y,z,b\n", "line 2: The row has 4 cells"),
        ("text\nHello, you\nBye, you\n", "line 2: The row has 2 cells"),
        ('text,label\n"Free returns,a\nlate,b\nis 24",c\n', "line 2: A quote opens a cell"),
        ('a\tb\n1\t"cut\nshort', "line 2: A quote"),
        (b"\xd0\xcf\x11\xe0", "old Excel workbook"),
        (b"PK\3\4 and no more", "damaged workbook"),
        (b"PAR1 and no more", "Parquet file cannot be read"),
        ('a,b\n1,2\n"open,2\n', "line 3: A quote"),
        ("a,A\n1,2\n", "Two columns"),
        ('[{"a": 1},\n{"a": }]', "line 2: This is not valid JSON"),
        ('[{"a": 1}', "closing bracket"),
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

        def seek(self, position):
            self.given = position

    stream = Endless()
    with pytest.raises(InputError, match="limit of 8,000,000"):
        list(File("", stream).rows())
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


PIECES = st.sampled_from(
    [bytes([byte]) for byte in b'{}[]",;:\t\r\n \\a1\0\xff'] + [b"\x1f\x8b", b"PK\3\4", b"PAR1", b'{"a":']
)


@seeded
@given(st.binary() | st.lists(PIECES).map(b"".join), st.sampled_from(["", "x.csv", "x.json", "x.yaml"]))
def test_any_bytes_give_rows_or_a_message(data, name):
    try:
        assert all(isinstance(row, dict) for row in read(data, name))
    except InputError as error:
        assert error.problems  # noqa: PT017


@seeded
@given(st.lists(st.text(',;\t|"\r\n aé'), min_size=1, max_size=5), st.sampled_from(",;\t"))
def test_whatever_a_spreadsheet_writes_comes_back_exactly(cells, delimiter):
    # Lines inside a cell that each look like a whole row are taken for rows; see the stray quotes above.
    assume(not any(delimiter in cell and {"\r", "\n"} & set(cell) for cell in cells))
    rows = [{"label": "a", "text": cell} for cell in cells]
    writer = csv.DictWriter(file := io.StringIO(), ["label", "text"], delimiter=delimiter)
    writer.writeheader()
    writer.writerows(rows)
    assert read(file.getvalue(), "x.csv") == rows
