from datetime import UTC, datetime

import pytest

from judgments.core.errors import InputError
from judgments.purposes.ingest.agentscope_records import as_own_fields, derived_from, parse_printed
from judgments.purposes.ingest.guessing import Guesser
from judgments.purposes.ingest.settling import Settled


@pytest.mark.parametrize(
    ("elapsed", "milliseconds"),
    [(0.475123456, 475.123456), (2.0, 2000), (4.2e-8, 0.000042), (0, 0), ("PT1M1.5S", 61_500), ("PT0S", 0)],
)
def test_it_reads_each_of_jacksons_durations(elapsed, milliseconds):
    assert as_own_fields({"elapsed": elapsed})["elapsed_ms"] == milliseconds


@pytest.mark.parametrize("elapsed", [475, "PT", "475", None, True])
def test_it_does_not_guess_a_durations_unit(elapsed):
    with pytest.raises(InputError, match="elapsed"):
        as_own_fields({"elapsed": elapsed})


def test_an_event_lends_its_id_and_time_to_its_payload():
    event = {"sessionId": "s", "seq": 4, "type": "jev.decision", "createdAt": 1_800_000_000_000}
    fields = as_own_fields(event | {"payload": {"purpose": "tool-guard"}})
    assert (fields["id"], fields["at"]) == ("s:4", datetime.fromtimestamp(1_800_000_000, UTC))
    with pytest.raises(InputError, match="events are decisions"):
        as_own_fields(event | {"type": "agent.message", "payload": {}})


def test_the_judges_model_is_not_the_model_that_was_routed_to():
    routed = as_own_fields(
        {"purpose": "phase-routing", "recommendation": {"model": "big", "judgeInputTokens": "12"}}
    )
    assert (routed.get("model"), routed["input_tokens"]) == (None, 12)
    assert as_own_fields({"recommendation": {"judgeModel": "jev", "confidence": "NaN"}}).keys() == {
        "model",
        "recommendation",
    }


def test_a_printed_record_keeps_the_commas_of_its_lists():
    printed = "Record[purpose=p, version=v, mode=OFF, status=SKIPPED, reason=R, elapsed=PT0S, "
    printed += "recommendation={a=1,2, b=}]"
    assert parse_printed(printed)["recommendation"] == {"a": "1,2", "b": ""}


def test_only_derived_records_belong_to_another_purpose():
    names = ["evaluation.usage", "supervision.advice", "routing-call", "evaluation", "my.guard"]
    assert list(map(derived_from, names)) == [
        "trace_evaluation",
        "task_supervision",
        "phase-routing",
        None,
        None,
    ]


@pytest.mark.parametrize(
    ("purpose", "reason", "recommendation", "expected"),
    [
        ("tool-guard", "DENY", {"deniedCalls": "c1,c2"}, "deny"),
        ("tool-guard", "ALLOW", {"deniedCalls": ""}, "allow"),
        ("tool-guard", "DENY", {"deniedCalls": ""}, "deny"),
        ("content", "OUTPUT_BLOCK", {"direction": "output", "outcome": "BLOCK"}, "deny"),
        ("mine", "DENY", None, "deny"),
        ("mine", "DENY", {"why": "too late"}, "deny"),
        ("mine", "DENY", "block", "deny"),
        ("mine", "DECIDED", {"c1": "allow", "c2": "Deny"}, "deny"),
        ("model-routing", "ROUTED", {"model": "small"}, ""),
    ],
)
def test_it_finds_a_guards_verdict(purpose, reason, recommendation, expected):
    actions = Guesser(purpose).actions("DECIDED", reason, recommendation)
    assert Settled.of(actions, may_rule=True).verdict == expected
