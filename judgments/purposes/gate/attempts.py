"""Starting an attempt: what is judged, and against which limits, is fixed before anything is drawn."""

from dataclasses import asdict

from judgments.core.figures_as_text import duration, percent
from judgments.core.rule import ALLOW, DENY
from judgments.policies.models import PolicyVersion
from judgments.purposes import audit
from judgments.purposes.gate.checking import checked_terms, is_guard
from judgments.purposes.models import Attempt, Purpose, Record
from judgments.purposes.terms import RATE_TITLES, Terms, limited_rates

MAX_LABELS = 255
RECORDS_READ_FOR_LABELS = 500


def start_attempt(purpose: Purpose, actor: str, terms: Terms) -> Attempt:
    """Terms that an earlier attempt had take that attempt up again, with its draws."""
    with purpose.locked():
        terms = checked_terms(purpose, terms)
        attempts = list(purpose.attempts.order_by("number"))
        same = [each for each in attempts if not (each.is_closed or each.is_on_trial) and each.terms == terms]
        same = [each for each in same if each.policy_id == purpose.policy_id]
        if same and same[-1] == purpose.attempt:
            return same[-1]
        attempt = same[-1] if same else _new_attempt(purpose, terms, actor)
        purpose.attempt = attempt
        purpose.save(update_fields=["attempt"])
        verb = "Took up" if same else "Started"
        audit.log(purpose, audit.Action.ATTEMPT, actor, f"{verb} {attempt}: {described(attempt)}.")
        return attempt


def offered_labels(purpose: Purpose) -> list[str]:
    """The policy's options, or else those that were lately acted on. A reviewer may give another."""
    if purpose.policy and purpose.policy.options:
        return purpose.policy.options
    latest = Record.objects.filter(purpose=purpose).only("actions").order_by("-at")[:RECORDS_READ_FOR_LABELS]
    labels = {label for record in latest for label in record.acted_on.values() if label}
    return sorted(labels)[:MAX_LABELS]


def described(attempt: Attempt) -> str:
    parts = [attempt.judged]
    if attempt.is_guard:
        parts.append(f"fallback {attempt.fallback}")
    for name, limit in limited_rates(attempt.terms.limits).items():
        parts.append(f"{RATE_TITLES[name].lower()} ≤ {percent(limit, 2)}")
    parts += [f"P95 ≤ {duration(attempt.max_p95_ms)}", f"failures ≤ {percent(attempt.max_failure_rate, 2)}"]
    parts.append(f"on the last {attempt.recent_days} days")
    if attempt.scenarios:
        parts.append(f"also within {', '.join(attempt.scenarios)}")
    if attempt.is_practice:
        parts.append("practice only")
    return ", ".join(parts)


def next_attempt(purpose: Purpose, terms: Terms, policy: PolicyVersion | None, actor: str) -> Attempt:
    """Not yet stored, and without its labels. Challengers count as tries, so all share one chance of error."""
    earlier = list(purpose.attempts.all())
    # Only a sign-off starts the count again. If an open gate did, one attempt with lax limits would reset it.
    sign_off = purpose.audit_log.filter(action=audit.Action.SIGN_OFF).order_by("pk").last()
    since_sign_off = [each for each in earlier if sign_off is None or each.started_at >= sign_off.at]
    tries = [each for each in since_sign_off if not each.is_practice]
    return Attempt(
        **asdict(terms),
        purpose=purpose,
        policy=policy,
        number=len(earlier) + 1,
        try_number=1 if terms.is_practice else len(tries) + 1,
        started_by=actor,
    )


def _new_attempt(purpose: Purpose, terms: Terms, actor: str) -> Attempt:
    attempt = next_attempt(purpose, terms, purpose.policy, actor)
    guards = terms.max_false_approvals or is_guard(purpose)
    attempt.labels = [ALLOW, DENY] if guards else offered_labels(purpose)
    attempt.save()
    return attempt
