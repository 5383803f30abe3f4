import io
import json
from datetime import timedelta

import pytest
from django.utils import timezone
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.datasets import storing
from benchmarks.datasets.case_files import CaseFile
from benchmarks.datasets.checks import checks
from benchmarks.datasets.models import DatasetVersion, StoredCase
from benchmarks.datasets.previews import preview_of
from benchmarks.datasets.storing import store_cases, store_file
from judgments.core import sizes
from judgments.core.cases import Case
from judgments.core.errors import InputError
from judgments.core.files.options import FileOptions
from judgments.core.files.rows import File
from tests.reference_data import reference

pytestmark = pytest.mark.django_db


def store(content, **options):
    text = content if isinstance(content, str) else "\n".join(map(json.dumps, content))
    return store_file(io.BytesIO(text.encode()), "cases", **options)


def cases(dataset):
    return list(dataset.cases_between(0, dataset.case_count).values())


def refusal(content, **options):
    with pytest.raises(InputError) as raised:
        store(content, **options)
    assert (DatasetVersion.with_incomplete.count(), StoredCase.objects.count()) == (0, 0)
    return raised.value


@pytest.mark.parametrize(
    ("name", "count", "labels", "area"),
    [
        ("public/banking77/test.csv", 3080, 77, "custom"),
        ("public/clinc150/cases.jsonl", 4099, 151, "custom"),
        ("agentscope/refund-v1.jsonl", 160, 2, "tool-guard"),
    ],
)
def test_published_files_need_no_mapping(name, count, labels, area):
    with reference(name).open("rb") as stream:
        dataset = store_file(stream, name)
    assert (dataset.case_count, len(dataset.labels), dataset.area) == (count, labels, area)


def test_inputs_are_kept_exactly():
    inputs = [False, 0, "", " a\u2028b\0 ", {"z": 1, "a": 2**70}, "x" * 1_100_000]
    stored = cases(store([{"input": input, "expected": 0} for input in inputs]))
    assert json.dumps([case.input for case in stored]) == json.dumps(inputs)
    assert {case.expected for case in stored} == {0}


def test_headers_match_loosely_and_only_labels_are_trimmed():
    assert cases(store(" Text ,LABEL\n007 , a \n")) == [Case("007 ", "case-1", "a")]


def test_a_label_far_down_a_file_is_found():
    dataset = store([*({"text": n} for n in range(1500)), {"text": "last", "label": "a"}])
    assert (dataset.labels, dataset.summary.unlabelled) == ({"a": 1}, 1500)


@pytest.mark.parametrize(
    ("content", "mapping", "message"),
    [
        ("why,label\nbecause,a\n", None, "No column is known to hold the input"),
        ("text,prompt,label\na,b,c\n", None, "Each of “text”, “prompt”"),
        ("text,team\na,b\n", None, "--map expected="),
        ("text,label\na,b\n", {"input": "text,label", "expected": "label"}, "a backend would see it"),
        ("text,label\n,b\n", None, "line 2, field “text”: The case has no input"),
        ("id,text\n1,a\n2,b\n1,c\n", None, "line 4, field “id”: The id “1” is also used on line 2"),
        ("text,label\n", None, "holds no cases"),
        ([{"input": {"messages": [], "calls": 1}}], None, "line 1, field “input”"),
    ],
)
def test_a_bad_file_stores_nothing_and_says_why(content, mapping, message):
    assert message in str(refusal(content, mapping=mapping))


def test_every_bad_line_is_named():
    error = refusal('{"input": 1}\nnot json\n{"input": null}\n[1]\n')
    assert [problem.line for problem in error.problems] == [2, 3, 4]


def test_too_many_cases_are_refused(monkeypatch):
    monkeypatch.setattr(sizes, "MAX_CASES", 2)
    assert "limit of 2 cases" in str(refusal("text\na\nb\nc\n"))


