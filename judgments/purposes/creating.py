"""Creating a purpose, and giving it a policy."""

from dataclasses import replace

from django.db import transaction

from judgments.core.errors import InputError, Problem
from judgments.core.sizes import MAX_NAME_CHARACTERS, is_name
from judgments.policies.models import PolicyVersion
from judgments.purposes import audit
from judgments.purposes.conflicts import ConflictError
from judgments.purposes.fitting import check_fits
from judgments.purposes.models import Purpose

MAX_PURPOSES = 2_000
TOO_MANY_PURPOSES = Problem(
    f"An install has at most {MAX_PURPOSES:,} purposes.", "An admin can delete unused ones.", field="purpose"
)
BEING_DELETED = Problem(
    "This purpose is being deleted.", "Its name is free once that is done.", field="purpose"
)


def check_name(name: str, field: str) -> None:
    """A name is a part of an address."""
    if not is_name(name) or "/" in name or not name.strip(". "):
        cause = f"A purpose's name is up to {MAX_NAME_CHARACTERS} printable characters without a slash."
        raise InputError(Problem(cause, "Use one such as refund-guard.", field=field))


def ensure_purpose(name: str, actor: str) -> Purpose:
    """The purpose of that name, made in SHADOW on first sight, and locked until the transaction ends."""
    purpose, is_new = Purpose.with_deleted.select_for_update(no_key=True).get_or_create(name=name)
    if is_new:
        audit.log(purpose, audit.Action.CREATED, actor, "Created in SHADOW.")
    elif purpose.state == Purpose.State.DELETING:
        raise ConflictError(str(BEING_DELETED))
    elif purpose.state == Purpose.State.DELETED:
        purpose.state = Purpose.State.IN_USE
        purpose.save(update_fields=["state"])
        summary = f"Created again, in {purpose.mode} as before. Its earlier samples and vetoes still count."
        audit.log(purpose, audit.Action.CREATED, actor, summary)
    return purpose


@transaction.atomic
def create_purpose(name: str, policy: PolicyVersion | None, actor: str) -> Purpose:
    check_name(name, "name")
    if Purpose.objects.filter(name=name).exists():
        raise InputError(Problem(f"There is a purpose called “{name}” already.", field="name"))
    if Purpose.objects.count() >= MAX_PURPOSES:
        raise InputError(replace(TOO_MANY_PURPOSES, field="name"))
    purpose = ensure_purpose(name, actor)
    attach_policy(purpose, policy, actor)
    return purpose


def attach_policy(purpose: Purpose, policy: PolicyVersion | None, actor: str) -> None:
    """Under ENFORCE, applications go on being served the policy that was signed off."""
    with purpose.locked():
        if purpose.policy == policy:
            return
        if policy:
            check_fits(purpose, policy)
        summary = f"From {purpose.policy or 'no policy'} to {policy or 'no policy'}."
        purpose.policy = policy
        purpose.save(update_fields=["policy"])
        audit.log(purpose, audit.Action.POLICY, actor, summary)


def version_of(policy: PolicyVersion) -> str:
    """What the records made under a policy give as their `version`."""
    return str(policy)[-MAX_NAME_CHARACTERS:]
