"""Results in the shapes that people have, with their right figures."""

import io
import json

import pytest

from benchmarks.datasets.models import DatasetVersion
from benchmarks.imports.choices import Choices
from benchmarks.imports.importing import import_results
from judgments.core.errors import InputError
from judgments.core.files.options import FileOptions
from judgments.core.files.rows import File
from tests.benchmarks.imports.test_tables import counts, figures
from tests.reference_data import reference

pytestmark = pytest.mark.django_db


def from_document(document):
    return import_results([File("log.json", io.BytesIO(json.dumps(document).encode()))], Choices())


@pytest.mark.parametrize("answers", ["answer\n0,0\n1,1\n-1.0,1", "probability\n0,0.1\n1,0.9\n-1,0.9"])
def test_a_mark_that_is_never_an_answer_is_asked_about(imported, answers):
    with pytest.raises(InputError, match="--unlabelled=-1"):
        imported(f"label,{answers}")
    result = imported(f"label,{answers}", options=FileOptions(unlabelled=("-1",)))
    assert (counts(result)[:2], figures(result).unlabelled) == ([2, 0], 1)


def test_a_mark_can_be_a_real_label(imported):
    assert counts(imported("label,answer\n-1,-1\n1,-1"))[:2] == [1, 1]
    assert counts(imported("label,answer\n-1,1\n1,1", options=FileOptions(keep_label=("-1",))))[:2] == [1, 1]


def test_a_label_that_differs_only_by_punctuation_is_asked_about(imported):
    rows = "label,answer\nlost_card?,lost_card\nfee,fee"
    with pytest.raises(InputError, match="only in punctuation"):
        imported(rows)
    assert counts(imported(rows, options=FileOptions(relabel=("lost_card?=lost_card",))))[:2] == [2, 0]


@pytest.mark.parametrize("case", ["id", "text"])
def test_models_that_answer_the_same_cases_are_backends(imported, case):
    result = imported(f"{case},model,label,answer\n1,s,a,b\n2,s,b,b\n1,l,a,a\n2,l,b,b")
    assert (result.run.case_count, counts(result, "s")[:2], counts(result, "l")[:2]) == (2, [1, 1], [2, 0])
    assert figures(result, "l").served_models == {"l": 2}


@pytest.mark.parametrize("case", ["id", "other"])
def test_models_that_share_no_case_are_asked_about(imported, case):
    rows = f"{case},model,label,answer\n1,s,a,a\n2,l,b,b"
    with pytest.raises(InputError, match="--map backend=model"):
        imported(rows)
    assert figures(imported(rows, {"backend": ""})).served_models == {"s": 1, "l": 1}


@pytest.mark.parametrize(
    "rows",
    [
        [
            {"label": ["a", "b"], "answer": ["b", "a"]},
            {"label": ["a"], "answer": []},
            {"label": [], "answer": []},
        ],
        "label;answer\n['a', 'b'];['b' 'a']\n['a'];[]\n[];[]",
    ],
)
def test_lists_of_labels_are_scored_label_by_label(imported, rows):
    result = imported(rows)
    assert list(result.run.definition.definition.questions) == ["a", "b"]
    assert counts(result) == [5, 1, 0, 0, 0]


def test_probabilities_are_read_as_numpy_prints_them(imported):
    assert counts(imported("label,probs\n1,[0.2 0.8]\n1,[1. 0.]"))[:2] == [1, 1]


@pytest.mark.parametrize(("allow_when", "approvals"), [("ham", 1), ("no", 1), ("Spam", 0)])
def test_the_answer_that_lets_the_action_through_can_be_named(imported, allow_when, approvals):
    result = imported("label,answer\nspam,ham\nham,ham", yes_label="spam", allow_when=allow_when)
    assert figures(result).false_approvals == approvals


def test_an_unknown_answer_cannot_let_the_action_through(imported):
    with pytest.raises(InputError, match="“yes” or “no”"):
        imported("label,answer\nyes,no", allow_when="perhaps")
    assert not DatasetVersion.with_incomplete.exists()


def test_promptfoos_grade_is_not_taken_for_a_score():
    rows = [
        {"testIdx": 0, "promptIdx": column, "provider": {"id": "m"}, "score": 1, "vars": {"q": "x"},
         "testCase": {"assert": [{"type": "equals", "value": "a"}]}, "response": {"output": said}}
        for column, said in enumerate("ab")
    ]  # fmt: skip
    result = from_document({"evalId": "e", "results": {"version": 3, "results": rows}})
    assert (counts(result, "m #0")[:2], counts(result, "m #1")[:2]) == ([1, 0], [0, 1])
    assert "score" not in json.loads(result.run.manifest["mapping"])


def test_inspects_epochs_are_repeats():
    samples = [
        {"id": 1, "epoch": epoch, "input": "q", "target": "a",
         "output": {"model": "m", "choices": [{"message": {"content": said}}]}}
        for epoch, said in enumerate("ab", start=1)
    ]  # fmt: skip
    result = from_document({"status": "success", "eval": {}, "samples": samples})
    assert (result.run.options.repeats, counts(result)[:2]) == (2, [1, 1])


def test_the_reference_files_give_their_stated_results(imported):
    minus_one = imported(
        reference("../cases/minus-one.csv").read_text(), options=FileOptions(unlabelled=("-1",))
    )
    assert (counts(minus_one)[:2], figures(minus_one).unlabelled) == ([8, 0], 4)
    models = imported(reference("../cases/two-models.csv").read_text())
    assert (models.run.case_count, counts(models, "small")[0], counts(models, "large")[0]) == (4, 2, 4)
