"""Suggesting an attempt's terms, and checking those that were chosen."""

import math
from dataclasses import replace
from typing import Any

from judgments.core.decisions import Mode, Status
from judgments.core.errors import require
from judgments.core.rule import ALLOW, DENY
from judgments.core.sizes import MAX_NAME_CHARACTERS
from judgments.core.telemetry import DEFAULT_BUDGET_MS
from judgments.purposes.creating import version_of
from judgments.purposes.gate.pool import latest_records
from judgments.purposes.models import Challenger, Purpose
from judgments.purposes.terms import RATE_TITLES, USUAL_FAILURE_RATE, USUAL_LIMIT, Terms
from judgments.purposes.totals import Figures

LEAST_LIMIT = 0.0001
MAX_SCENARIOS = 20
MAX_DAYS = 366


def suggested_terms(purpose: Purpose) -> Terms:
    """The latest traffic's version and model, with the last attempt's limits or common ones."""
    budget_ms = math.ceil(purpose.budget_ms or DEFAULT_BUDGET_MS)
    terms = Terms(fallback=DENY, max_p95_ms=budget_ms, max_failure_rate=USUAL_FAILURE_RATE)
    if purpose.attempt:
        terms = purpose.attempt.terms
    elif is_guard(purpose) is False:
        terms = replace(terms, max_enforced_error=USUAL_LIMIT)
    else:
        terms = replace(terms, max_false_approvals=USUAL_LIMIT, max_false_blocks=USUAL_LIMIT)
    if cohorts := [cohort for cohort in purpose.cohorts.all() if cohort.mode != Mode.OFF]:
        likely = max((each.is_live, each.status == Status.DECIDED) for each in cohorts)
        cohorts = [each for each in cohorts if (each.is_live, each.status == Status.DECIDED) == likely]
        latest = next((cohort for cohort, _ in latest_records(cohorts, 1)), cohorts[-1])
        terms = replace(
            terms, version=latest.version, served_model=latest.model, is_practice=not latest.is_live
        )
    return replace(terms, **_fixed_by_policy(purpose))


def checked_terms(purpose: Purpose, terms: Terms) -> Terms:
    """With the policy's value, or a default, in place of any that is missing."""
    fixed = _fixed_by_policy(purpose)
    for field, value in fixed.items():
        cause = f"Under the policy {purpose.policy} this is “{value}”."
        require(getattr(terms, field) in (None, value), field, cause)
    defaults: dict[str, Any] = {"served_model": terms.served_model or "", "fallback": terms.fallback or DENY}
    terms = replace(terms, scenarios=sorted(set(terms.scenarios)), **defaults | fixed)
    check_terms(terms, is_guard(purpose))
    return terms


def check_terms(terms: Terms, guards: bool | None) -> None:
    _check_names(terms)
    _check_ranges(terms)
    _check_choice_of_limits(terms, guards)


def is_guard(purpose: Purpose) -> bool | None:
    """Whether the purpose allows and denies. None if it has other answers too, or if nothing tells yet."""
    counts = Figures.of(purpose.cohorts.all()).counts
    if counts["decided"]:
        is_mixed = counts["verdicts"] not in (0, counts["decided"])
        return None if is_mixed else counts["verdicts"] > 0
    if purpose.policy is None:
        return None
    return any(kind.allow for kind in purpose.policy.definition.area.kinds if kind.name == purpose.policy.kind)


def _fixed_by_policy(purpose: Purpose) -> dict[str, Any]:
    if (policy := purpose.policy) is None:
        return {}
    terms = {"version": version_of(policy), "served_model": policy.served_model, "fallback": policy.fallback}
    # A promotion may have signed the policy for another model than it was made for.
    if (attempt := purpose.attempt) and attempt.policy == policy and Challenger.promoted_like(attempt):
        terms["served_model"] = attempt.served_model
    return {field: value for field, value in terms.items() if value}


def _check_names(terms: Terms) -> None:
    require(terms.version, "version", "Name the version that the records give.")
    names = [("version", terms.version or ""), ("served_model", terms.served_model or "")]
    names += [("scenarios", scenario) for scenario in terms.scenarios]
    for field, name in names:
        require(len(name) <= MAX_NAME_CHARACTERS and name.isprintable(), field, "No record has this name.")
    require(all(terms.scenarios), "scenarios", "A scenario needs a name.")
    require(len(terms.scenarios) <= MAX_SCENARIOS, "scenarios", f"Name at most {MAX_SCENARIOS}.")


def _check_ranges(terms: Terms) -> None:
    for name in RATE_TITLES:
        limit = getattr(terms, field := f"max_{name}")
        require(limit is None or LEAST_LIMIT <= limit < 1, field, "A limit is at least 0.01% and below 100%.")
    require(0 < terms.max_p95_ms < 1e12, "max_p95_ms", "Give a time above 0.")
    require(0 <= terms.max_failure_rate < 1, "max_failure_rate", "Give a share below 100%.")
    require(1 <= terms.recent_days <= MAX_DAYS, "recent_days", f"Give 1 to {MAX_DAYS} days.")


def _check_choice_of_limits(terms: Terms, guards: bool | None) -> None:
    approvals, blocks = terms.max_false_approvals, terms.max_false_blocks
    cause = "Limit both false approvals and false blocks: either alone is met by a guard that never varies."
    require(bool(approvals) == bool(blocks), "max_false_blocks" if approvals else "max_false_approvals", cause)
    cause = "Limit false approvals and blocks, or enforced error."
    require(approvals or terms.max_enforced_error, "max_enforced_error", cause)
    if guards is False:
        cause = "This purpose does not allow or deny. Limit its enforced error."
        require(not approvals, "max_false_approvals", cause)
    if guards and terms.fallback == ALLOW:
        cause = "Enforced error leaves out what the fallback allows. Limit false approvals and false blocks."
        require(approvals, "max_false_approvals", cause)
