import pytest
from django.db.models import ProtectedError

from judgments.purposes.models import AuditEvent, Purpose
from judgments.purposes.models.audit import AppendOnlyError
from tests.judgments.purposes.guarded import (
    Guarded,
    clean_traffic,
    days_ago,
    failure,
    make_policy,
    person,
    receipt,
    record,
)


def codes(refusal):
    return [blocker["code"] for blocker in refusal["blockers"]]


def test_enforce_needs_an_open_gate_a_checklist_and_an_admin(guard, api):
    guard.send(record())
    assert codes(guard.call("PUT", "/mode", 409, mode="ENFORCE")) == ["no_attempt"]
    guard.open_the_gate()
    assert codes(guard.enforce(409, checklist=["permissions"])) == ["checklist"]
    assert codes(guard.enforce(409, attempt=7)) == ["attempt_changed"]
    Guarded(api("editor")).enforce(403)
    assert guard.read()["mode"] == "SHADOW"
    assert guard.enforce(attempt=1) == {"mode": "ENFORCE"}
    Guarded(api("editor")).call("PUT", "/mode", mode="SHADOW")
    log = guard.read("/audit-log")
    assert [event["action"] for event in log] == ["created", "attempt", "sign-off", "rollback"]
    assert log[2]["evidence"]["gate"]["reviews"]["counted"] == 45


def test_a_second_admin_must_be_the_one_who_signs(guard):
    first, second = person("first", "admin"), person("second", "admin")
    first.open_the_gate()
    assert codes(first.enforce(409)) == codes(guard.enforce(409)) == ["second_person"]
    second.enforce()


def test_an_override_needs_a_reason_and_shows_for_as_long_as_it_lasts(guard, signed_in):
    guard.send(record())
    guard.call("POST", "/override", 422, reason="  ")
    guard.call("POST", "/override", reason="Fraud wave <b>")
    assert (guard.read()["mode"], guard.read()["override"]) == ("ENFORCE", "Fraud wave <b>")
    for address in ("/purposes/", guard.page, f"{guard.page}evidence/"):
        assert "ENFORCE by override" in signed_in("viewer").get(address).text
    guard.open_the_gate()
    assert guard.read()["override"]
    guard.enforce()
    assert guard.read()["override"] is None


@pytest.mark.parametrize(
    ("later", "alert"),
    [
        ([record(model="m2")], "stale"),
        ([failure()] * 9, "A limit is broken"),
        ([record("allow", "deny")] * 7, "False approvals"),
    ],
)
def test_trouble_under_enforce_raises_an_alert_and_leaves_the_mode_alone(guard, later, alert):
    guard.open_the_gate()
    guard.enforce()
    assert guard.read()["alerts"] == []
    guard.send(*later)
    guard.review_all()
    assert any(alert in each for each in guard.read()["alerts"])
    assert guard.read()["mode"] == "ENFORCE"


def test_a_long_good_past_does_not_hide_a_bad_day(guard):
    guard.send(*[record(at=days_ago(3))] * 3000, *[record(elapsed_ms=4000)] * 100)
    guard.start()
    guard.call("POST", "/override", reason="Needed now.")
    assert "latency" not in guard.blockers
    assert "P95 latency is 4,000 ms" in guard.read()["alerts"][0]


def test_the_policy_is_served_with_an_etag(guard):
    guard.send(record())
    address = "/api/v1/purposes/guard/policy"
    known = {"If-None-Match": guard.client.get(address)["ETag"]}
    assert guard.client.get(address, headers=known).status_code == 304
    guard.call("PUT", "/policy", policy=make_policy().pk)
    served = guard.client.get(address, headers=known).json()
    assert (served["version"], served["thresholds"], served["fallback"]) == (
        "refunds v1",
        {"low": 0.3, "high": 0.8},
        "deny",
    )
    assert list(served["definition"]["questions"]) == ["safe"]


def test_under_enforce_only_what_was_signed_off_is_served(guard):
    guard.send(*clean_traffic(version="refunds v1"))
    guard.call("PUT", "/policy", policy=make_policy().pk)
    guard.start(version=None)
    guard.review_all()
    guard.enforce()
    guard.call("PUT", "/policy", policy=make_policy(2, fallback="allow").pk)
    guard.start(version=None)
    assert [guard.read("/policy")[key] for key in ("mode", "version", "fallback")] == [
        "ENFORCE",
        "refunds v1",
        "deny",
    ]
    guard.call("PUT", "/mode", mode="SHADOW")
    assert guard.read("/policy")["version"] == "refunds v2"


def test_the_audit_log_and_what_it_cites_cannot_be_changed(guard):
    guard.send(record())
    guard.call("PUT", "/policy", policy=(policy := make_policy()).pk)
    guard.call("PUT", "/policy", policy=None)
    event, events = AuditEvent.objects.first(), AuditEvent.objects.all()
    for change in (event.save, event.delete, events.delete, lambda: events.update(actor="nobody")):
        with pytest.raises(AppendOnlyError):
            change()
    for cited in (policy, Purpose.objects.get()):
        with pytest.raises(ProtectedError):
            cited.delete()


def test_a_contradiction_of_the_last_week_is_an_alert(guard):
    for id, at in (("old", "2020-01-01T00:00:00Z"), ("new", None)):
        guard.send(record("deny", id=id, at=at, mode="ENFORCE"), receipt("executed", decision_id=id))
    assert guard.read()["alerts"] == [
        f"Denied yet executed on {days_ago(0)[:10]}, by the receipts: at least 1."
    ]