def test_only_the_same_file_read_the_same_way_reuses_its_version():
    content = "text,label,other\na,b,c\n"
    first = store(content)
    assert store(content, mapping={"input": "text"}) == first
    others = [
        store(content, mapping={"input": "other"}),
        store(content, split_seed=1),
        store(content + "d,e,f"),
    ]
    assert [version.number for version in others] == [2, 3, 4]
    assert cases(first) == [Case("a", "case-1", "b")]


def test_a_version_is_hidden_while_it_is_written_and_gone_if_that_fails(monkeypatch):
    seen, insert = [], storing.insert_rows

    def insert_then_fail(*arguments):
        insert(*arguments)
        seen.append((DatasetVersion.objects.count(), StoredCase.objects.count()))
        raise OSError

    monkeypatch.setattr(storing, "insert_rows", insert_then_fail)
    with pytest.raises(OSError, match=r"^$"):
        store("text\na\n")
    assert seen == [(0, 1)]
    assert (DatasetVersion.with_incomplete.count(), StoredCase.objects.count()) == (0, 0)


def test_what_a_killed_upload_left_is_removed_by_a_later_one():
    store("text\na\n")
    DatasetVersion.objects.update(is_complete=False, number=None, created_at=timezone.now() - timedelta(1))
    assert store("text\nb\n").number == StoredCase.objects.count() == 1


def test_the_summary_finds_duplicates_conflicts_and_leaks():
    dataset = store(
        "text,label,split,group\na,x,test,\na,y,calibration,\nb,x,test,g\nc,x,calibration,g\nd,,test,\nd,x,test,\n"
    )
    summary = dataset.summary
    assert (dataset.labels, summary.unlabelled, summary.groups) == ({"x": 4, "y": 1}, 1, 3)
    assert dataset.splits == {"test": 4, "calibration": 2}
    assert (summary.duplicate_inputs.sets, summary.duplicate_inputs.cases) == (2, 4)
    assert summary.conflicting_labels.examples == summary.inputs_in_two_splits.examples == [(0, 1)]
    assert summary.groups_in_two_splits.examples == [(2, 3)]
    assert dataset.has_leaks


def test_the_usual_splits_are_known_in_any_case_and_other_slips_are_pointed_out():
    content = "text,label,split\na,Café,TEST\nb,cafe\u0301.,ｔｅｓｔ\nc,x,Dev\n"
    assert "only in punctuation" in str(refusal(content))
    dataset = store(content, options=FileOptions(keep_label=("cafe\u0301.",)))
    assert dataset.splits == {"test": 2, "Dev": 1}
    assert "The labels “Café” and “cafe\u0301.” differ only in spelling." in [c.text for c in checks(dataset)]


def test_cases_without_inputs_are_no_duplicates():
    dataset = store_cases([Case(None, split="a"), Case(None, split="b")], name="recorded")
    assert (dataset.summary.duplicate_inputs.sets, dataset.has_leaks) == (0, False)


def test_a_drawn_split_keeps_groups_and_copies_whole_and_follows_its_seed():
    rows = [{"input": n, "group": n % 100} for n in range(300)] + [{"input": f"{n % 50}"} for n in range(100)]
    first, second = store(rows, split_seed=1), store(rows, split_seed=2)
    assert not first.has_leaks
    assert 140 < first.splits["test"] < 260
    assert cases(first) == cases(store(rows, split_seed=1, name="again")) != cases(second)


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["messages", "calls"]), inner),
    max_leaves=4,
)
KEYS = st.sampled_from(["input", "text", "expected", "id", "split", "group", "scenario", "task"])


@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(st.lists(st.dictionaries(KEYS, VALUES, min_size=1), max_size=3))
def test_any_rows_are_stored_or_refused(rows):
    try:
        preview_of(CaseFile(File("cases", io.BytesIO(json.dumps(rows).encode()))))
        assert store(rows).stored_cases().count() == len(rows)
    except InputError as error:
        assert error.problems  # noqa: PT017
