"""Starting an attempt: what is judged, and against which limits, is fixed before anything is drawn."""

import math
from typing import Any

from judgments.core.decisions import Mode, Status
from judgments.core.errors import InputError, Problem
from judgments.core.figures_as_text import duration, percent
from judgments.core.telemetry import ALLOW, DENY
from judgments.purposes import audit
from judgments.purposes.creating import version_of
from judgments.purposes.models import Attempt, Cohort, Purpose, Record
from judgments.purposes.traffic.totals import Figures

ERROR_LIMITS = {
    "max_false_approvals": "False approvals",
    "max_false_blocks": "False blocks",
    "max_enforced_error": "Error on enforced",
}
LEAST_LIMIT = 0.0001
MAX_SCENARIOS = 20
MAX_LABELS = 255
RECORDS_READ_FOR_LABELS = 500


def start_attempt(purpose: Purpose, actor: str, **terms: Any) -> Attempt:
    """`terms` are the fields of `Attempt` that the owner chooses. The same terms continue the same stream."""
    with purpose.locked():
        terms = _checked(purpose, terms)
        attempts = list(purpose.attempts.order_by("number"))
        same = [each for each in attempts if not each.is_closed and _has_terms(each, terms)]
        if same and same[-1] == purpose.attempt:
            return same[-1]
        attempt = same[-1] if same else _new_attempt(purpose, attempts, terms, actor)
        purpose.attempt = attempt
        purpose.save(update_fields=["attempt"])
        verb = "Took up" if same else "Started"
        audit.log(purpose, audit.Action.ATTEMPT, actor, f"{verb} {attempt}: {describe(attempt)}.")
        return attempt


def describe(attempt: Attempt) -> str:
    limits = {title.lower(): getattr(attempt, field) for field, title in ERROR_LIMITS.items()}
    parts = [f"version {attempt.version} on {attempt.served_model or 'an unnamed model'}"]
    parts += [f"fallback {attempt.fallback}"] if attempt.is_guard else []
    parts += [f"{title} ≤ {percent(limit, 2)}" for title, limit in limits.items() if limit is not None]
    parts += [f"P95 ≤ {duration(attempt.max_p95_ms)}", f"failures ≤ {percent(attempt.max_failure_rate, 2)}"]
    parts += [f"also within {', '.join(attempt.scenarios)}"] if attempt.scenarios else []
    return ", ".join(parts + (["practice only"] if attempt.is_practice else []))


def is_guard(purpose: Purpose, cohorts: list[Cohort]) -> bool | None:
    """Whether the purpose allows and denies. None if it has other answers too, or if nothing tells yet."""
    counts = Figures.of(cohorts).counts
    if counts["decided"]:
        return {0: False, counts["decided"]: True}.get(counts["verdicts"])
    if purpose.policy is None:
        return None
    return any(kind.allow for kind in purpose.policy.definition.area.kinds if kind.name == purpose.policy.kind)


def suggested_terms(purpose: Purpose) -> dict[str, Any]:
    """The latest traffic's version and model, with the last attempt's limits or common ones."""
    cohorts = [cohort for cohort in purpose.cohorts.all() if cohort.mode != Mode.OFF]
    latest = max(
        cohorts, key=lambda each: (each.is_live, each.status == Status.DECIDED, each.last_arrival), default=None
    )
    errors = ["max_enforced_error"] if is_guard(purpose, cohorts) is False else list(ERROR_LIMITS)[:2]
    terms: dict[str, Any] = dict.fromkeys(errors, 0.05)
    terms |= {"fallback": DENY, "max_p95_ms": math.ceil(purpose.budget_ms or 2000), "max_failure_rate": 0.02}
    if purpose.attempt:
        terms = {field: getattr(purpose.attempt, field) for field in [*terms, *ERROR_LIMITS, "scenarios"]}
    if latest:
        terms |= {"version": latest.version, "served_model": latest.model, "is_practice": not latest.is_live}
    return terms | _policy_terms(purpose)


def _policy_terms(purpose: Purpose) -> dict[str, str]:
    if (policy := purpose.policy) is None:
        return {}
    terms = {"version": version_of(policy), "served_model": policy.served_model, "fallback": policy.fallback}
    return {field: value for field, value in terms.items() if value}


