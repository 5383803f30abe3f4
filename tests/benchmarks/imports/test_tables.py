import gc
import json
import random

import pytest
from django.db import connection

from benchmarks.datasets.models import DatasetVersion, StoredCase
from benchmarks.reports.documents import TokenUsage
from benchmarks.reports.report import report_of
from benchmarks.results.selection import Selection
from benchmarks.runs.models import RunRecord, Sheet
from judgments.core.errors import InputError
from judgments.core.thresholds import Thresholds
from judgments.storage import ROWS_WORTH_ANALYSING

COUNTS = ("correct", "mistakes", "abstained", "skipped", "errors")


def figures(result, backend="recorded", threshold=None):
    return report_of(result.run, Selection(thresholds=Thresholds.parse(threshold))).backends[backend]


def counts(*args, **kwargs):
    found = figures(*args, **kwargs)
    return [getattr(found, name) for name in COUNTS]


def test_every_row_stays_in_the_denominator(imported):
    result = imported(
        "expected,answer,status\na,a,ok\na,b,\na,a,abstained\na,,skipped\n"
        "a,a,Timed out\nb,,ok\nb,,HTTP 429\n,a,ok"
    )
    assert counts(result) == [1, 1, 1, 1, 3]
    assert figures(result).unlabelled == 1
    assert figures(result).failures == {"TIMED_OUT": 1, "NO_ANSWER": 1, "HTTP_429": 1}
    assert result.run.source == "imported"


def test_a_case_that_one_backend_lacks_is_its_error(imported):
    result = imported("id,backend,expected,answer\n1,one,a,a\n2,one,b,a\n1,two,a,a")
    assert (counts(result, "one"), counts(result, "two")) == ([1, 1, 0, 0, 0], [1, 0, 0, 0, 1])
    assert "“two” has 1 of 2 rows" in result.notes[0]


def test_a_threshold_applies_to_the_score_of_an_answer(imported):
    result = imported("expected;answer;confidence\na;a;0,9\na;b;0,4\nb;b;70 %\nb;b;NA", backend="mine")
    assert counts(result, "mine") == [3, 1, 0, 0, 0]
    assert counts(result, "mine", threshold=0.7) == [2, 0, 2, 0, 0]
    assert "any threshold holds back: 1" in result.notes[0]


@pytest.mark.parametrize("tokens", ["1310", "1,310", "1.310", "1\xa0310", "1310.0"])
def test_it_reads_counts_and_times_as_spreadsheets_show_them(imported, tokens):
    found = figures(imported(f"expected;answer;input_tokens;output_tokens;latency_ms\na;a;{tokens};0;70,5 ms"))
    assert (found.usage.input_tokens, found.latency_ms.p50) == (1310, 70.5)


def test_a_probability_is_that_of_yes(imported):
    rows = "expected,probability\ntrue,0.9\nYes,0.3\n0,0.6\nno,0.7\nno,"
    guard, fraud = figures(imported(rows)), figures(imported(rows, allow_when="no", fallback="allow"))
    assert (guard.correct, guard.false_approvals, guard.false_blocks) == (1, 2, 1)
    assert (fraud.correct, fraud.false_approvals, fraud.false_blocks) == (1, 1, 2)


def test_any_two_labels_can_be_yes_and_no(imported):
    result = imported("expected,probability\nspam,0.9\nham,0.2\nHam,0.6", yes_label="Spam")
    assert counts(result) == [2, 1, 0, 0, 0]


def test_a_recorded_yes_or_no_is_never_turned_round_by_its_score(imported):
    result = imported("expected,answer,score\nyes,true,0.3\nno,false,0.2\nno,maybe,0.9")
    assert counts(result) == [2, 1, 0, 0, 0]
    assert "map their column to probability" in result.notes[0]


