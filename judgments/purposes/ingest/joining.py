"""Joining receipts and late inputs to their records, whichever arrived first."""

from collections import Counter, defaultdict
from collections.abc import Collection

from judgments.core.cases import as_text
from judgments.core.decisions import Mode
from judgments.core.rule import DENY
from judgments.core.telemetry import WHOLE
from judgments.purposes.ingest.settling import guesser_for
from judgments.purposes.ingest.tallying import Tallies
from judgments.purposes.models import Cohort, EarlyInput, Purpose, Receipt, ReceiptFinding, Record
from judgments.storage import insert_rows

# The call and what happened to it.
Executions = list[tuple[str | None, str]]


def join_inputs(purpose: Purpose, keys: Collection[str], tallies: Tallies) -> None:
    early = EarlyInput.objects.filter(purpose=purpose)
    inputs = dict(early.filter(key__in=keys).values_list("key", "input"))
    records = list(Record.objects.filter(purpose=purpose, key__in=inputs))
    for record in records:
        if record.input is None and record.erased_at is None:
            record.input = inputs[str(record.key)]
            _name_calls(purpose, tallies.cohorts[record.cohort_id], record)
            record.save(update_fields=["input", "actions"])
            tallies.count(record, "with_input", 1)
    early.filter(key__in=[record.key for record in records]).delete()


def _name_calls(purpose: Purpose, cohort: Cohort, record: Record) -> None:
    """A guess that was made without the input could not list the calls that only the input names."""
    guesser = guesser_for(purpose, cohort.version)
    told = (record.status, record.reason, record.recommendation_value)
    if record.acted_on == guesser.actions(*told):
        actions = guesser.actions(*told, record.input_value)
        record.actions = as_text(actions)
        cohort.most_actions = max(cohort.most_actions, len(actions))


def join_receipts(
    purpose: Purpose, keys: set[str], tasks: set[str], tallies: Tallies, *, are_gone: bool = False
) -> None:
    """Work out the findings again for the records with these ids, and for those of these tasks.

    With `are_gone`, receipts have been deleted, so a record without any may still have findings.
    """
    receipts = Receipt.objects.filter(purpose=purpose)
    records = Record.objects.only("cohort", "key", "run_id", "at", "scenario", "verdict", "actions")
    by_decision = _executions(purpose, "decision_key", keys)
    touched = {
        record.pk: record
        for record in records.filter(purpose=purpose, key__in=keys if are_gone else by_decision)
    }

    tasks = tasks | {record.run_id for record in touched.values() if record.run_id}
    # Most applications name the decision in every receipt, and are spared the search by task.
    by_task = _executions(purpose, "run_id", tasks) if receipts.filter(run_id__gt="").exists() else {}
    in_tasks = list(records.of_purpose(purpose).filter(run_id__in=tasks if are_gone else by_task))
    task_sizes = Counter(record.run_id for record in in_tasks)
    touched |= {record.pk: record for record in in_tasks}
    by_decision |= _executions(purpose, "decision_key", {record.key for record in in_tasks} - keys)

    findings = {}
    for record in touched.values():
        denials = _denials(record)
        of_task = _share_of_task(by_task.get(record.run_id, []), denials, task_sizes[record.run_id])
        is_enforced = tallies.cohorts[record.cohort_id].mode == Mode.ENFORCE
        executions = by_decision.get(record.key, []) + of_task
        findings[record] = _findings(executions, denials, is_enforced)
        if is_enforced and any(_is_fallback(record, call) for call, what in executions if what == "blocked"):
            findings[record].add(ReceiptFinding.Kind.STOPPED_BY_FALLBACK)
    _replace_findings(purpose, findings, tallies)


def _executions(purpose: Purpose, field: str, values: Collection[str | None]) -> dict[str | None, Executions]:
    receipts = Receipt.objects.filter(purpose=purpose, **{f"{field}__in": values})
    found = defaultdict(list)
    for value, call, execution in receipts.values_list(field, "call_id", "execution"):
        found[value].append((call, execution))
    return dict(found)


def _denials(record: Record) -> dict[str, bool]:
    """For each call that the record names, or for the whole of it: whether it was denied."""
    return {call: label == DENY for call, label in record.acted_on.items() if label and record.verdict}


def _is_fallback(record: Record, call: str | None) -> bool:
    """Whether the call was stopped for want of a decision."""
    actions = record.acted_on
    labels = [actions[call]] if call in actions else list(actions.values())
    return None in labels and DENY not in labels


def _share_of_task(executions: Executions, denials: dict[str, bool], decisions: int) -> Executions:
    """A receipt that could belong to any of a task's decisions proves nothing about one of them."""
    if decisions == 1:
        return executions
    named: Executions = [(call, execution) for call, execution in executions if call in denials]
    return named or [(None, "unknown") for call, _ in executions if call is None]


def _findings(executions: Executions, denials: dict[str, bool], is_enforced: bool) -> set[str]:
    def was_denied(call: str | None) -> bool:
        if call is None or WHOLE in denials:
            return any(denials.values())
        return denials.get(call, False)

    executed = Counter(call for call, execution in executions if execution == "executed")
    blocked = {call for call, execution in executions if execution == "blocked"}
    found: set[str] = set()
    if is_enforced and any(map(was_denied, executed)):
        found.add(ReceiptFinding.Kind.DENIED_YET_EXECUTED)
    elif is_enforced and any(map(was_denied, blocked)):
        found.add(ReceiptFinding.Kind.BLOCKED)
    if any(times > 1 for times in executed.values()):
        found.add(ReceiptFinding.Kind.EXECUTED_TWICE)
    if any(call not in executed and call not in blocked for call, _ in executions):
        found.add(ReceiptFinding.Kind.UNKNOWN_OUTCOME)
    return found


def _replace_findings(purpose: Purpose, findings: dict[Record, set[str]], tallies: Tallies) -> None:
    records = {record.pk: record for record in findings}
    stored = ReceiptFinding.objects.filter(record__in=records).values_list("pk", "record", "kind")
    old = {(record, kind): pk for pk, record, kind in stored}
    new = {(record.pk, str(kind)) for record, kinds in findings.items() for kind in kinds}
    for record, kind in new ^ old.keys():
        tallies.count(records[record], kind, 1 if (record, kind) in new else -1)
    ReceiptFinding.objects.filter(pk__in=[old[finding] for finding in old.keys() - new]).delete()
    rows = [(purpose.pk, *finding) for finding in new - old.keys()]
    insert_rows(ReceiptFinding, ["purpose_id", "record_id", "kind"], rows)
