import asyncio
import re

import pytest

from judgments.client import decision_point
from judgments.client.choices import Router
from judgments.client.decision_point import DecisionPoint
from judgments.client.drill import backend, checks, stage
from judgments.client.guards import Check
from judgments.client.judgment import Judgment
from judgments.client.link import Link
from judgments.core.areas import BUILT_IN
from judgments.core.decisions import Mode
from judgments.core.definition_files import build_definition
from judgments.core.errors import InputError
from judgments.core.telemetry import ServedPolicy
from judgments.core.thresholds import Thresholds

FRAUD = {"allow_when": "no", "input": ["order"], "questions": {"fraud": {"type": "noul", "instructions": "?"}}}
TEAMS = {"questions": {"team": {"type": "choice", "criteria": {"billing": None, "shipping": None}}}}


def policy(definition=None, **fields):
    return ServedPolicy(Mode.SHADOW, definition=definition and build_definition(definition, "d"), **fields)


@pytest.mark.parametrize(
    ("served", "count"), [(None, 8), (policy(FRAUD, fallback="escalate"), 8), (policy(TEAMS), 2)]
)
async def test_it_passes_on_the_real_client(served, count, caplog):
    results = await checks.drill(served)
    assert [result for result in results if not result.passed] == []
    assert (len(results), caplog.text) == (count, "")


async def test_it_says_when_the_fallback_lets_a_call_run_unjudged():
    result = await checks.run_check(checks.timeout, policy(fallback="allow"))
    assert result.passed
    assert "UNJUDGED" in result.detail


@pytest.mark.parametrize(("cut", "check"), [(1.01, checks.denial), (0, checks.approval)])
async def test_it_fails_a_policy_that_can_never_deny_or_never_allow(cut, check):
    assert not (await checks.run_check(check, policy(FRAUD, thresholds=Thresholds(cut, cut)))).passed


async def test_it_refuses_an_area_whose_input_it_cannot_make_up():
    with pytest.raises(InputError, match="cannot make up"):
        await checks.drill(ServedPolicy(Mode.SHADOW, definition=BUILT_IN["review"].default_definition()))


async def run_twice(check, tool, call_id=None, arun=Check.arun):
    tool()
    return await arun(check, tool, call_id)


async def swap_result(check, tool, call_id=None, arun=Check.arun):
    return f"not {await arun(check, tool, call_id)}"


async def ignore_budget(area, backend, input, decide=decision_point.decide, **_):
    return await asyncio.shield(decide(area, backend, input, budget_ms=60_000))


async def share_last_answer(point, input, ajudge=DecisionPoint.ajudge):
    point.last = await ajudge(point, input)
    await asyncio.sleep(0.05)
    return point.last


def report_unprotected(link, line):
    for observer in link.observers:
        observer(line)


@pytest.mark.parametrize(
    ("check", "owner", "name", "fault", "complaint"),
    [
        (checks.denial, Check, "allows", lambda *_: True, "The tool ran"),
        (checks.approval, Check, "arun", run_twice, "ran 2 times"),
        (checks.approval, Check, "arun", swap_result, "own result"),
        (checks.shadow, Check, "allows", lambda check, _: check.recommendation() == "allow", "did not run"),
        (checks.off, Judgment, "mode", Mode.SHADOW, "was asked"),
        (checks.timeout, Check, "allows", lambda check, _: check.judgment.status == "ERROR", "The tool ran"),
        (checks.timeout, decision_point, "decide", ignore_budget, "stayed open"),
        (checks.cancellation, decision_point, "decide", ignore_budget, "stayed open"),
        (checks.observer, Link, "report", report_unprotected, "scripted failure"),
        # What shows first depends on whose answer came last.
        (checks.concurrency, DecisionPoint, "ajudge", share_last_answer, "receipts say|tool ran|did not run"),
        (checks.choice, Router, "_choose", lambda router, judgment, original, among: original, "did not get"),
        (checks.original, Router, "_choose", lambda router, judgment, *_: judgment.recommendation, "replaced"),
    ],
)
async def test_it_fails_each_check_on_a_client_with_that_fault(
    monkeypatch, check, owner, name, fault, complaint
):
    monkeypatch.setattr(owner, name, fault)
    monkeypatch.setattr(stage, "PATIENCE_S", 0.5)
    monkeypatch.setattr(backend, "HANG_S", 1.5)
    result = await checks.run_check(check, policy(TEAMS if check in checks.ROUTER_CHECKS else None))
    assert not result.passed
    assert re.search(complaint, result.detail)
