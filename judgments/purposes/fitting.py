"""Whether a policy suits what a purpose's application does. One that does not would fail every call."""

from judgments.core.errors import InputError, Problem
from judgments.core.items import Kind
from judgments.core.telemetry import NOT_ASKED
from judgments.policies.models import PolicyVersion
from judgments.purposes.actions import RULINGS, baseline_for
from judgments.purposes.models import Purpose, Record

RECORDS_READ = 50


def latest_real_records(purpose: Purpose) -> list[Record]:
    latest = Record.objects.filter(purpose=purpose).select_related("cohort").order_by("-at")[:RECORDS_READ]
    return [record for record in latest if record.cohort.is_live]


def tuned_kind(policy: PolicyVersion) -> Kind:
    area = policy.definition.area
    return next((kind for kind in area.kinds if kind.name == policy.kind), area.kinds[0])


def check_fits(purpose: Purpose, policy: PolicyVersion) -> None:
    if cause := _misfit(purpose, policy):
        raise InputError(Problem(cause, "Choose a policy that was made for this purpose.", field="policy"))


def _misfit(purpose: Purpose, policy: PolicyVersion) -> str | None:
    records, kind = latest_real_records(purpose), tuned_kind(policy)
    labels = {label for record in records for label in _labels(record) if label}
    # With no answer on record, what is attached or was signed tells what the purpose is.
    in_force = purpose.enforcement and purpose.enforcement.policy
    if not labels and in_force and (tuned_kind(in_force).allow is None) != (kind.allow is None):
        return f"{policy} makes another kind of decision than {in_force}, which is enforced here."
    if labels and labels <= set(RULINGS) and kind.allow is None:
        return f"{purpose} allows or denies actions, and {policy} picks among options."
    if labels and kind.allow and labels.isdisjoint({*RULINGS, kind.yes, kind.no, kind.allow}):
        return f"{purpose} picks among options, and {policy} allows or denies actions."
    refusals = [_refusal(policy, record) for record in records if record.input is not None]
    if refusals and all(refusals):
        return f"{policy} cannot judge any of the latest inputs of {purpose}. {refusals[0]}"
    return None


def _labels(record: Record) -> list[str | None]:
    if record.reason == NOT_ASKED:
        return [baseline_for(record.baseline_value, item) for item in record.acted_on]
    return list(record.acted_on.values())


def _refusal(policy: PolicyVersion, record: Record) -> str | None:
    try:
        policy.definition.area.next_requests(record.input_value, {})
    except InputError as error:
        return error.problems[0].cause
    return None