def _checked(purpose: Purpose, given: dict[str, Any]) -> dict[str, Any]:
    from_policy = _policy_terms(purpose)
    defaults = {"version": "", "served_model": "", "fallback": DENY, "scenarios": [], "is_practice": False}
    given = {field: value for field, value in given.items() if value is not None}
    terms: dict[str, Any] = defaults | dict.fromkeys(ERROR_LIMITS) | from_policy | given
    terms |= {"policy_id": purpose.policy_id, "scenarios": sorted(set(terms["scenarios"]))}

    def require(condition: object, field: str, cause: str) -> None:
        if not condition:
            raise InputError(Problem(cause, field=field))

    for field, value in from_policy.items():
        require(terms[field] == value, field, f"Under the policy {purpose.policy} this is “{value}”.")
    require(terms["version"], "version", "Name the version that the records give.")
    require(terms["fallback"] in (ALLOW, DENY, "escalate"), "fallback", "It is deny, allow or escalate.")
    for field in ("version", "served_model", "scenarios"):
        texts = terms[field] if field == "scenarios" else [terms[field]]
        require(
            all(len(text) <= 200 and text.isprintable() for text in texts), field, "No record has this name."
        )
    require(all(terms["scenarios"]), "scenarios", "A scenario needs a name.")
    require(len(terms["scenarios"]) <= MAX_SCENARIOS, "scenarios", f"Name at most {MAX_SCENARIOS}.")
    for field in ERROR_LIMITS:
        is_share = terms[field] is None or LEAST_LIMIT <= terms[field] < 1
        require(is_share, field, "A limit is at least 0.01% and below 100%.")
    require(0 < terms.get("max_p95_ms", 0) < 1e12, "max_p95_ms", "Give a time above 0.")
    require(0 <= terms.get("max_failure_rate", -1) < 1, "max_failure_rate", "Give a share below 100%.")

    approvals, blocks, enforced = (terms[field] for field in ERROR_LIMITS)
    both = "Limit both false approvals and false blocks: either alone is met by a guard that never varies."
    require(bool(approvals) == bool(blocks), "max_false_blocks" if approvals else "max_false_approvals", both)
    require(approvals or enforced, "max_enforced_error", "Limit false approvals and blocks, or enforced error.")
    guards = is_guard(purpose, list(purpose.cohorts.all()))
    if approvals and guards is False:
        require(False, "max_false_approvals", "This purpose does not allow or deny. Limit its enforced error.")
    if guards and terms["fallback"] == ALLOW:
        cause = "Enforced error leaves out what the fallback allows. Limit false approvals and false blocks."
        require(approvals, "max_false_approvals", cause)
    return terms


def _has_terms(attempt: Attempt, terms: dict[str, Any]) -> bool:
    return all(getattr(attempt, field) == value for field, value in terms.items())


def _new_attempt(purpose: Purpose, earlier: list[Attempt], terms: dict[str, Any], actor: str) -> Attempt:
    # Only a sign-off starts the count again. If a mere opening did, lax limits would buy a fresh start.
    sign_off = purpose.audit_log.filter(action=audit.Action.SIGN_OFF).order_by("pk").last()
    tries = [
        each for each in earlier if not each.is_practice and not (sign_off and each.started_at < sign_off.at)
    ]
    guards = terms["max_false_approvals"] or is_guard(purpose, list(purpose.cohorts.all()))
    return purpose.attempts.create(
        **terms,
        number=len(earlier) + 1,
        try_number=1 if terms["is_practice"] else len(tries) + 1,
        labels=[ALLOW, DENY] if guards else offered_labels(purpose),
        started_by=actor,
    )


def offered_labels(purpose: Purpose) -> list[str]:
    """The policy's options, or else those that were lately recommended. A reviewer may give another."""
    if purpose.policy:
        question = purpose.policy.definition.definition.questions.get(purpose.policy.kind)
        if options := getattr(question, "options", None):
            return list(options)
    latest = Record.objects.filter(purpose=purpose).order_by("-at")[:RECORDS_READ_FOR_LABELS]
    labels = {label for record in latest for label in record.answers(purpose.name).values() if label}
    return sorted(labels)[:MAX_LABELS]
