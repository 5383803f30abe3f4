"""Suspect labels, and what a certificate makes of their correction."""

import re

import pytest

from benchmarks.calibration.suspects import suspect_labels
from benchmarks.datasets.storing import store_cases
from benchmarks.results.reading import read
from benchmarks.runs.models import Run
from benchmarks.runs.reuse import rescore
from judgments.core.limits import Limits
from judgments.core.questions import Answer
from tests.benchmarks.calibration.test_calibrating import calibrated
from tests.benchmarks.calibration.test_evidence import answered
from tests.benchmarks.calibration.test_fixes import ways
from tests.benchmarks.running import ROUTING, numbered_cases, recorded_run

pytestmark = pytest.mark.django_db

LIMIT = Limits(0.15)


def world(shared_mistakes):
    """The truth, the labels and the picks. The model disputes eight wrong labels, and shares others."""
    truth = list("ab" * 20)
    picks = ["c"] * shared_mistakes + truth[shared_mistakes:]
    return truth, picks[:-8] + ["c"] * 8, picks


def run_with(labels, picks):
    return recorded_run(numbered_cases(labels), ROUTING, {"a": [(pick, 0.9) for pick in picks]})


def check_on_the_screen(client, run, truth, query=""):
    """Gives every item its true label, and returns the positions that were shown and the rescored run."""
    address, shown = f"/runs/{run.pk}/suspect-labels/check/{query}", []
    reply = client.post(address).json()
    while reply["items"]:
        item = reply["items"][0]
        shown.append(int(re.search(r"text (\d+)", item["sections"])[1]))
        reply = client.post(address, {"item": item["id"], "label": truth[shown[-1]]}).json()
        assert not reply["refusal"] + reply["problem"]
    client.post(f"/runs/{run.pk}/suspect-labels/score-again/")
    return shown, Run.objects.first()


def test_an_absurd_label_comes_before_a_near_miss_and_a_weak_backend_does_not_drown_it():
    def choice(**probabilities):
        return answered(
            team=Answer(pick=max(probabilities, key=probabilities.get), probabilities=probabilities)
        )

    strong = [choice(a=0.05, b=0.95), choice(a=0.001, b=0.6, c=0.399), *[choice(a=0.9, b=0.1)] * 18]
    weak = [choice(a=0.9, b=0.1)] * 10 + [choice(a=0.0, b=1.0)] * 10
    run = recorded_run(numbered_cases("a" * 20), ROUTING, {"strong": strong, "weak": weak})
    found = suspect_labels(read(run).frames, "team", 0, 2)
    assert (found.count, [each.position for each in found.items]) == (12, [1, 0])
    assert [each.probability_of_label for each in found.items[0].opinions] == [0.001, 0.9]


@pytest.mark.parametrize(("shared_mistakes", "is_truly_good"), [(0, True), (8, False)])
def test_fixing_only_disputed_labels_certifies_nothing_and_checking_all_tells_the_truth(
    signed_in, shared_mistakes, is_truly_good
):
    (truth, labels, picks), client = world(shared_mistakes), signed_in("editor")
    run = run_with(labels, picks)
    assert not calibrated(run, LIMIT).certified
    shown, fixed = check_on_the_screen(client, run, truth)
    assert (shown, fixed.dataset.number) == (list(range(32, 40)), 2)
    assert client.get(fixed.get_absolute_url()).context["report"].backends["a"].correct == 40
    run.dataset.delete()
    found = calibrated(fixed, LIMIT)
    assert (found.certified, found.corrected) == (False, 8)
    assert "takes no credit for 8 labels" in found.finding

    shown, checked = check_on_the_screen(client, fixed, truth, "?all")
    found = calibrated(checked, LIMIT)
    assert (sorted(shown), found.certified, found.corrected) == (list(range(32)), is_truly_good, 0)


def test_wrong_labels_that_hide_a_good_backend_are_the_way_forward():
    truth = "ab" * 30
    run = recorded_run(numbered_cases("c" * 12 + truth[12:]), ROUTING, {"a": [(pick, 0.999) for pick in truth]})
    best = next(iter(ways(run).values()))
    assert (best.kind, best.share, "best case" in best.text) == ("suspect_labels", 1, True)


@pytest.mark.parametrize("is_blanked", [False, True])
def test_correcting_the_file_gets_no_credit_either(is_blanked):
    truth, labels, picks = world(8)
    run = run_with(labels, picks)
    fixed = labels[:-8] + ([None] * 8 if is_blanked else truth[-8:])
    renamed = store_cases(numbered_cases(fixed), name="another name")
    for again in (rescore(run, renamed), run_with(fixed, picks)):
        found = calibrated(again, LIMIT)
        assert (found.certified, found.corrected) == (False, 8)
