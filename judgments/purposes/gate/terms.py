"""The terms of an attempt: what is judged, and against which limits."""

import math
from typing import Any, get_args

from judgments.core.decisions import Mode, Status
from judgments.core.errors import InputError, Problem
from judgments.core.rule import ALLOW, DENY
from judgments.core.sizes import MAX_NAME_CHARACTERS
from judgments.core.thresholds import Fallback
from judgments.purposes.creating import version_of
from judgments.purposes.models import Cohort, Purpose
from judgments.purposes.traffic.totals import Figures

# The fields of `Attempt` that its owner chooses.
Terms = dict[str, Any]

ERROR_LIMITS = {
    "max_false_approvals": "False approvals",
    "max_false_blocks": "False blocks",
    "max_enforced_error": "Error on enforced",
}
LEAST_LIMIT = 0.0001
MAX_SCENARIOS = 20


def suggested_terms(purpose: Purpose) -> Terms:
    """The latest traffic's version and model, with the last attempt's limits or common ones."""
    cohorts = [cohort for cohort in purpose.cohorts.all() if cohort.mode != Mode.OFF]
    terms: Terms = {
        "fallback": DENY,
        "max_p95_ms": math.ceil(purpose.budget_ms or 2000),
        "max_failure_rate": 0.02,
    }
    if purpose.attempt:
        terms = {field: getattr(purpose.attempt, field) for field in [*terms, *ERROR_LIMITS, "scenarios"]}
    elif is_guard(purpose, cohorts) is False:
        terms |= {"max_enforced_error": 0.05}
    else:
        terms |= {"max_false_approvals": 0.05, "max_false_blocks": 0.05}
    if cohorts:
        latest = max(cohorts, key=lambda each: (each.is_live, each.status == Status.DECIDED, each.last_arrival))
        terms |= {"version": latest.version, "served_model": latest.model, "is_practice": not latest.is_live}
    return terms | _fixed_by_policy(purpose)


def checked_terms(purpose: Purpose, given: Terms) -> Terms:
    """All of them, with the policy's or a default in place of any that is missing or None."""
    fixed = _fixed_by_policy(purpose)
    defaults = {"version": "", "served_model": "", "fallback": DENY, "scenarios": [], "is_practice": False}
    given = {field: value for field, value in given.items() if value is not None}
    terms: Terms = defaults | dict.fromkeys(ERROR_LIMITS) | fixed | given
    terms |= {"policy_id": purpose.policy_id, "scenarios": sorted(set(terms["scenarios"]))}
    for field, value in fixed.items():
        _require(terms[field] == value, field, f"Under the policy {purpose.policy} this is “{value}”.")
    _check_names(terms)
    _check_ranges(terms)
    _check_choice_of_limits(terms, is_guard(purpose))
    return terms


def is_guard(purpose: Purpose, cohorts: list[Cohort] | None = None) -> bool | None:
    """Whether the purpose allows and denies. None if it has other answers too, or if nothing tells yet."""
    counts = Figures.of(purpose.cohorts.all() if cohorts is None else cohorts).counts
    if counts["decided"]:
        is_mixed = counts["verdicts"] not in (0, counts["decided"])
        return None if is_mixed else counts["verdicts"] > 0
    if purpose.policy is None:
        return None
    return any(kind.allow for kind in purpose.policy.definition.area.kinds if kind.name == purpose.policy.kind)


def _fixed_by_policy(purpose: Purpose) -> dict[str, str]:
    if (policy := purpose.policy) is None:
        return {}
    terms = {"version": version_of(policy), "served_model": policy.served_model, "fallback": policy.fallback}
    return {field: value for field, value in terms.items() if value}


def _check_names(terms: Terms) -> None:
    _require(terms["version"], "version", "Name the version that the records give.")
    _require(terms["fallback"] in get_args(Fallback), "fallback", "It is deny, allow or escalate.")
    names = [("version", terms["version"]), ("served_model", terms["served_model"])]
    names += [("scenarios", scenario) for scenario in terms["scenarios"]]
    for field, name in names:
        _require(len(name) <= MAX_NAME_CHARACTERS and name.isprintable(), field, "No record has this name.")
    _require(all(terms["scenarios"]), "scenarios", "A scenario needs a name.")
    _require(len(terms["scenarios"]) <= MAX_SCENARIOS, "scenarios", f"Name at most {MAX_SCENARIOS}.")


def _check_ranges(terms: Terms) -> None:
    for field in ERROR_LIMITS:
        is_share = terms[field] is None or LEAST_LIMIT <= terms[field] < 1
        _require(is_share, field, "A limit is at least 0.01% and below 100%.")
    _require(0 < terms.get("max_p95_ms", 0) < 1e12, "max_p95_ms", "Give a time above 0.")
    _require(0 <= terms.get("max_failure_rate", -1) < 1, "max_failure_rate", "Give a share below 100%.")


def _check_choice_of_limits(terms: Terms, guards: bool | None) -> None:
    approvals, blocks, enforced = (terms[field] for field in ERROR_LIMITS)
    cause = "Limit both false approvals and false blocks: either alone is met by a guard that never varies."
    _require(bool(approvals) == bool(blocks), "max_false_blocks" if approvals else "max_false_approvals", cause)
    cause = "Limit false approvals and blocks, or enforced error."
    _require(approvals or enforced, "max_enforced_error", cause)
    if guards is False:
        cause = "This purpose does not allow or deny. Limit its enforced error."
        _require(not approvals, "max_false_approvals", cause)
    if guards and terms["fallback"] == ALLOW:
        cause = "Enforced error leaves out what the fallback allows. Limit false approvals and false blocks."
        _require(approvals, "max_false_approvals", cause)


def _require(condition: object, field: str, cause: str) -> None:
    if not condition:
        raise InputError(Problem(cause, field=field))
