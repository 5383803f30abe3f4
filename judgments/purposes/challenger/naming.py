"""Naming a challenger and withdrawing it. Neither changes what applications are served."""

from dataclasses import dataclass, replace

from django.utils import timezone

from judgments.backends.resolve import key_for, offered_spec
from judgments.core.backends.base import TRAINED, BackendSpec
from judgments.core.backends.connect import check_can_answer
from judgments.core.cases import as_text
from judgments.core.errors import InputError, Problem, require
from judgments.core.rule import ALLOW, DENY
from judgments.core.telemetry import DEFAULT_BUDGET_MS, WHOLE
from judgments.jobs import wake_workers
from judgments.policies.models import PolicyVersion
from judgments.purposes import audit
from judgments.purposes.challenger.pool import SELECTION, ChallengerPool
from judgments.purposes.challenger.standing import current_challenger, other_model
from judgments.purposes.creating import version_of
from judgments.purposes.fitting import check_fits, latest_real_records, tuned_kind
from judgments.purposes.gate.attempts import described, next_attempt, offered_labels
from judgments.purposes.gate.checking import check_terms, is_guard
from judgments.purposes.models import Attempt, Challenger, Purpose
from judgments.purposes.terms import USUAL_FAILURE_RATE, USUAL_LIMIT, Terms


@dataclass(frozen=True, kw_only=True)
class Entry:
    """A policy and a backend for a worker to ask, or the version and model of the application's records."""

    __pydantic_config__ = {"extra": "forbid"}

    policy: int | None = None
    # A saved backend's name, "local" or "trained".
    backend: str | None = None
    version: str | None = None
    served_model: str | None = None
    # These are for a purpose that has no limits yet. Otherwise a challenger is held to the champion's.
    # `max_error` limits a guard's false approvals and its false blocks, and otherwise the enforced error.
    max_error: float | None = None
    max_p95_ms: float | None = None
    max_failure_rate: float | None = None


def can_be_enforced(spec: BackendSpec) -> bool:
    return spec.can_be_asked and not spec.is_synthetic and spec.protocol != "workflow"


def champion_of(purpose: Purpose) -> Attempt | None:
    """The attempt that is enforced, or else the one under way."""
    attempt = (purpose.enforcement and purpose.enforcement.attempt) or purpose.attempt
    return attempt if attempt and not attempt.is_practice else None


def planned(purpose: Purpose, entry: Entry, actor: str = "") -> Challenger:
    """Checked, but not stored. One that was named before comes with its draws, so that no mistake is lost."""
    policy = _policy_of(purpose, entry)
    spec = _backend_of(purpose, entry, policy)
    kind = _kind_of(purpose, policy)
    terms = _terms_of(purpose, entry, policy, guards=kind == "guard")
    backend = as_text(spec) if spec else ""
    earlier = Challenger.objects.filter(attempt__purpose=purpose, attempt__policy=policy, backend=backend)
    for each in earlier.filter(attempt__is_on_trial=True, attempt__is_closed=False).order_by("-pk"):
        learnt = {"served_model": each.attempt.served_model} if spec and entry.served_model is None else {}
        if each.attempt.terms == replace(terms, **learnt) and other_model(each) is None:  # type: ignore[arg-type]
            return each
    attempt = next_attempt(purpose, terms, policy, actor)
    attempt.is_on_trial = True
    attempt.labels = [ALLOW, DENY] if kind == "guard" else _labels(purpose, policy)
    is_known = spec is None or entry.served_model is not None
    budget_ms = purpose.budget_ms or max(DEFAULT_BUDGET_MS, terms.max_p95_ms)
    challenger = Challenger(
        attempt=attempt, kind=kind, backend=backend, budget_ms=budget_ms, is_model_known=is_known
    )
    if spec is None:
        _check_records(purpose, challenger)
    return challenger


def name_challenger(purpose: Purpose, entry: Entry, actor: str) -> Challenger:
    """It takes the place of any other. Naming the same one again lets a paused worker go on."""
    with purpose.locked():
        challenger = planned(purpose, entry, actor)
        challenger.attempt.save()
        challenger.save()
        if challenger != purpose.challenger:
            purpose.challenger = challenger
            purpose.save(update_fields=["challenger"])
            attempt = challenger.attempt
            summary = f"Named {challenger} as challenger, in {attempt}: {described(attempt)}."
            audit.log(purpose, audit.Action.CHALLENGER, actor, summary)
        resume(purpose)
        return challenger


def resume(purpose: Purpose) -> None:
    paused = Challenger.objects.filter(pk=current_challenger(purpose).pk).exclude(trouble="")
    paused.update(trouble="", next_look_at=timezone.now())
    wake_workers()


def withdraw(purpose: Purpose, actor: str) -> None:
    with purpose.locked():
        challenger, purpose.challenger = current_challenger(purpose), None
        purpose.save(update_fields=["challenger"])
        audit.log(purpose, audit.Action.CHALLENGER, actor, f"Withdrew the challenger {challenger}.")


