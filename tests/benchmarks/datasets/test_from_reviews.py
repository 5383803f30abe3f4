import pytest

from benchmarks.datasets.models import DatasetVersion
from judgments.purposes.models import Record
from tests.judgments.purposes.guarded import Guarded, make_policy, record


@pytest.fixture
def guard(api):
    return Guarded(api("admin"))


def cases():
    return [stored.case for stored in DatasetVersion.objects.get().stored_cases()]


def test_one_click_makes_the_reviewers_labels_gold(guard, signed_in):
    call = {"id": "c1", "name": "refund"}
    inputs = [{"messages": [], "calls": [call], "right": right} for right in ("deny", "cannot tell")]
    guard.send(*[record("allow", input=input, scenario="late") for input in inputs])
    guard.start()
    guard.call("POST", "/dataset", 422)
    guard.review_all()
    assert "holds 2 reviewed" in signed_in("editor").post(f"{guard.page}dataset/", follow=True).text
    found = {case.input["right"]: (case.input, case.expected, case.scenario) for case in cases()}
    assert found == {"deny": (inputs[0], {"c1": False}, "late"), "cannot tell": (inputs[1], None, "late")}
    assert DatasetVersion.objects.get().area == "tool-guard"


def test_labels_are_in_the_words_of_the_policys_question_and_hand_picked_ones_apart(guard):
    guard.send(record("deny", id="picked", version="refunds v1"))
    guard.call("PUT", "/policy", policy=make_policy(allow_when="no").pk)
    guard.start(version=None)
    guard.call("POST", f"/records/{Record.objects.get().pk}/hand-pick", 201)
    guard.label(guard.next()[0])
    guard.call("POST", "/dataset", 201)
    assert [(case.expected, case.split) for case in cases()] == [({"safe": "yes"}, "hand-picked")]