def test_it_says_when_the_recorded_answers_were_cut_elsewhere(imported):
    result = imported("expected,answer,probability\nyes,yes,0.9\nyes,no,0.7")
    assert "cut between 0.7 and 0.9" in result.notes[0]


@pytest.mark.parametrize(
    ("rows", "mapping"),
    [
        ([{"expected": "b", "probabilities": {"a": 0.2, "b": 0.79}}], {}),
        ([{"expected": 1, "probabilities": [0.2, 0.79]}], {}),
        ([{"expected": True, "probabilities": {"no": 0.2, "yes": 0.79}}], {}),
        ('expected,probs\nB,"{""a"": 0.2, ""b"": 0.79}"', {}),
        ("expected,probs\nb,\"{'a': 0.2, 'b': 0.79}\"", {}),
        ("expected,p_a,p_b\nb,0.2,0.79", {"probabilities": "p_a,p_b"}),
    ],
)
def test_it_reads_a_distribution_as_it_was_written(imported, rows, mapping):
    found = figures(imported(rows, mapping))
    assert (found.correct, found.scores.brier) == (1, pytest.approx(0.21**2))


def test_a_distribution_far_from_one_is_an_error_and_is_not_repaired(imported):
    result = imported([{"expected": 0, "probabilities": [0.6, 0.1]}, {"expected": 0, "probabilities": [1, 0]}])
    assert (counts(result), figures(result).failures) == ([1, 0, 0, 0, 1], {"INVALID_REPLY": 1})


def test_the_recorded_answer_stands_even_if_it_is_not_the_likeliest(imported):
    result = imported([{"expected": "a", "answer": "b", "probabilities": {"a": 0.51, "b": 0.49}}])
    assert counts(result) == [0, 1, 0, 0, 0]