def _policy_of(purpose: Purpose, entry: Entry) -> PolicyVersion | None:
    if entry.policy is None:
        require(entry.backend is None, "policy", "Name the policy under which the backend is to be asked.")
        require(entry.version, "policy", "Name a policy and a backend, or the version of the records to judge.")
        # Records that were made under a policy are signed with it, also if it has been replaced since.
        known = PolicyVersion.objects.filter(pk__in=purpose.audit_log.values("policy")).defer("evidence")
        return next((each for each in known if version_of(each) == entry.version), None)
    if (policy := PolicyVersion.objects.filter(pk=entry.policy).first()) is None:
        raise InputError(Problem("There is no such policy.", field="policy"))
    require(entry.version in (None, version_of(policy)), "version", f"Under this policy it is “{policy}”.")
    check_fits(purpose, policy)
    return policy


def _backend_of(purpose: Purpose, entry: Entry, policy: PolicyVersion | None) -> BackendSpec | None:
    if entry.backend is None or policy is None:
        return None
    spec = offered_spec(entry.backend)
    require(can_be_enforced(spec), "backend", f"“{spec.name}” is no model that an application could enforce.")
    if policy.is_trained:
        require(spec.protocol == TRAINED, "backend", f"{policy} carries its own model. Choose “{TRAINED}”.")
    else:
        require(spec.protocol != TRAINED, "backend", f"{policy} carries no trained model.")
    check_can_answer(spec, policy.definition.area)
    key_for(spec)
    if recorded_under := (purpose.enforcement or purpose).policy:
        cause = (
            f"This policy reads more than the records made under {recorded_under} hold. Run it in the "
            "application, and name its records as the challenger."
        )
        require(not _reads_more(policy, recorded_under), "policy", cause)
    return spec


def _reads_more(policy: PolicyVersion, than: PolicyVersion) -> bool:
    """A record holds only what was judged, and a call that no guard looked at leaves no input at all."""
    new, old = policy.definition.definition, than.definition.definition
    has_fields = old.input is None or (new.input is not None and set(new.input) <= set(old.input))
    unguarded = [
        set(getattr(getattr(each.definition.area, "settings", None), "unguarded_tools", ()))
        for each in (policy, than)
    ]
    return not (has_fields and unguarded[0] >= unguarded[1])


def _kind_of(purpose: Purpose, policy: PolicyVersion | None) -> str:
    records, champion = latest_real_records(purpose), champion_of(purpose)
    guards = is_guard(purpose)
    if champion and champion.is_guard:
        return "guard"
    # Where no model has been asked yet, today's answers tell what the application does.
    said = [record.acted_on if record.recommendation else record.baseline_value for record in records]
    if guards is None and (words := {each for each in said if isinstance(each, str)}):
        guards = {word.lower() for word in words} <= {ALLOW, DENY}
    maps = [each for each in said if isinstance(each, dict)]
    is_of_candidates = any(
        key != WHOLE and label not in (None, ALLOW, DENY) for each in maps for key, label in each.items()
    )
    can_rule = policy is None or tuned_kind(policy).allow is not None
    if is_of_candidates and can_rule:
        return SELECTION
    return "guard" if guards or (guards is None and policy and can_rule) else "choice"


def _terms_of(purpose: Purpose, entry: Entry, policy: PolicyVersion | None, *, guards: bool) -> Terms:
    if champion := champion_of(purpose):
        for name in ("max_error", "max_p95_ms", "max_failure_rate"):
            require(getattr(entry, name) is None, name, f"A challenger is held to the limits of {champion}.")
        terms = champion.terms
    else:
        limit = USUAL_LIMIT if entry.max_error is None else entry.max_error
        terms = Terms(
            fallback=DENY,
            max_false_approvals=limit if guards else None,
            max_false_blocks=limit if guards else None,
            max_enforced_error=None if guards else limit,
            max_p95_ms=entry.max_p95_ms or purpose.budget_ms or DEFAULT_BUDGET_MS,
            max_failure_rate=USUAL_FAILURE_RATE if entry.max_failure_rate is None else entry.max_failure_rate,
        )
    terms = replace(terms, version=entry.version, served_model=entry.served_model or "")
    if policy:
        terms = replace(terms, version=version_of(policy), fallback=policy.fallback or terms.fallback)  # type: ignore[arg-type]
        if entry.served_model is None:
            terms = replace(terms, served_model=policy.served_model)
    check_terms(terms, guards)
    return terms


def _labels(purpose: Purpose, policy: PolicyVersion | None) -> list[str]:
    """The champion's too, so that one label can score both."""
    return list(dict.fromkeys(offered_labels(purpose) + (policy.options if policy else [])))


def _check_records(purpose: Purpose, challenger: Challenger) -> None:
    attempt, champion = challenger.attempt, champion_of(purpose)
    require(not champion or champion.judged != attempt.judged, "version", "That is the champion itself.")
    answering = [each for each in ChallengerPool(challenger).cohorts if each.model == attempt.served_model]
    cause = f"No real record is of {attempt.judged}. Name a backend for a worker to ask, or check the names."
    require(answering, "backend" if attempt.policy else "version", cause)
