import json
from contextlib import suppress

import pytest

from judgments.core.errors import InputError
from judgments.core.requirements.v6.reading import read_v6
from judgments.core.requirements.verdict import Total
from tests.judgments.core.requirements.records import (
    attempt,
    evaluation,
    invocation,
    judgment,
    requirement,
    roster,
    verdict,
)

GOOD = json.dumps(evaluation(roster("fail", ["pass", "fail"])))


def read(record):
    return read_v6((record if isinstance(record, str) else json.dumps(record)).encode())


def panel(status, token, opinions, **configuration):
    return verdict(status, opinions=opinions, rule={"token": token, "configuration": configuration})


def cascade(status, last, rule, basis="tier_outcome"):
    first = attempt("cheap", verdict("abstain", opinions=["abstain"]), "cascade_tier")
    attempts = [first, attempt("dear", last, "cascade_tier", routingRule=rule)]
    return verdict(status, attempts=attempts, provenance={"kind": "tier", "tier": "dear", "basis": basis})


def all_of(status, children):
    parts = {"constituents": [requirement(id) for id in children], "applicable": True}
    parent = requirement("all") | {"specificationType": "allOf", "specification": parts}
    attempts = [attempt(id, verdict(one, opinions=[one]), "CONSTITUENT") for id, one in children.items()]
    return verdict(status, "CONSTITUENTS", attempts=attempts, requirement=parent)


def test_it_reads_a_roster_with_its_shared_invocation_and_decision():
    found, reliance = read(GOOD)
    assert (found.conclusion, found.statuses) == ("FAIL", {"RULE-1": "PASS", "RULE-2": "FAIL"})
    assert [call.text for call in found.invocations] == ["the raw reply"]
    assert (found.usage["input_tokens"], found.usage["output_tokens"]) == (Total(0, 1), Total(None, 0))
    assert (reliance.action, reliance.reason) == ("RELY", "It is calibrated.")


@pytest.mark.parametrize(
    ("record", "conclusion"),
    [
        (judgment("pass"), "PASS"),
        (judgment("error"), "INCONCLUSIVE"),
        (judgment("not_applicable"), "NOT_APPLICABLE"),
        (roster("abstain", ["pass", "error"]), "INCONCLUSIVE"),
        (panel("pass", "allMustPass", ["pass", "abstain"]), "PASS"),
        (panel("abstain", "majority", ["pass", "fail"], tiePolicy="ABSTAIN"), "INCONCLUSIVE"),
        (panel("fail", "majority", ["pass", "error"], errorPolicy="treatAsFail"), "FAIL"),
        (
            cascade("pass", panel("pass", "majority", ["pass", "pass", "fail"]), "STOP_ON_ANY_OPINION_FAIL"),
            "PASS",
        ),
        (
            cascade(
                "error",
                panel("error", "majority", ["error", "fail"]),
                "STOP_ON_ANY_OPINION_FAIL",
                "individual_rejection",
            ),
            "FAIL",
        ),
        (verdict("fail", attempts=[attempt("only", roster("fail", ["fail"]), "meta_member")]), "FAIL"),
        (all_of("abstain", {"a": "pass", "b": "abstain"}), "INCONCLUSIVE"),
    ],
)
def test_it_derives_the_conclusion_of_each_shape_and_applies_no_policy(record, conclusion):
    found, reliance = read(record)
    assert (found.conclusion, reliance) == (conclusion, None)


def test_a_refused_child_is_kept_unresolved_and_need_not_be_consistent():
    record = roster("abstain", ["pass", "fail"])
    record["compositeAttempts"][1] |= {"disposition": "stage_failed", "dispositionReason": "protocol_unbound"}
    record["compositeAttempts"][1]["verdict"]["individual"] = [judgment("pass")]
    member = read(record)[0].members[1]
    assert (member.judgment.status, member.attempts[0].refused.status) == ("ERROR", "FAIL")


def test_an_answer_about_another_requirement_is_kept_as_refused():
    refused = {
        "original": judgment("fail"),
        "expected": requirement("RULE-1"),
        "reason": "REQUIREMENT_MISMATCH",
    }
    found, _ = read(judgment("error", reasonCode="returned_result_rejected", refusedReturn=refused))
    assert (found.conclusion, found.members[0].attempts[0].refused.status) == ("INCONCLUSIVE", "FAIL")