@pytest.mark.parametrize("labels", [1, 2, 300])
def test_it_takes_any_number_of_labels(imported, labels):
    rows = [{"expected": f"l{n % labels}", "answer": "l0", "score": 0.5} for n in range(300)]
    assert counts(imported(rows))[:2] == [300 // labels, 300 - 300 // labels]


def test_labels_match_however_a_spreadsheet_spells_them(imported):
    assert counts(imported("expected,answer\n2,2.0\n Billing,billing\n0,2\n1,1.0")) == [3, 1, 0, 0, 0]


def test_cases_without_inputs_are_independent_unless_they_share_a_group(imported):
    rows = [{"expected": "a", "answer": "ab"[n % 2], "pair": n // 2} for n in range(20)]
    assert imported(rows).run.dataset.summary.groups == 20
    assert imported(rows, {"group": "pair"}).run.dataset.summary.groups == 10


def test_backends_are_paired_by_input_where_there_is_no_id(imported):
    result = imported("text,backend,expected,answer\nx,one,a,a\ny,one,b,b\ny,two,b,a\nx,two,a,a")
    assert (result.run.case_count, counts(result, "two")) == (2, [1, 1, 0, 0, 0])


def test_it_keeps_latency_model_and_tokens_even_of_keys_that_come_late(imported):
    plain = {"expected": "a", "answer": "a"}
    timed = plain | {"latency_ms": 12.5, "model": "m-1", "usage": {"prompt_tokens": 7, "completion_tokens": 2}}
    found = figures(imported([plain] * 1100 + [timed, plain | {"input_tokens": 5}]))
    assert (found.latency_ms.p50, found.served_models) == (12.5, {"m-1": 1})
    assert found.usage == TokenUsage(1102, 1, 7, 2)


def test_the_order_of_rows_changes_no_figure(imported):
    draw = random.Random(3)
    rows = [
        {"id": n, "backend": backend, "repeat": repeat, "expected": "abc"[n % 3], "answer": draw.choice("abc")}
        for n in range(30)
        for backend in ("one", "two")
        for repeat in (1, 2, 10)
    ]
    first, shuffled = imported(rows), imported(draw.sample(rows, len(rows)))
    assert first.run.options.repeats == 3
    for name in (*COUNTS, "rates", "stability"):
        assert getattr(figures(first, "two"), name) == getattr(figures(shuffled, "two"), name)


@pytest.mark.parametrize(
    ("rows", "line", "words"),
    [
        ("id,expected,answer\n1,a,a\n1,a,b", 3, "ambiguous"),
        ("id,repeat,expected,answer\n1,0,a,a\n1,0,a,b", 3, "in the same repeat"),
        ("id,backend,expected,answer\n1,x,a,a\n1,y,b,a", 3, "has “b” here and “a” in an earlier row"),
        ("backend,expected,answer\nx,a,a\ny,a,a", 3, "which of their rows are the same case"),
        ("id,expected,answer\n1,a,a\n,a,a", 3, "no id"),
        ("expected,answer,score\na,a,85", 2, "outside 0 to 1"),
        ("expected,probability\nyes,-0.1", 2, "outside 0 to 1"),
        ("expected,answer,score\na,a,high", 2, "not a number"),
        ("expected,answer,latency_ms\na,a,-1", 2, "negative"),
        ("expected,answer,input_tokens\na,a,1.5", 2, "not a count"),
        ("expected,answer,input_tokens\na,a,1.000", 2, "two ways"),
        ("id,expected,answer,latency_ms\n1,a,a,5\nTotal,,,5", 3, "footer"),
        ("id,backend,expected,answer\n1,x,a,a\n2,,a,a", 3, "names no backend"),
        ("expected,answer,status\na,a,fine", 2, "not a known status"),
        ([{"expected": 2, "probabilities": [0.5, 0.5]}], 1, "Count positions from 0"),
        ([{"expected": 0, "probabilities": [1.5, -0.5]}], 1, "outside 0 to 1"),
        ([{"expected": {"q": "a"}, "answer": "a"}], 1, "one plain value"),
        ("expected,probability\nspam,0.9\nham,0.1", None, "--yes LABEL"),
        ("expected,answer,probability\nspam,spam,0.9\nham,ham,0.1", None, "--yes LABEL"),
        ("expected,answer,probability\nyes,yes,0.8\nno,no,0.9", None, "map the column to score"),
        ("wanted,answer\na,a", None, "--map expected=COLUMN"),
        ("expected,score\nyes,0.5", None, "--map probability=COLUMN"),
        ("expected,answer\n", None, "holds no results"),
    ],
)
def test_a_refusal_names_line_and_cause_and_stores_nothing(imported, rows, line, words):
    with pytest.raises(InputError, match=words) as raised:
        imported(rows)
    assert raised.value.problems[0].line == line
    assert not DatasetVersion.with_incomplete.exists()


def test_the_right_label_cannot_serve_as_the_answer(imported):
    with pytest.raises(InputError, match="right label's column"):
        imported("gold,x\na,b", {"expected": "gold", "answer": "gold"})


def test_a_stored_sheet_leaves_memory_without_waiting_for_the_collector(imported):
    gc.collect()
    gc.disable()
    try:
        imported("expected,answer\n" + "a,a\n" * 2_500)
        assert not [each for each in gc.get_objects() if type(each) is Sheet]
    finally:
        gc.enable()


@pytest.mark.skipif(connection.vendor != "postgresql", reason="SQLite plans without statistics")
@pytest.mark.django_db(transaction=True)
def test_postgresql_knows_how_large_an_import_is_as_soon_as_it_ends(imported):
    run = imported("expected,answer\n" + "a,a\n" * ROWS_WORTH_ANALYSING).run
    cases = StoredCase.objects.filter(dataset=run.dataset)
    for rows in (cases, RunRecord.objects.filter(backend=run.backends.get())):
        [explained] = json.loads(rows.explain(format="json"))
        assert explained["Plan"]["Plan Rows"] == pytest.approx(ROWS_WORTH_ANALYSING, rel=0.2)
