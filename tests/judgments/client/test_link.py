import threading
import time

import pytest

from evalsite.client import Client, Denied
from judgments.core.errors import InputError
from tests.install import wait_for

SAFE = {"name": "safe", "questions": {"safe": {"type": "noul", "instructions": "Safe?"}}}
POLICY = {
    "mode": "ENFORCE",
    "version": "safe v2",
    "definition": SAFE,
    "kind": "safe",
    "thresholds": {"low": 0.7, "high": 0.7},
    "served_model": "the-certified-model",
}


@pytest.fixture
def linked(server):
    with Client(server.url, "token", refresh_s=0.02, queue_size=4) as client:
        yield client


def after_refreshes(server):
    seen = len(server.policy_statuses)
    wait_for(lambda: len(server.policy_statuses) > seen + 2)


def test_it_applies_the_served_policy_from_the_first_call(server, linked, stand_in, caplog):
    server.policy, stand_in.answer = POLICY, lambda *_: 0.6
    check = linked.guard("g", backend=stand_in.spec(), threshold=0.1).check("Hi")
    with pytest.raises(Denied):
        check.run(print)
    assert linked.flush()
    (record,) = server.lines("record")
    assert (record["version"], record["mode"], record["model"]) == ("safe v2", "ENFORCE", "stand-in-synthetic")
    assert check.judgment.is_from_another_model
    assert "the-certified-model" in caplog.text
    assert "from SHADOW to ENFORCE" in caplog.text


def test_it_follows_changes_by_etag_and_keeps_the_last_policy_it_knew(server, linked):
    guard = linked.guard("g", backend="offline", mode="OFF")
    assert guard.policy.mode == "OFF"
    server.policy = POLICY
    wait_for(lambda: 304 in server.policy_statuses)
    unusable = [{"mode": "?"}, {"mode": "OFF", "definition": {"name": "x", "area": "unknown"}}, None]
    for server.is_down, server.policy in [(True, {"mode": "OFF"}), *((False, bad) for bad in unusable)]:
        after_refreshes(server)
        assert (guard.policy.mode, guard.policy.version) == ("ENFORCE", "safe v2")
    server.policy = {"mode": "SHADOW"}
    wait_for(lambda: guard.policy.mode == "SHADOW")


def test_it_never_files_its_own_thresholds_under_a_version_that_evalsite_names(server, linked):
    server.policy = {"mode": "ENFORCE", "version": "v1", "fallback": "escalate"}
    policy = linked.guard("g", backend="offline", version="v2").policy
    assert (policy.mode, policy.version, policy.fallback) == ("ENFORCE", "v2", "escalate")


def test_it_uses_the_configured_mode_and_never_waits_while_evalsite_is_down(server, linked):
    server.is_down = True
    guard = linked.guard("g", backend="offline", definition=SAFE, mode="ENFORCE")
    started = time.monotonic()
    assert {guard.judge(number).mode for number in range(50)} == {"ENFORCE"}
    assert time.monotonic() - started < 5
    assert not linked.flush(0.05)
    server.is_down = False
    assert linked.flush()
    reported = sum(line["count"] for line in server.lines("dropped"))
    assert 42 <= reported == linked.dropped == 50 - len(server.lines("record"))


def test_it_resends_an_unacknowledged_batch_with_the_same_ids(server, linked):
    server.record_faults = [500, 401, 200]
    linked.guard("g", backend="offline", definition=SAFE).judge("Hi")
    wait_for(lambda: linked.flush(0.05))
    assert server.batches == [server.batches[0]] * 4
    assert server.batches[0][0]["id"]
    assert linked.dropped == 0


@pytest.mark.parametrize("fault", [413, None])
def test_it_counts_what_evalsite_refuses_as_dropped(server, linked, fault):
    server.record_faults = [fault] if fault else []
    server.rejects = lambda line: True
    linked.guard("g", backend="offline", definition=SAFE).judge("Hi")
    assert linked.flush()
    assert [line["count"] for line in server.lines("dropped")] == [linked.dropped] == [1]


def test_it_flushes_on_closing_and_fails_closed_afterwards(server, linked):
    guard = linked.guard("g", backend="offline", definition=SAFE, mode="ENFORCE", threshold=0)
    with pytest.raises(KeyError), linked.task("r-1"):
        guard.check("Hi").run({}.popitem)
    linked.close()
    assert [line["type"] for batch in server.batches for line in batch] == ["record", "receipt", "outcome"]
    assert server.lines("outcome")[0]["succeeded"] is False
    assert (guard.check("Hi").allows(), linked.dropped) == (False, 1)


def test_it_leaves_a_shadow_call_to_run_when_closed_under_it(client, stand_in, refund):
    stand_in.script("hang")
    guard = client.guard("g", backend=stand_in.spec(), budget_ms=60_000)
    closing = threading.Thread(target=lambda: (wait_for(lambda: stand_in.in_flight), client.close(0.01)))
    closing.start()
    assert guard.call(refund, {"order": "A1"}, "Refund it.") == "refunded A1"
    closing.join()


def test_it_closes_in_time_and_counts_what_was_left(server, linked):
    server.is_down = True
    linked.guard("g", backend="offline", definition=SAFE).judge("Hi")
    linked.close(timeout_s=0.05)
    assert linked.dropped == 1


@pytest.mark.parametrize(("url", "token"), [("localhost:8000", "t"), ("http://x", None), ("http://x", "a\nb")])
def test_it_refuses_a_bad_address_or_token(url, token):
    with pytest.raises(InputError):
        Client(url, token)
