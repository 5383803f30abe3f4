"""Labels that are no uniform sample are not passed off as one."""

import pytest

from benchmarks.labelling.drafts import Given, draft_of, record
from benchmarks.labelling.order import lacking_in
from benchmarks.labelling.provenance import Origin
from benchmarks.labelling.publishing import publish
from benchmarks.reports.findings import cautions
from benchmarks.reports.report import report_of
from benchmarks.runs.reuse import rescore
from judgments.core.cases import Case
from judgments.core.errors import InputError
from judgments.core.limits import Limits
from tests.benchmarks.calibration.test_calibrating import calibrated
from tests.benchmarks.running import GUARD, ROUTING, recorded_run

pytestmark = pytest.mark.django_db
CASES = 400


def labelled_run(definition, answers, labels, places):
    """Every label that is given agrees with the backend. `places` are those in the random order."""
    cases = [Case(f"message number {number}") for number in range(CASES)]
    run = recorded_run(cases, definition, {"a": answers * (CASES // 2)})
    draft = draft_of(run.dataset, "ana")
    order = [case.position for case in lacking_in(draft)]
    given = [Given(order[place], labels[order[place] % 2] if can_tell else None) for place, can_tell in places]
    record(draft, "ana", given, Origin.BY_HAND)
    return rescore(run, publish(draft, "ana"))


def routed(places):
    return labelled_run(ROUTING, [("a", 0.9), ("b", 0.9)], "ab", places)


def test_labels_in_random_order_certify():
    assert calibrated(routed((place, True) for place in range(200))).certified


def test_picked_labels_certify_nothing():
    with pytest.raises(InputError, match="200 cases that did not come up for labelling at random"):
        calibrated(routed((place, True) for place in range(1, 201)))


def test_a_report_says_where_its_labels_are_no_sample():
    def doubts(run):
        return " ".join(caution for caution in cautions(report_of(run)) if "may not hold" in caution)

    assert doubts(routed([(0, True), (1, True)])) == ""
    mixed = doubts(routed([(0, True), (1, False), (5, True), (6, True)]))
    assert "include 2 cases that did not come up" in mixed
    assert "leave out 1 case" in mixed
    half = recorded_run([Case("one", expected="a"), Case("two")], ROUTING, {"a": [("a", 0.9)] * 2})
    assert "the file labels only 1 case" in doubts(half)


def test_passing_over_the_hard_cases_certifies_nothing(signed_in):
    run = routed((place, place % 8 > 0) for place in range(CASES))
    assert not calibrated(run).certified
    assert "assumes a mistake on 50 cases" in signed_in().get(f"/runs/{run.pk}/threshold/").text


@pytest.mark.parametrize(("every", "is_certified"), [(CASES, True), (8, False)])
def test_a_guard_answers_for_them_under_both_limits(every, is_certified, signed_in):
    run = labelled_run(GUARD, [0.9, 0.1], ["yes", "no"], ((place, place % every > 0) for place in range(CASES)))
    assert calibrated(run, Limits(None, 0.05, 0.05)).certified == is_certified
    assert signed_in().get(f"/runs/{run.pk}/threshold/").status_code == 200
