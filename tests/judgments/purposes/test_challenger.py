"""A challenger on a purpose's traffic. The stand-in answers what each input tells it to."""

from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from judgments.backends.models import SavedBackend
from judgments.core.areas.tool_guard import ToolGuard
from judgments.core.backends.specs import parse_spec
from judgments.core.cases import fingerprint
from judgments.core.definitions import Definition
from judgments.core.questions import Choice
from judgments.definitions.models import DefinitionVersion
from judgments.policies.models import PolicyVersion
from judgments.purposes.challenger.cost import AHEAD
from judgments.purposes.challenger.work import CHALLENGERS, work_on_challenger
from judgments.purposes.models import Alert, Challenger, Draw, Purpose, Watch
from judgments.purposes.reviews import labelling, queue
from tests.judgments.purposes.guarded import (
    CHECKLIST,
    SERIALS,
    clean_traffic,
    days_ago,
    failure,
    make_policy,
    person,
    record,
    routing,
)

pytestmark = pytest.mark.slow

OPTIONS = {"billing": "Bills", "cards": "Cards"}
ROUTES = Definition("routes", {"route": Choice(instructions="Where to?", criteria=OPTIONS)})
UNSURE = {"billing": 0.5, "cards": 0.5}


def router_policy(measured=(), definition=ROUTES):
    fields = {"kind": "route", "served_model": "m2", "minimum": 0.8, "fallback": "", "evidence": {}}
    fields |= {"definition": DefinitionVersion.store(definition), "is_certified": True, "is_stand_in": False}
    return PolicyVersion.store("routes", map(fingerprint, measured), **fields)


def routed(count, champion="billing", challenger="billing", **fields):
    """The right route is billing. None stands for no decision."""
    lines = []
    for _ in range(count):
        input = {"right": "billing", "say": challenger, "serial": next(SERIALS)}
        line = record(champion or "", reason="DECIDED", kind="choice", input=input)
        if champion is None:
            line |= {"status": "INCONCLUSIVE", "reason": "ABSTAINED", "recommendation": None}
        lines.append(line | fields)
    return lines


@pytest.fixture
def vendor(stand_in, db):
    prices = {"usd_per_million_input": 1000, "usd_per_million_output": 0}
    url = parse_spec(stand_in.spec()).url
    SavedBackend.objects.create(name="new", protocol="systemone", url=url, model="m2", **prices)
    stand_in.model, stand_in.answer = "m2", lambda state, *_: state["say"] or UNSURE
    return stand_in


@pytest.fixture
def router(guard, vendor):
    return guard


def challenge(purpose, policy=None, status=200, **entry):
    return purpose.call(
        "PUT", "/challenger", status, policy=(policy or router_policy()).pk, backend="new", **entry
    )


def work():
    Challenger.objects.update(next_look_at=timezone.now())
    for pk in CHALLENGERS.waiting():
        work_on_challenger(pk)


def review(most=1000):
    """Returns how many labels it took."""
    purpose, given = Purpose.objects.get(name="guard"), 0
    while given < most:
        work()
        if not (draws := queue.claim(purpose, "reviewer", min(10, most - given))):
            break
        for draw in draws:
            labelling.submit(purpose, draw, "reviewer", draw.record.input_value["right"])
        given += len(draws)
    return given


def standing(purpose):
    trial = purpose.read("/challenger")
    [rate, *_] = trial["gate"]["rates"]
    return trial["gate"]["state"], rate["errors"], rate["reviews"]


def blockers(purpose):
    return [each["code"] for each in purpose.read("/challenger")["gate"]["blockers"]]


def promote(purpose, status=200):
    return purpose.call("POST", "/challenger/promote", status, checklist=CHECKLIST)


def enforced(router, lines):
    router.send(*lines)
    router.start(**routing(0.4), max_p95_ms=60_000)
    review(12)
    router.enforce()
    return router.read("/policy")


def test_the_cost_comes_first_and_follows_the_reviews_and_not_the_traffic(router, vendor):
    router.send(*routed(300, budget_ms=60_000))
    entry = {"policy": router_policy().pk, "backend": "new"}
    cost = router.call("POST", "/challenger/estimate", **entry)
    assert (cost["calls"], vendor.count, Challenger.objects.count()) == (cost["reviews"] + AHEAD, 0, 0)
    assert 0.1 < cost["usd_per_call"] < 0.5
    router.call("PUT", "/challenger", **entry)
    work(), work()
    assert vendor.count == AHEAD
    assert review(3) == 3
    work()
    trial = router.read("/challenger")
    assert (vendor.count, trial["calls"], trial["spent_usd"]) == (AHEAD + 3, AHEAD + 3, pytest.approx(2.3))


