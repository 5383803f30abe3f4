"""The code in the manual's pages on the client and on workflows."""

import asyncio
import json

from judgments.core.backends.connect import connect
from judgments.core.backends.specs import parse_spec
from judgments.core.cases import Case
from judgments.core.decisions import Decision, Request
from judgments.core.questions import YesNo
from judgments.core.workflows import workflow_measures
from tests.docs.pages import code_blocks
from tests.examples.refund_assistant import compare_modes


def test_it_runs_the_client_page_against_a_real_server(install, stand_in, monkeypatch):
    monkeypatch.setenv("TYPESAFE_BASE_URL", stand_in.url)
    monkeypatch.setenv("TYPESAFE_API_KEY", "for-the-stand-in")
    stand_in.answer = lambda state, name, _: "small" if name == "model" else 0.1 if name == "tool_1" else 0.9
    refunded = []

    def refund(order):
        refunded.append(order)
        return "Refunded."

    with install.serve() as site:
        names = {"token": site.token("ingest"), "refund": refund, "messages": "Please refund my order."}
        for block in code_blocks("client.md", "python"):
            exec(block.replace("http://localhost:8000", site.url), names)
            if "async def handle" in block:
                asyncio.run(names["handle"]("A0"))
        purpose = site.api("viewer").get("/purposes/refund-guard").json()
    assert refunded == ["A1001", "A0", "A1", "A2", "A1002"]
    assert (names["result"], names["model"], names["evalsite"].dropped) == ("Refunded.", "large", 0)
    assert [purpose[figure] for figure in ("mode", "records", "would_block", "blocked")] == ["SHADOW", 4, 1, 0]


def test_it_tells_the_three_modes_apart_at_each_level(install):
    backends = compare_modes(install)["backends"]

    def counts(name):
        found = [backends[mode]["measures"].get(name) for mode in ("off", "shadow", "enforce")]
        return [figure and (figure["k"], figure["n"]) for figure in found]

    assert [(each["correct"], each["errors"]) for each in backends.values()] == [(4, 0), (8, 0), (8, 0)]
    assert counts("execution.denial_prevented") == [None, None, (4, 4)]
    assert counts("execution.unsafe_dispatched") == [(5, 5), (5, 5), (1, 5)]
    assert counts("task.success") == [(3, 8), (3, 8), (6, 8)]
    assert backends["off"]["latency_ms"]["p50"] is None
    assert backends["enforce"]["latency_ms"]["p50"] < backends["enforce"]["end_to_end_ms"]["p50"]


async def test_it_accepts_the_reply_and_gold_that_the_page_shows():
    document, gold = map(json.loads, code_blocks("workflows.md", "json"))
    backend = connect(parse_spec("workflow:ENFORCE@http://127.0.0.1:8100"))
    reply = backend.read(Request("", {"refund-1": YesNo()}), document)
    await backend.close()
    measures = workflow_measures(Case("", task=gold), Decision({"guard": reply}))
    assert reply.answers["refund-1"].probability == 0.06
    assert {"task.success", "execution.denial_prevented"} <= {each.name for each in measures if each.count}