def test_a_distribution_must_sum_to_one():
    def with_masses(*masses):
        listed = [{"alternative": str(at), "probability": mass} for at, mass in enumerate(masses)]
        distribution = {"target": "boolean", "domainId": "met", "masses": listed}
        return judgment(
            "pass", finding={"booleanFinding": {"value": True}}, probabilityDistribution=distribution
        )

    assert read(with_masses(0.9, 0.1))[0].conclusion == "PASS"
    with pytest.raises(InputError, match="do not sum to 1"):
        read(with_masses(0.9, 0.11))


def test_checks_are_kept():
    found, _ = read(judgment("fail", checks=[{"id": "style", "judgment": judgment("abstain")}]))
    assert found.members[0].judgment.checks["style"].status == "ABSTAIN"


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        (GOOD.replace('"schemaVersion": 6', '"schemaVersion": 5'), "not migrated"),
        (GOOD.replace('"revision"', '"className": "x", "revision"'), "unknown field `className`"),
        (GOOD.replace("rfc2119:v1", "rfc2119:v2"), "specificationType"),
        (GOOD.replace('"revision"', '"text": "x", "revision"'), "twice"),
        (GOOD + "{}", "line 1: This is not one JSON document"),
        (GOOD.replace('"completed": true', '"completed": "true"'), "Expected `bool`"),
        (GOOD.replace('"checks": [], ', ""), "missing required field `checks`"),
        (GOOD.replace('"pass"', '"PASS"'), "producerStatus"),
        (GOOD.replace('["call"]', '["other"]'), "listed nowhere"),
        (GOOD.replace('"metadata": {}', '"metadata": {"a": NaN}'), "not JSON"),
        (GOOD.replace("Tax.", "\\ud800"), "not JSON"),
        (GOOD + " " * 2**20, "1 MiB"),
        (GOOD.replace('"metadata": {}', '"metadata": {"a": ' + "[" * 64 + "]" * 64 + "}"), "64 levels"),
        ("[" * 100_000, "not JSON"),
        (judgment("pass", invocations=[invocation(), invocation(model="m")]), "two different contents"),
        (judgment("error", reasonCode=None), "no reason code"),
        (roster("pass", ["pass", "fail"]), "recorded as PASS, but its parts come to FAIL"),
        (roster("pass", ["pass", "not_applicable"]), "declares no condition"),
        (roster("pass", []), "empty"),
        (roster("pass", ["pass"]) | {"roster": [requirement("RULE-1")] * 2}, "more than once"),
        (roster("pass", ["pass"]) | {"roster": [requirement("RULE-2")]}, "one attempt for each"),
        (verdict("pass", opinions=["fail"]), "come to FAIL"),
        (verdict("pass", opinions=["fail", "fail"]), "recorded as PASS"),
        (verdict("pass", "undecided"), "recorded as PASS"),
        (panel("pass", "majority", ["pass", "fail"]), "come to FAIL"),
        (panel("pass", "dictator", ["pass", "fail"]), "token"),
        (cascade("pass", verdict("fail", opinions=["fail"]), "FINAL_TIER"), "come to FAIL"),
        (
            cascade("pass", verdict("pass", opinions=["pass"]), "STOP_ON_CONCLUSION_FAIL"),
            "does not meet its rule",
        ),
        (all_of("pass", {"a": "pass", "b": "fail"}), "come to FAIL"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 50 else "",
)
def test_it_refuses_and_never_repairs(record, cause):
    with pytest.raises(InputError, match=cause):
        read(record)


def damaged(value):
    """The value with each of its parts in turn replaced by something of another type."""
    yield from (None, [], "x", 1)
    if isinstance(value, dict):
        yield from (value | {key: bad} for key in value for bad in damaged(value[key]))
    elif isinstance(value, list):
        yield from (
            [*value[:at], bad, *value[at + 1 :]] for at, part in enumerate(value) for bad in damaged(part)
        )


def test_no_single_damage_crashes_the_reader_or_turns_a_fail_into_a_pass():
    conclusions = set()
    for record in damaged(json.loads(GOOD)):
        with suppress(InputError):
            conclusions.add(read(json.dumps(record))[0].conclusion)
    assert conclusions == {"FAIL"}
