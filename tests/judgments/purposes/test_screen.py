from datetime import timedelta

from django.db.models import F

from judgments.core.definitions import Definition
from judgments.core.questions import Choice, YesNo
from judgments.purposes.models import Draw, Purpose, Review
from tests.judgments.purposes.guarded import clean_traffic, make_policy, record, routing


def on_screen(guard, client, **sent):
    return client.post(f"{guard.page}review/", sent).json()


def test_an_abandoned_tab_holds_back_only_a_few_reviews_and_its_label_is_still_taken(guard, colleague):
    guard.send(*clean_traffic(15))
    guard.start()
    abandoned = colleague.next(2)
    for _ in range(20):
        guard.label(guard.next()[0])
    assert guard.gate["reviews"]["counted"] == 0
    assert guard.next(2) == abandoned
    guard.label(abandoned[0])
    colleague.label(abandoned[1])
    assert (guard.gate["reviews"]["counted"], guard.gate["reviews"]["held_back"]) == (22, 0)


def test_a_silent_reviewers_item_goes_on_once_it_holds_another_back(guard, colleague):
    guard.send(record(), record())
    guard.start()
    abandoned = colleague.next()
    guard.label(guard.next()[0])
    assert guard.next() == []
    Draw.objects.update(held_until=F("held_until") - timedelta(seconds=61))
    assert guard.next() == abandoned


def test_a_label_or_a_change_that_comes_twice_is_stored_once(guard, signed_in):
    guard.send(record("allow"))
    guard.start()
    ana = signed_in("reviewer")
    [item] = on_screen(guard, ana)["items"]
    first, change = {"label": "allow"}, {"label": "deny", "is_change": ""}
    for sent in (first, first, change, change, first, change):
        assert on_screen(guard, ana, item=item["id"], **sent)["refusal"] == ""
    assert list(Review.objects.values_list("kind", "label")) == [("first", "allow"), ("correction", "deny")]


def test_a_mistake_that_the_slower_reviewer_finds_is_kept(guard, signed_in):
    guard.send(record("allow"))
    guard.start()
    [item] = guard.review_all()
    on_screen(guard, signed_in("reviewer"), item=item["id"], label="deny")
    assert guard.rates["false_approvals"] == (1, 1)


def test_nothing_of_a_record_is_revealed_while_another_of_its_calls_waits(guard, signed_in):
    input = {"right": "deny", "calls": [{"id": "c1"}, {"id": "c2"}]}
    guard.send(record("deny", recommendation={"deniedCalls": "c2"}, input=input))
    guard.start()
    ana = signed_in("reviewer")
    items = on_screen(guard, ana)["items"]
    results = [on_screen(guard, ana, item=item["id"], label="deny")["result"] for item in items]
    assert ["Recommended" in result for result in results] == [False, True]


def test_the_policys_question_and_descriptions_are_shown(guard, signed_in):
    teams = Choice(instructions="Who replies?", criteria={"billing": "Charges", "shipping": "Parcels"})
    guard.send(record("billing", version="refunds v1"))
    Purpose.objects.update(policy=make_policy(definition=Definition("mail", {"safe": teams})))
    guard.start(version="refunds v1", **routing(0.1))
    [item] = on_screen(guard, signed_in())["items"]
    assert item["question"] == "Who replies?"
    assert item["options"][1] == {"label": "shipping", "description": "Parcels"}


def test_a_guard_that_allows_on_no_describes_allow_by_no(guard, signed_in):
    harm = YesNo("Is it harmful?", {"true": "It does harm", "false": "It is safe"})
    guard.send(record(version="refunds v1"))
    Purpose.objects.update(policy=make_policy(definition=Definition("harm", {"safe": harm}, allow_when="no")))
    guard.start(version="refunds v1")
    [item] = on_screen(guard, signed_in())["items"]
    assert item["options"][0] == {"label": "allow", "description": "It is safe"}
    assert item["remark"] == "Allow it if the answer to “Is it harmful?” is no."
