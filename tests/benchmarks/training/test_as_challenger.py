"""A trained policy takes over from a vendor's model, in a real client."""

import pytest

from evalsite.client import Client
from judgments.accounts.models import Role, Token
from judgments.core.telemetry import Record
from tests.benchmarks.running import ROUTING, run_cases
from tests.benchmarks.training.test_trained import TOPICS, messages, policy_of
from tests.install import wait_for
from tests.judgments.purposes.guarded import Guarded, routing
from tests.judgments.purposes.test_challenger import promote, work

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.usefixtures("embedder")]


def test_it_is_tried_on_new_inputs_and_promoted_without_an_undecided_call(api, live_server, stand_in):
    learnt = messages(calibration=60, test=15)
    policy, purpose, lines = policy_of(run_cases(learnt, ROUTING, "trained")), Guarded(api("admin")), []
    stand_in.answer = lambda *_: "a"
    right = {f"my {topic} number {n}": label for label, topic in TOPICS.items() for n in range(100, 105)}
    token = Token.issue("shop", Role.INGEST)
    with Client(live_server.url, token, refresh_s=0.2, observers=[lines.append]) as client:
        router = client.router(
            "guard", backend=stand_in.spec(), challenger="trained", definition=ROUTING, budget_ms=60_000
        )
        for text in [*right, learnt[0].input]:
            router.choose(text, "c")
        assert client.flush(30)
        purpose.start(
            **routing(0.4), version=router.policy.version, served_model=stand_in.model, max_p95_ms=60_000
        )
        purpose.call("POST", "/override", reason="The champion has no evidence in this test.")
        purpose.call("PUT", "/challenger", policy=policy.pk, backend="trained")
        work()
        while items := purpose.next(10):
            for item in items:
                purpose.label(item, right.get(item["input"], "a"))
        assert purpose.read("/challenger")["gate"]["reviews"]["set_aside"] == 1
        wait_for(lambda: router.policy.mode == "ENFORCE")
        lines.clear()
        assert router.choose("my invoice is late", "c") == "a"
        promote(purpose)
        wait_for(lambda: router.choose("my invoice number 7", "c") == "b", seconds=20)
    made = {(line.mode, line.status, line.model) for line in lines if isinstance(line, Record)}
    assert made == {("ENFORCE", "DECIDED", stand_in.model), ("ENFORCE", "DECIDED", policy.served_model)}
