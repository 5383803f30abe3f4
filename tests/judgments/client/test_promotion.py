"""After a promotion, each model is enforced under its own policy, and no call takes the fallback for it."""

from contextlib import contextmanager

import pytest

from evalsite.client import Client
from judgments.core.backends.specs import parse_spec
from tests.install import wait_for
from tests.stand_in import StandIn

SAFE = {"name": "refunds", "questions": {"safe": {"type": "noul", "instructions": "Is it safe?"}}}
REWORDED = {"name": "refunds", "questions": {"safe": {"type": "noul", "instructions": "Is it harmless?"}}}


def signed(version, model, high, definition=SAFE, **more):
    policy = {"mode": "ENFORCE", "version": version, "served_model": model, "definition": definition}
    return policy | {"thresholds": {"low": high, "high": high}, "fallback": "deny"} | more


OLD = signed("old v1", "m1", 0.5)


def promoted(at=None, definition=SAFE, **options):
    """The stand-in says 0.7, which the old policy allows and this one denies."""
    url = at and parse_spec(at.spec()).url
    backend = at and {"protocol": "systemone", "model": "m2", "url": url, "options": options}
    return signed("new v1", "m2", 0.9, definition, backend=backend, previous=OLD)


def as_vendor(stand_in, **aliases):
    """It answers as the model that is asked for."""

    def take_model(body):
        stand_in.model = aliases.get(body["model"], body["model"])

    stand_in.fault, stand_in.answer = take_model, lambda *_: 0.7
    return stand_in


@pytest.fixture
def vendor(stand_in):
    stand_in.key = "first-key"
    return as_vendor(stand_in)


@pytest.fixture
def other_vendor():
    with StandIn(key="second-key") as server:
        yield as_vendor(server)


@contextmanager
def application(server, backend, **options):
    server.policy = server.policy or OLD
    with Client(server.url, "token", refresh_s=0.02) as client:
        yield client.guard(
            "refunds", backend=backend, key="first-key", definition=SAFE, budget_ms=20_000, **options
        )


def serve(server, guard, policy):
    server.policy = policy
    wait_for(
        lambda: (guard.policy.version, bool(guard.policy.previous)) == (policy["version"], "previous" in policy)
    )


def call(guard):
    judgment = guard.check("refund").judgment
    return judgment.policy.version, judgment.decision.model, judgment.reason


UNDER_OLD, UNDER_NEW = ("old v1", "m1", "ALLOW"), ("new v1", "m2", "DENY")


def calls_until_new(guard):
    seen = []
    wait_for(lambda: seen.append(call(guard)) or seen[-1] == UNDER_NEW)
    return set(seen)


def test_a_new_model_at_the_same_address_takes_no_change_to_the_application(server, vendor):
    with application(server, f"systemone:m1@{vendor.url}") as guard:
        assert call(guard) == UNDER_OLD
        serve(server, guard, promoted(vendor, effort="low"))
        assert calls_until_new(guard) <= {UNDER_OLD, UNDER_NEW}
        assert vendor.requests[-1].body["effort"] == "low"
        serve(server, guard, {key: value for key, value in server.policy.items() if key != "previous"})
        assert call(guard) == UNDER_NEW
    with application(server, f"systemone:m1@{vendor.url}") as restarted:
        assert call(restarted) == UNDER_NEW


def test_an_address_that_only_evalsite_names_is_never_called(server, vendor, other_vendor):
    with application(server, f"systemone:m1@{vendor.url}") as guard:
        serve(server, guard, promoted(other_vendor))
        assert [call(guard), call(guard)] == [UNDER_OLD] * 2
    assert (vendor.count, other_vendor.count) == (2, 0)


def test_a_second_backend_is_asked_only_once_promoted_and_with_its_own_key(server, vendor, other_vendor):
    second = {"challenger": f"systemone:m2@{other_vendor.url}", "challenger_key": "second-key"}
    with application(server, f"systemone:m1@{vendor.url}", **second) as guard:
        assert (call(guard), other_vendor.count) == (UNDER_OLD, 0)
        serve(server, guard, promoted(other_vendor))
        assert call(guard) == UNDER_NEW
    assert [each.headers["Authorization"] for each in vendor.requests] == ["Bearer first-key"]
    assert [each.headers["Authorization"] for each in other_vendor.requests] == ["Bearer second-key"]


@pytest.mark.parametrize("trouble", ["unknown_model", 403, "another model"])
def test_a_new_model_that_the_application_cannot_use_costs_no_call_its_decision(
    server, vendor, trouble, monkeypatch
):
    monkeypatch.setattr("judgments.client.connections.FIRST_REST_S", 60)
    if trouble == "another model":
        as_vendor(vendor, m2="m3")
    else:
        take_model = vendor.fault
        vendor.fault = lambda body: trouble if body["model"] == "m2" else take_model(body)
    with application(server, f"systemone:m1@{vendor.url}") as guard:
        serve(server, guard, promoted(vendor))
        assert {call(guard) for _ in range(10)} == {UNDER_OLD}
    assert [each.body["model"] for each in vendor.requests].count("m2") == 1


@pytest.mark.parametrize("definition", [SAFE, REWORDED])
def test_an_alias_is_judged_under_the_policy_of_whichever_model_answers(server, vendor, definition):
    server.policy = promoted(definition=definition)
    with application(server, f"systemone:latest@{vendor.url}") as guard:
        for model, expected in [("m1", UNDER_OLD), ("m2", UNDER_NEW), ("m1", UNDER_OLD)]:
            as_vendor(vendor, latest=model)
            assert [call(guard), call(guard)] == [expected] * 2
            asked = (definition if model == "m2" else SAFE)["questions"]["safe"]["instructions"]
            assert vendor.requests[-1].body["questions"]["safe"]["instructions"] == asked
        assert vendor.count == (6 if definition == SAFE else 9)
        as_vendor(vendor, latest="m3")
        assert call(guard)[1:] == ("m3", "OTHER_MODEL")


def test_fields_written_for_one_model_are_not_sent_to_another(server, vendor):
    with application(server, f'systemone:m1@{vendor.url} {{"store": false}}') as guard:
        serve(server, guard, promoted(vendor))
        assert {call(guard) for _ in range(3)} == {UNDER_OLD}
