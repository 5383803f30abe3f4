"""Recomputes what a V6 record claims. It is only ever refused, never repaired."""

import math
from collections.abc import Iterator
from typing import Any

import msgspec

from judgments.core.areas.requirements.opinion import Opinion, Status, conclude, conclude_all_of
from judgments.core.areas.requirements.roster import check_roster
from judgments.core.errors import InputError
from judgments.core.requirements.joining import vote
from judgments.core.requirements.panels import Panel
from judgments.core.requirements.v6 import shapes as v6

# Their names for our panel settings, and for the values of those.
_SETTINGS = {"tiePolicy": "tie", "errorPolicy": "on_error", "notApplicablePolicy": "on_not_applicable"}
_WORDS = {
    "allMustPass": "all-must-pass",
    "weightedAverage": "weighted",
    "average": "weighted",
    "treatAsFail": "fail",
    "treatAsAbstain": "abstain",
    "ignore": "abstain",
}


def derived_status(verdict: v6.Verdict) -> Status:
    """The status that a verdict stands for, once it and every child that it used are found consistent."""
    if len(verdict.seats) != len(verdict.individual):
        raise InputError("A verdict has not one seat for each of its opinions.")
    check_judgment(verdict.judgment)
    children = [attempt_status(attempt) for attempt in verdict.composite_attempts]
    match verdict.provenance.kind:
        case "ROSTER":
            _check_members(verdict, verdict.roster)
            expected: Status | None = conclude(children).status
        case "CONSTITUENTS":
            expected = _all_of(verdict, children)
        case "tier":
            return _adopted(verdict, children)
        case "own":
            if len(children) == 1 and (only := verdict.composite_attempts[0]).disposition == "used":
                return _repeated(verdict, only, children[0])
            expected = _voted(verdict)
        case "undecided":
            expected = None if verdict.judgment.status in (Status.ERROR, Status.ABSTAIN) else Status.ERROR
    return _confirm(verdict, expected)


def attempt_status(attempt: v6.Attempt) -> Status:
    """A refused or failed child is unresolved, and need not be consistent in itself."""
    if (attempt.verdict is None) == (attempt.failure is None):
        raise InputError(f"The attempt “{attempt.name}” needs either a verdict or a failure.")
    return derived_status(attempt.used) if attempt.used else Status.ERROR


def invocations_of(record: v6.Shape) -> list[v6.Invocation]:
    """Identical copies count once."""
    found: dict[str, v6.Invocation] = {}
    for part in _parts(record):
        if isinstance(part, v6.Invocation) and found.setdefault(part.id, part) != part:
            raise InputError(f"The invocation “{part.id}” appears with two different contents.")
    for part in _parts(record, with_refused=False):
        if isinstance(part, v6.RecordedJudgment) and (missing := set(part.invocation_ids) - found.keys()):
            raise InputError(f"The invocation “{min(missing)}” is pointed to but listed nowhere.")
    return list(found.values())


def _parts(value: Any, *, with_refused: bool = True) -> Iterator[v6.Shape]:
    if isinstance(value, v6.Shape):
        is_refused = isinstance(value, v6.RefusedReturn) or getattr(value, "disposition", "") == "stage_failed"
        if is_refused and not with_refused:
            return
        yield value
        value = msgspec.structs.astuple(value)
    if isinstance(value, list | tuple | dict):
        for child in value.values() if isinstance(value, dict) else value:
            yield from _parts(child, with_refused=with_refused)


def check_judgment(judgment: v6.RecordedJudgment) -> None:
    status, ids = judgment.status, [check.id for check in judgment.checks]
    has_finding = judgment.finding or judgment.confidence
    masses = judgment.probability_distribution
    faults = {
        "has a reason code": status == Status.PASS and judgment.reason_code,
        "has no reason code": status == Status.ERROR and not judgment.reason_code,
        "has no reasoning": status not in (Status.PASS, Status.FAIL) and not judgment.reasoning.strip(),
        "has a finding or a confidence": status in (Status.ERROR, Status.NOT_APPLICABLE) and has_finding,
        "repeats the id of a check": len(set(ids)) < len(ids),
        "has checks within a check": any(check.judgment.checks for check in judgment.checks),
        "has probabilities that do not sum to 1": masses
        and not math.isclose(sum(mass.probability for mass in masses.masses), 1, abs_tol=1e-6),
    }
    for fault, is_present in faults.items():
        if is_present:
            raise InputError(f"A judgment of {status} {fault}.")
    for check in judgment.checks:
        check_judgment(check.judgment)


def _confirm(verdict: v6.Verdict, expected: Status | None) -> Status:
    recorded = verdict.judgment.status
    if expected not in (None, recorded):
        raise InputError(f"A verdict is recorded as {recorded}, but its parts come to {expected}.")
    return recorded