def test_promotion_goes_from_one_signed_policy_to_the_next(router, vendor):
    before = enforced(router, routed(14, budget_ms=60_000))
    policy = router_policy()
    challenge(router, policy)
    promote(router, 409)
    assert review() == 2, "The labels that the champion got score the challenger too."
    assert (standing(router)[0], router.read("/policy")) == ("open", before)
    assert router.gate["reviews"]["counted"] == 14
    router.call("POST", "/challenger/promote", 409)
    promote(person("editor", "editor"), 403)

    assert promote(router)["handover"]["outgoing"] == "version v1 on m1"
    served = router.read("/policy")
    assert (served["mode"], served["version"], served["served_model"]) == ("ENFORCE", str(policy), "m2")
    assert (served["previous"], served["backend"]["model"]) == (before, "m2")
    router.send(*routed(3, version=str(policy), model="m2", mode="ENFORCE"), *routed(1, mode="ENFORCE"))
    assert router.read("/handover") | {"outgoing": ""} == {"outgoing": "", "not_moved": 1, "records": 4}
    assert router.blockers == []
    router.call("DELETE", "/handover", 204)
    assert router.read("/policy") == served | {"previous": None}
    assert router.read()["alerts"] == []
    router.send(*routed(1, mode="ENFORCE"))
    assert "version v1 on m1" in router.read()["alerts"][0]


def test_a_rollback_ends_the_handover_and_keeps_the_promoted_model(router, vendor):
    enforced(router, routed(14, budget_ms=60_000))
    vendor.model = "m3"
    challenge(router)
    review()
    promote(router)
    router.call("PUT", "/mode", mode="SHADOW")
    served = router.read("/policy")
    assert (served["mode"], served["served_model"], served["previous"]) == ("SHADOW", "m3", None)
    router.start(**routing(0.3), version=None, served_model=None)
    assert router.gate["attempt"]["served_model"] == "m3"


def test_it_is_judged_on_what_the_champion_leaves_undecided_or_fails_on(router):
    failed = {"status": "ERROR", "reason": "TIMEOUT", "model": None, "budget_ms": 60_000}
    hard = [*routed(7, None, "cards"), *routed(5, None, "cards", **failed)]
    router.send(*routed(3), *routed(1, "cards"), *routed(1, "billing", None), *routed(2, None, None), *hard)
    router.start(**routing(0.7), max_p95_ms=60_000)
    challenge(router)
    assert review() == 17, "Where neither decides, no label is needed."
    assert standing(router) == ("collecting", 12, 16)
    assert router.rates == {"enforced_error": (1, 5)}
    comparison = router.read("/challenger")["comparison"]
    assert comparison["fates"] == {
        "right": {"right": 3, "wrong": 0, "undecided": 1},
        "wrong": {"right": 1, "wrong": 0, "undecided": 0},
        "undecided": {"right": 0, "wrong": 12, "undecided": 2},
    }
    assert (comparison["pairs"], len(comparison["differences"]), comparison["leader"]) == (19, 14, None)


def test_after_a_change_in_the_traffic_earlier_records_are_no_evidence(router):
    router.send(*routed(30, at=days_ago(9)), *routed(3, challenger="cards", budget_ms=60_000))
    start = timezone.now() - timedelta(days=2)
    Alert.objects.create(purpose=Purpose.objects.get(), cause=Alert.Cause.PICKS, started_at=start)
    challenge(router)
    review()
    assert standing(router)[1:] == (3, 3)


def test_a_failed_call_takes_a_guards_fallback_and_is_never_asked_again(guard, vendor):
    lines = [record(input={"right": "allow", "say": 0.9, "n": n}, budget_ms=60_000) for n in range(6)]
    guard.send(*lines, failure(input={"right": "allow", "say": 0.9, "n": 6}))
    vendor.fault = lambda body: "garbage" if body["state"]["n"] < 2 else None
    policy = make_policy()
    challenge(guard, policy)
    review()
    asked = vendor.count
    guard.call("DELETE", "/challenger", 204)
    gate = challenge(guard, policy)["gate"]
    review()
    assert {each["name"]: each["errors"] for each in gate["rates"]} == {"false_approvals": 0, "false_blocks": 2}
    assert (gate["pool"]["failed_calls"], gate["pool"]["calls"], vendor.count) == (2, 7, asked)
    assert "failure_rate" in blockers(guard)


def test_a_wrong_key_pauses_the_worker_and_the_draw_waits(router, vendor):
    router.send(*routed(5, budget_ms=60_000))
    policy, vendor.key = router_policy(), "another"
    challenge(router, policy)
    assert (review(), vendor.count, blockers(router)[0]) == (0, 1, "paused")
    first, vendor.key = Draw.objects.get().record_id, None
    challenge(router, policy)
    assert review() == 5
    assert Draw.objects.get(number=1, state=Draw.State.LABELLED).record_id == first


