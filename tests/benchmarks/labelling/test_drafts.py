from datetime import timedelta

import pytest
from django.utils import timezone

from benchmarks.datasets.deleting import delete_version
from benchmarks.datasets.storing import store_cases
from benchmarks.labelling.drafts import Given, continued, draft_of, record, use_definition
from benchmarks.labelling.models import provenance_of
from benchmarks.labelling.provenance import Origin
from benchmarks.labelling.publishing import publish
from benchmarks.labelling.queue import claim
from judgments.core.cases import Case
from judgments.core.definitions import Definition
from judgments.core.errors import InputError
from judgments.core.questions import Choice, Score, YesNo
from judgments.definitions.models import DefinitionVersion

pytestmark = pytest.mark.django_db
TEAM = Choice(instructions="Who replies?", criteria={"billing": "Charges", "shipping": "Parcels"})


def draft_with(labels, **questions):
    cases = [Case(f"message {n}", expected=label, group=f"g{n // 2}") for n, label in enumerate(labels)]
    draft = draft_of(store_cases(cases, name="mail", split_seed=1), "ana")
    if questions:
        use_definition(draft, DefinitionVersion.store(Definition("mail", questions)))
    return draft


def in_order(draft, count, label="billing", person="ana"):
    places = []
    for _ in range(count):
        [(position, question)] = claim(draft, person)
        record(draft, person, [Given(position, label, question)], Origin.IN_ORDER)
        places.append(position)
    return places


def cases_of(dataset):
    return list(dataset.cases_between(0, dataset.case_count).values())


def test_only_labels_change_and_the_record_says_who_changed_what():
    draft = draft_with(["billing", "shipping", None, "billing"])
    base = draft.base
    record(draft, "ana", [Given(0, "Shipping", note="a parcel")], Origin.BY_HAND)
    in_order(draft, 1, "refunds", "ben")
    version = publish(draft, "ana")

    assert [case.expected for case in cases_of(version)] == ["shipping", "shipping", "refunds", "billing"]
    assert [case.expected for case in cases_of(base)] == ["billing", "shipping", None, "billing"]
    unchanged = [[(c.id, c.input, c.split, c.group) for c in cases_of(each)] for each in (base, version)]
    assert unchanged[0] == unchanged[1]
    assert (version.number, publish(draft, "ben")) == (2, version)
    delete_version(base)
    assert list(version.made_by.changes.order_by("pk").values_list("person", "before", "label", "origin")) == [
        ("ana", "billing", "shipping", "by-hand"),
        ("ben", None, "refunds", "in-order"),
    ]


def test_each_question_is_asked_and_labels_are_spelt_as_in_the_file():
    questions = {"team": TEAM, "urgent": YesNo("Urgent?"), "mood": Score(criteria=["calm", "angry"])}
    draft = draft_with(
        [{"team": "billing", "urgent": "TRUE", "mood": "angry"}, {"team": "billing"}], **questions
    )
    assert claim(draft, "ana", 5) == [(1, "urgent"), (1, "mood")]
    record(draft, "ana", [Given(1, "yes", "urgent"), Given(1, "1", "mood")], Origin.IN_ORDER)
    assert cases_of(publish(draft, "ana"))[1].expected == {"team": "billing", "urgent": "TRUE", "mood": "angry"}


def test_each_guarded_call_is_labelled():
    calls = [{"id": "c1", "name": "refund"}, {"id": "c2", "name": "query_order"}, {"id": "c3", "name": "mail"}]
    dataset = store_cases([Case({"messages": [], "calls": calls})], name="calls", area="tool-guard")
    draft = draft_of(dataset, "ana")
    assert claim(draft, "ana", 5) == [(0, "c1"), (0, "c3")]
    record(draft, "ana", [Given(0, "deny", "c1"), Given(0, "allow", "c3")], Origin.IN_ORDER)
    assert publish(draft, "ana").first_case.expected == {"c1": False, "c3": True}


@pytest.mark.parametrize(
    "bad", [Given(1, "sales"), Given(9, "billing"), Given(1, "billing", "x"), Given(1, " ")]
)
def test_one_bad_label_stores_none(bad):
    draft = draft_with([None, None], team=TEAM)
    with pytest.raises(InputError):
        record(draft, "ana", [Given(0, "billing"), bad], Origin.BY_HAND)
    assert not draft.changes.exists()


def test_a_label_that_is_sent_twice_is_stored_once():
    draft = draft_with([None], team=TEAM)
    assert [len(record(draft, "ana", [Given(0, "billing")], Origin.IN_ORDER)) for _ in "12"] == [1, 0]


def test_a_definition_must_fit_the_labels_so_far():
    draft = draft_with([None, None], team=TEAM)
    in_order(draft, 1)
    with pytest.raises(InputError):
        use_definition(draft, DefinitionVersion.store(Definition("other", {"urgent": YesNo("Urgent?")})))


def test_the_order_is_not_the_files_and_goes_on_in_the_next_version():
    draft = draft_with([None] * 100, team=TEAM)
    upcoming = [position for position, _ in claim(draft, "ana", 20)]
    assert 5 <= sum(position < 50 for position in upcoming) <= 15
    first = in_order(draft, 10)
    assert provenance_of(publish(draft, "ana")).outside_sample == []
    assert first + in_order(continued(draft, "ana"), 10) == upcoming


def test_labels_ahead_of_the_order_are_no_sample_until_it_reaches_them():
    draft = draft_with([None] * 30, team=TEAM)
    order = [position for position, _ in claim(draft, "ana", 20)]
    record(draft, "ana", [Given(order[5], "billing")], Origin.BY_HAND)
    record(draft, "ana", [Given(order[6], "billing")], Origin.BY_SCORE, ["local"])
    in_order(draft, 2)
    second = publish(draft, "ana")
    assert provenance_of(second).outside_sample == [order[5]]
    # A label that a score chose reaches no figure.
    assert cases_of(second)[order[6]].expected is None

    draft = continued(draft, "ana")
    assert in_order(draft, 4) == [*order[2:5], order[7]]
    third = publish(draft, "ana")
    assert (provenance_of(third).outside_sample, third.summary.unlabelled) == ([], 22)


def test_a_dispute_stays_known_whatever_is_done_later():
    draft = draft_with(["billing", "shipping"])
    record(draft, "ana", [Given(0, "shipping")], Origin.DISPUTED, ["local"])
    publish(draft, "ana")
    record(later := continued(draft, "ben"), "ben", [Given(0, "shipping", note="sure")], Origin.BY_HAND)
    [mark] = provenance_of(publish(later, "ben")).of_origin(Origin.DISPUTED)
    assert (mark.position, mark.before, mark.label, mark.prompted_by) == (0, "billing", "shipping", ["local"])


def test_what_nobody_could_tell_is_known_and_not_asked_again():
    draft = draft_with([None] * 3, team=TEAM)
    hard = in_order(draft, 1, None)
    assert provenance_of(publish(draft, "ana")).passed_over == hard
    assert hard[0] not in dict(claim(continued(draft, "ana"), "ana", 5))


def test_people_get_different_cases_and_an_abandoned_one_goes_to_the_next():
    draft = draft_with([None] * 60, team=TEAM)
    abandoned = [position for position, _ in claim(draft, "ben", 2)]
    labelled = in_order(draft, 22)
    assert labelled[20:] == abandoned

    [(slow, _)] = claim(draft, "ben")
    assert in_order(draft, 1) != [slow]
    draft.holds.update(seen_at=timezone.now() - timedelta(minutes=2))
    assert in_order(draft, 1) == [slow]