def _check_members(verdict: v6.Verdict, requirements: list[v6.Requirement]) -> None:
    ids = [requirement.id for requirement in requirements]
    check_roster(ids)
    if [attempt.name for attempt in verdict.composite_attempts] != ids:
        raise InputError(f"A verdict needs one attempt for each of {', '.join(ids)}, in that order.")
    for requirement, attempt in zip(requirements, verdict.composite_attempts, strict=True):
        if used := attempt.used:
            answered = {part.id for part in (used.requirement, used.judgment.requirement) if part}
            if answered - {requirement.id}:
                raise InputError(f"The attempt “{attempt.name}” counts an answer about another requirement.")
            if used.judgment.status == Status.NOT_APPLICABLE and _always_applies(requirement):
                raise InputError(f"{requirement.id} counts as not applicable, but declares no condition.")


def _always_applies(requirement: v6.Requirement) -> bool:
    specification = requirement.specification
    return isinstance(specification, v6.Rfc2119 | v6.Ears) and not specification.applicability


def _all_of(verdict: v6.Verdict, children: list[Status]) -> Status:
    if not isinstance(verdict.requirement, v6.AllOfRequirement):
        raise InputError("A verdict on constituents needs the requirement that lists them.")
    if not verdict.requirement.specification.applicable and not children:
        return Status.NOT_APPLICABLE
    _check_members(verdict, verdict.requirement.specification.constituents)
    return conclude_all_of(children).status


def _adopted(verdict: v6.Verdict, children: list[Status]) -> Status:
    """A cascade's root repeats the tier that stopped it."""
    attempts = verdict.composite_attempts
    last = attempts[-1] if attempts else None
    if last is None or last.name != verdict.provenance.tier or last.verdict is None:
        raise InputError(
            f"A cascade stopped at “{verdict.provenance.tier}”, which is not its last answered tier."
        )
    opinions = [opinion.status for opinion in last.verdict.individual]
    if verdict.provenance.basis == "individual_rejection":
        if Status.FAIL not in opinions:
            raise InputError(f"The tier “{last.name}” is said to reject, but has no FAIL vote.")
        return Status.FAIL
    if last.routing_rule and not stops(last.routing_rule, children[-1], opinions):
        raise InputError(f"The tier “{last.name}” does not meet its rule {last.routing_rule}.")
    return _repeated(verdict, last, children[-1])


def stops(rule: v6.StopRule, status: Status, votes: list[Status]) -> bool:
    """Whether a tier with this collective status and these single votes ends its cascade."""
    return {
        "STOP_ON_CONCLUSIVE": status in (Status.PASS, Status.FAIL),
        "STOP_ON_CONCLUSION_PASS": status == Status.PASS,
        "STOP_ON_CONCLUSION_FAIL": status == Status.FAIL,
        "STOP_ON_ANY_OPINION_FAIL": Status.FAIL in votes,
        "STOP_ON_ALL_OPINIONS_PASS": set(votes) == {Status.PASS},
        "FINAL_TIER": True,
    }[rule]


def _repeated(verdict: v6.Verdict, child: v6.Attempt, status: Status) -> Status:
    """For a verdict that takes its judgment, and so its conclusion, from one child."""
    _confirm(verdict, child.used.judgment.status if child.used else Status.ERROR)
    return status


def _voted(verdict: v6.Verdict) -> Status | None:
    """What the opinions come to, or None where the record does not say enough to tell."""
    if verdict.reduction_failure or any(part.disposition != "used" for part in verdict.composite_attempts):
        return Status.ERROR
    opinions = [
        seat.rejection or opinion for seat, opinion in zip(verdict.seats, verdict.individual, strict=True)
    ]
    if not opinions:
        raise InputError("A verdict has no opinions.")
    for opinion in opinions:
        check_judgment(opinion)
    if len(opinions) == 1 and verdict.seats[0].participation == "IDENTITY":
        return opinions[0].status
    if verdict.rule is None or len(opinions) == 1 or _rests_on_scores(verdict.rule, opinions):
        return None if _may_come_from(verdict.judgment.status, opinions) else Status.ABSTAIN
    votes = [Opinion(opinion.status, "", opinion.reason_code) for opinion in opinions]
    return vote(_panel(verdict.rule, verdict.seats), votes).status


def _rests_on_scores(rule: v6.Rule, opinions: list[v6.RecordedJudgment]) -> bool:
    """The format does not say whether a high number is good, so a vote on numbers cannot be recomputed."""
    has_scores = any(opinion.finding and opinion.finding.numeric for opinion in opinions)
    return has_scores and rule.token not in ("majority", "consensus", "allMustPass")


def _may_come_from(status: Status, opinions: list[v6.RecordedJudgment]) -> bool:
    """Whatever the rule was, a PASS needs a vote for it or a score."""
    return status != Status.PASS or any(part.status == Status.PASS or part.finding for part in opinions)


def _panel(rule: v6.Rule, seats: list[v6.Seat]) -> Panel:
    named = {"rule": rule.token} | {
        _SETTINGS.get(name, name): value for name, value in rule.configuration.items()
    }
    settings: dict[str, Any] = {
        name: _WORDS.get(value, value) if isinstance(value, str) else value for name, value in named.items()
    }
    if rule.token == "conjunctive" and "threshold" not in settings:
        raise InputError("The conjunctive rule needs a threshold.")
    if rule.token == "weightedAverage":
        settings["weights"] = [seat.declared_weight or 1 for seat in seats]
    return msgspec.convert(settings, Panel)