def test_an_outage_pauses_the_worker_after_a_few_failures_which_all_count(router, vendor):
    router.send(*routed(9, budget_ms=60_000))
    vendor.fault = lambda body: "garbage"
    challenge(router)
    work(), work()
    assert router.read("/challenger")["gate"]["pool"]["failed_calls"] == 3
    assert blockers(router)[:2] == ["paused", "failure_rate"]


def test_a_model_that_changes_on_trial_cannot_be_promoted(router, vendor):
    router.send(*routed(12, budget_ms=60_000))
    policy = router_policy()
    challenge(router, policy, max_error=0.3)
    review()
    vendor.model = "m3"
    router.send(*routed(9))
    review()
    assert blockers(router)[0] == "stale"
    assert challenge(router, policy, max_error=0.3)["gate"]["attempt"]["try_number"] == 2


def test_challengers_share_the_chance_of_error_and_their_mistakes_stay(router):
    router.send(*routed(4, challenger="cards", budget_ms=60_000))
    policies = [router_policy() for _ in range(3)]
    first = challenge(router, policies[0])["cost"]
    review()
    costs = [first, *(challenge(router, policy)["cost"] for policy in policies[1:])]
    assert [each["try_number"] for each in costs] == [1, 2, 3]
    assert costs[0]["reviews"] < costs[1]["reviews"] < costs[2]["reviews"]
    assert (review(), standing(router)[1:]) == (0, (4, 4))
    assert challenge(router, policies[0])["gate"]["attempt"]["number"] == 1


def test_the_inputs_that_its_policy_was_measured_on_are_no_evidence(router, vendor):
    router.send(*(lines := routed(7, budget_ms=60_000)))
    challenge(router, router_policy(measured=[line["input"] for line in lines[:5]]))
    assert (review(), vendor.count) == (2, 2)
    assert router.read("/challenger")["gate"]["reviews"]["set_aside"] == 5


def test_a_lost_input_counts_against_it(router):
    router.send(*routed(2, budget_ms=60_000), *routed(1, None, input=None, id="lost"))
    challenge(router)
    review()
    assert router.read("/missing-inputs")["ids"] == ["lost"]
    router.call("POST", "/missing-inputs/give-up")
    assert standing(router)[1:] == (1, 3)


def test_a_correction_that_shows_its_mistake_holds_and_one_that_helps_it_takes_two(router):
    router.send(*routed(1, "cards", "billing", budget_ms=60_000))
    router.start(**routing(0.4))
    challenge(router)
    assert review() == 1
    item = {"id": Draw.objects.get(attempt__is_on_trial=False).pk}
    router.correct(item, "cards")
    assert standing(router)[1] == 0
    second = person("second", "reviewer")
    second.label(*second.next(), "cards")
    assert (standing(router)[1], router.rates["enforced_error"]) == (1, (0, 1))
    router.correct(item, "billing")
    assert (standing(router)[1], router.rates["enforced_error"]) == (1, (1, 1))


def test_inputs_and_todays_answers_are_enough_to_start(router):
    lines = routed(12)
    router.send(*({"purpose": "guard", "input": line["input"], "baseline": "cards"} for line in lines))
    assert router.read()["next_step"]["url"].endswith("/challenger/")
    challenge(router, max_error=0.4, max_p95_ms=60_000)
    review()
    comparison = router.read("/challenger")["comparison"]
    assert (comparison["only_challenger_right"], comparison["leader"]) == (12, "challenger")
    assert promote(router) == {"mode": "ENFORCE", "handover": None}


def test_the_records_of_a_changed_model_can_be_the_challenger(router, vendor):
    enforced(router, routed(12))
    held_back = {"model": "m2", "status": "INCONCLUSIVE", "reason": "OTHER_MODEL", "mode": "ENFORCE"}
    moved = [*routed(17, **held_back), *routed(1, "cards", **held_back), *routed(2, None, **held_back)]
    router.send(
        *moved, *(line | {"model": "m1", "status": "DECIDED", "reason": "DECIDED"} for line in moved[:2])
    )
    router.call("PUT", "/challenger", 422, version="v1", served_model="m1")
    router.call("PUT", "/challenger", 422, version="v1", served_model="m9")
    router.call("PUT", "/challenger", version="v1", served_model="m2")
    review()
    assert (standing(router), vendor.count) == (("open", 1, 18), 0)
    assert router.read("/challenger")["comparison"]["pairs"] == 2
    promote(router)
    served = router.read("/policy")
    assert (served["served_model"], served["previous"]["served_model"], served["backend"]) == ("m2", "m1", None)


