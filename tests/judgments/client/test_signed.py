"""The client enforces what was signed, whatever happens to Evalsite, the backend or the application."""

import json
import os
from pathlib import Path

import pytest

from evalsite.client import Client, Denied
from judgments.core.areas.tool_guard import ToolGuard
from tests.install import wait_for

TOKEN = "a-secret-token"
SIGNED = {"mode": "ENFORCE", "served_model": "stand-in-synthetic"}
NEW = {"mode": "SHADOW", "is_default_mode": True}
POLITE = {"name": "polite", "questions": {"polite": {"type": "noul", "instructions": "Polite?"}}}
MODELS = {"questions": {"model": {"type": "choice", "criteria": {"small": None, "large": None}}}}


@pytest.fixture
def start(server, stand_in, lines):
    """Starts the application anew. Its backend allows every order but a theft."""
    stand_in.answer = lambda state, *_: 0.02 if "theft" in str(state) else 0.98
    clients = []

    def start(kind="guard", purpose="g", url=server.url, **options):
        clients.append(Client(url, TOKEN, observers=[lines.append], refresh_s=0.02))
        return getattr(clients[-1], kind)(purpose, backend=stand_in.spec(), budget_ms=20_000, **options)

    yield start
    for client in clients:
        client.close(0.05)


def outcomes(guard):
    """What comes of an honest refund and of a theft."""

    def outcome(order):
        try:
            return guard.call(lambda order: "ran", {"order": order}, "Refund it.")
        except Denied as denial:
            return denial.reason

    return outcome("A1"), outcome("theft")


def copies():
    return list(Path(os.environ["EVALSITE_CLIENT_CACHE"]).iterdir())


@pytest.mark.parametrize("status", [401, 404, 503])
def test_a_restart_without_evalsite_keeps_the_last_policy(server, start, status):
    server.policy = SIGNED
    start()
    server.policy_fault = status
    assert outcomes(start()) == outcomes(start(mode="SHADOW")) == ("ran", "DENY")
    assert [TOKEN in f"{path}{path.read_text()}" for path in copies()] == [False]


def test_a_copy_serves_only_its_own_address_and_purpose(server, start):
    server.policy = {"mode": "OFF"}
    start()
    server.policy_fault = 503
    assert start(url=f"{server.url}/").policy.mode == "OFF"
    for other in (start(purpose="../G"), start(url=f"{server.url}/staging")):
        assert outcomes(other) == ("NO_POLICY", "NO_POLICY")


@pytest.mark.parametrize("status", [401, 404, 503])
def test_without_a_copy_or_an_answer_the_fallback_applies(server, start, stand_in, lines, caplog, status):
    server.policy_fault = status
    guard = start()
    assert outcomes(guard) == ("NO_POLICY", "NO_POLICY")
    assert start("publisher", "p", definition=POLITE).publish("Hi") is None
    assert outcomes(start(fallback="allow")) == ("ran", "ran")
    assert (stand_in.count, lines[0].status, lines[0].input) == (0, "ERROR", None)
    assert "applies its fallback" in caplog.text
    assert outcomes(start(mode="SHADOW")) == outcomes(start(url=None)) == ("ran", "ran")
    assert start("router", "r", definition=MODELS).policy.mode == "SHADOW"
    server.policy_fault = None
    wait_for(lambda: guard.policy.mode == "SHADOW")
    assert outcomes(guard) == ("ran", "ran")


def test_a_damaged_copy_counts_as_none(server, start):
    server.policy = {"mode": "OFF"}
    start()
    server.policy_fault = 503
    seen = len(server.policy_statuses)
    wait_for(lambda: len(server.policy_statuses) > seen + 1)
    for damaged in ("", json.dumps({"mode": "OFF", "definition": {"name": "x", "area": "unknown"}})):
        copies()[0].write_text(damaged)
        assert outcomes(start()) == ("NO_POLICY", "NO_POLICY")


def test_it_works_where_no_copy_can_be_written(server, start, monkeypatch, tmp_path, caplog):
    (tmp_path / "file").touch()
    monkeypatch.setenv("EVALSITE_CLIENT_CACHE", str(tmp_path / "file" / "folder"))
    server.policy = SIGNED
    assert outcomes(start()) == ("ran", "DENY")
    assert caplog.text.count("EVALSITE_CLIENT_CACHE") == 1


def test_only_a_persons_rollback_lowers_enforce(server, start):
    server.policy = NEW | {"version": "unsigned", "definition": POLITE, "thresholds": {"low": 0, "high": 0}}
    guard = start(mode="ENFORCE")
    assert outcomes(guard) == ("ran", "DENY")
    assert outcomes(start()) == ("ran", "ran")
    server.policy = {"mode": "SHADOW"}
    wait_for(lambda: guard.policy.mode == "SHADOW")
    assert start(mode="ENFORCE").policy.mode == "SHADOW"


def test_an_evalsite_that_has_lost_its_store_lowers_nothing(server, start):
    server.policy = SIGNED
    start()
    server.policy = NEW
    assert outcomes(start()) == outcomes(start()) == ("ran", "DENY")


@pytest.mark.parametrize("signed", ["the-signed-model", ""])
def test_another_models_answer_is_recorded_and_undecided(server, start, lines, signed):
    server.policy = SIGNED | {"served_model": signed}
    assert outcomes(start()) == ("OTHER_MODEL", "OTHER_MODEL")
    record = lines[0]
    assert (record.status, record.reason, record.recommendation) == ("INCONCLUSIVE", "OTHER_MODEL", "allow")
    assert [(part.label, part.state) for part in record.parts] == [("allow", "undecided")]
    assert start("selector", definition=POLITE).select("theft", ["polite"]) == ["polite"]


def test_a_router_keeps_the_original_when_another_model_answers(server, start, stand_in):
    server.policy, stand_in.answer = SIGNED | {"served_model": "the-signed-model"}, lambda *_: "small"
    assert start("router", definition=MODELS).choose("Hi", "large") == "large"


@pytest.mark.parametrize("named", [{}, {"version": "v1"}])
@pytest.mark.parametrize("changed", [{"threshold": 0.01}, {"band": (0, 0.01)}, {"definition": POLITE}])
def test_local_settings_other_than_the_signed_ones_are_undecided(server, start, lines, named, changed):
    server.policy = SIGNED | {"version": start(url=None, **named).policy.version}
    assert outcomes(start(**named, **changed)) == ("OTHER_VERSION", "OTHER_VERSION")
    assert lines[0].version != server.policy["version"]
    assert outcomes(start(**named)) == ("ran", "DENY")


def test_a_local_setting_cannot_take_a_tool_out_of_the_signed_guard(server, start, lines):
    server.policy = SIGNED | {"version": start(url=None).policy.version}
    lax = ToolGuard.default_definition()
    lax.settings["unguarded_tools"].append("refund")
    calls = [{"id": name, "name": name} for name in ("refund", "other")]
    guard = start(definition=lax)
    assert [guard.check_calls("Hi", batch).allows("refund") for batch in (calls[:1], calls)] == [False, False]
    assert (lines[0].reason, lines[0].input) == ("OTHER_VERSION", None)
