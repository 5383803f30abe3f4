"""Against today's way: baselines, what was done, and the application's own fields."""

import pytest

from judgments.purposes.models import Record
from tests.judgments.purposes.guarded import record


def test_a_record_may_hold_only_an_input_and_todays_answer(guard):
    assert guard.send({"purpose": "guard", "input": "Hi", "baseline": "large"})["accepted"] == 1
    stored = Record.objects.get()
    assert (stored.cohort.version, stored.status, stored.reason) == ("today", "SKIPPED", "NOT_ASKED")
    assert (stored.baseline_value, stored.agrees, guard.read()["latency_ms"]["p95"]) == ("large", None, None)


@pytest.mark.parametrize("told", [{"reason": "TIMEOUT"}, {"elapsed_ms": 2000}, {"recommendation": "deny"}])
def test_a_call_without_its_status_is_not_taken_for_no_call(guard, told):
    assert guard.send({"purpose": "guard", "input": "Hi", "baseline": "large"} | told)["accepted"] == 0


def test_a_field_that_is_too_large_to_keep_costs_only_itself(guard):
    guard.send(record(trace_id="t-1", dump="x" * 20_000))
    assert Record.objects.get().extra_value == {"trace_id": "t-1", "fields too large to keep": 1}