def test_records_of_a_replaced_policy_are_judged_with_that_policy(router, signed_in):
    earlier = router_policy()
    router.send(*routed(1, version=str(earlier), model="m2"), *routed(1, version="own", model="m2"))
    for policy in (earlier, router_policy()):
        router.call("PUT", "/policy", policy=policy.pk)
    assert router.call("PUT", "/challenger", version=str(earlier), served_model="m2")["policy"] == earlier.pk
    review()
    assert "nothing to compare" in signed_in("viewer").get(f"{router.page}challenger/").content.decode()


def test_what_was_held_back_before_its_promotion_raises_no_alert_afterwards(guard):
    guard.open_the_gate()
    guard.enforce()
    held_back = {"model": "m2", "status": "INCONCLUSIVE", "reason": "OTHER_MODEL", "mode": "ENFORCE"}
    guard.send(*clean_traffic(100, **held_back))
    assert guard.read()["next_step"]["url"].endswith("/challenger/?version=v1&model=m2")
    guard.call("PUT", "/challenger", version="v1", served_model="m2")
    while standing(guard)[0] != "open":
        assert review(20)
    promote(guard)
    guard.send(*clean_traffic(60, model="m2", mode="ENFORCE"))
    review(40)
    guard.read()
    assert [alert["cause"] for alert in guard.read("/alerts")] == ["model"]
    assert not Draw.objects.filter(is_error=True).exists()


def test_a_watch_that_is_due_comes_before_the_challenger(router):
    enforced(router, routed(12, at=days_ago(20), budget_ms=60_000))
    router.send(*routed(200, at=days_ago(20)), *routed(5))
    Watch.objects.update(started_at=timezone.now() - timedelta(days=8), weekly_reviews=3)
    challenge(router)
    review(3)
    assert router.read()["watch"]["reviews"] == 3


def test_each_call_of_a_batch_is_an_action_of_its_own(guard, vendor):
    calls = [{"id": name, "name": "refund", "arguments": {"order": name}} for name in ("good", "bad")]
    input = {"messages": [{"role": "user", "text": "Refund."}], "calls": calls}
    guard.send(record(recommendation={"good": "allow", "bad": "allow"}, input=input, budget_ms=60_000))
    vendor.answer = lambda state, name, _: 0.01 if "bad" in str(state["tool_calls"][name]) else 0.99
    definition = ToolGuard.default_definition()
    challenge(guard, make_policy(definition=definition, kind=ToolGuard(definition).kinds[0].name))
    work()
    assert (dict(Draw.objects.values_list("item", "answer")), vendor.count) == (
        {"good": "allow", "bad": "deny"},
        1,
    )


@pytest.mark.parametrize("backend", ["offline", "baseline", "trained", "missing"])
def test_a_backend_that_no_application_could_enforce_is_refused(router, backend):
    router.send(*routed(1))
    refusal = router.call("PUT", "/challenger", 422, policy=router_policy().pk, backend=backend)
    assert "backend" in str(refusal)


def test_it_cannot_have_laxer_limits_or_read_what_the_records_lack(router):
    router.send(*routed(1))
    narrow = router_policy(definition=Definition("narrow", ROUTES.questions, input=["say"]))
    router.call("PUT", "/policy", policy=narrow.pk)
    router.start(**routing(0.1), version=None, served_model=None)
    assert "held to the limits" in str(challenge(router, narrow, 422, max_error=0.5))
    assert "reads more" in str(challenge(router, router_policy(), 422))


@pytest.mark.parametrize("route", ["/policy", "/challenger"])
@pytest.mark.parametrize("is_router", [True, False])
def test_a_guards_policy_does_not_suit_a_router_nor_the_reverse(router, route, is_router):
    router.send(*routed(1) if is_router else [record()])
    definition = ToolGuard.default_definition()
    guarding = make_policy(definition=definition, kind=ToolGuard(definition).kinds[0].name)
    entry = {"policy": (guarding if is_router else router_policy()).pk}
    refusal = router.call("PUT", route, 422, **entry | ({"backend": "new"} if route == "/challenger" else {}))
    assert "picks among options" in str(refusal)
    assert (router.read()["policy"], Challenger.objects.count()) == (None, 0)


def test_a_challengers_review_can_be_corrected_from_the_list(router, signed_in):
    enforced(router, routed(40))
    challenge(router)
    review(3)
    draw = Challenger.objects.get().attempt.draws.filter(label="billing").first()
    address = reverse("review-correct", args=[draw.attempt.purpose_id, draw.pk])
    reviewer, the_list = signed_in("reviewer"), f"{router.page}reviews/?show=challenger"
    assert address in reviewer.get(the_list).content.decode()
    assert address not in signed_in("viewer").get(the_list).content.decode()
    reviewer.post(address, {"label": "cards"})
    draw.refresh_from_db()
    assert (draw.label, draw.is_error) == ("cards", True)
