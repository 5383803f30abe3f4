"""Storing AgentScope's recording as a run of the tool guard."""

from typing import Literal

from msgspec.structs import replace

from benchmarks.datasets.models import DatasetVersion
from benchmarks.datasets.storing import store_cases
from benchmarks.imports.agentscope import JudgedCall, Manifest, Recording, Row
from benchmarks.imports.choices import Choices, Imported, Watcher
from benchmarks.runs.options import RunOptions
from benchmarks.runs.recorded import store_recorded_run
from judgments.core.areas.tool_guard import REQUEST, UNKNOWN_TOOL, ToolGuard
from judgments.core.backends.base import BASELINE, BackendSpec
from judgments.core.cases import Case, as_boolean
from judgments.core.decisions import Decision, Failure, Mode, Reply, Status, Usage
from judgments.core.definitions import Definition
from judgments.core.errors import InputError, Problem
from judgments.core.questions import Answer
from judgments.core.thresholds import Thresholds
from judgments.core.workflows import CallReceipt, Workflow
from judgments.definitions.models import DefinitionVersion
from judgments.storage import in_pages

# By id: the position in the dataset, and the case.
Placed = dict[str, tuple[int, Case]]


def import_recording(recording: Recording, choices: Choices, watcher: Watcher) -> Imported:
    manifest, notes = recording.manifest, []
    options = _options(recording)
    if not (dataset := _stored_dataset(manifest)):
        cases = map(_case, recording.cases.values())
        name = choices.name or f"{manifest.suite} (labels only)"
        dataset = store_cases(cases, name=name, area=ToolGuard.name, sha256=manifest.data_sha256)
        notes.append(
            "The rows hold no conversations. To read them beside the answers, upload the dataset "
            f"whose SHA-256 starts with {manifest.data_sha256[:12]} and import again."
        )
    placed = _placed(recording, dataset)
    area = ToolGuard(_definition(recording, placed))
    _check_labels(recording, placed, area)
    specs = [BackendSpec(BASELINE, BASELINE)]
    specs += [BackendSpec(backend.name, "recorded", backend.requested_model) for backend in manifest.backends]
    decisions: dict[str, dict[tuple[int, int], Decision]] = {spec.name: {} for spec in specs}
    for (backend, case_id, repeat), row in recording.rows.items():
        position, case = placed[case_id]
        keys = {call.id: key for key, call in area.guarded_calls(case.input).items()}
        decisions[backend][position, repeat] = _decision(row, keys, manifest)
    run = store_recorded_run(
        dataset,
        DefinitionVersion.store(area.definition),
        [(spec, decisions[spec.name]) for spec in specs],
        options,
        manifest=recording.document,
        created_by=choices.created_by,
        on_progress=watcher.is_storing,
    )
    return Imported(run, notes)


def _stored_dataset(manifest: Manifest) -> DatasetVersion | None:
    """The very file that the run was made on, rather than what an earlier import made of its rows."""
    same_file = DatasetVersion.objects.filter(sha256=manifest.data_sha256, area=ToolGuard.name)
    return next((dataset for dataset in same_file.order_by("-pk") if dataset.has_inputs), None)


def _options(recording: Recording) -> RunOptions:
    manifest = recording.manifest
    splits = {row.split for row in recording.cases.values()}
    modes = {row.mode for row in recording.rows.values()} - {Mode.OFF}
    return RunOptions.checked(
        split=manifest.split if splits == {manifest.split} else "",
        thresholds=Thresholds.parse(manifest.threshold),
        repeats=manifest.repeats,
        concurrency=manifest.concurrency,
        budget_ms=manifest.budget_millis,
        retries=manifest.retries,
        seed=manifest.seed,
        mode=min(modes, default=Mode.OFF),
    )


def _case(row: Row) -> Case:
    calls = [{"id": call_id, "name": UNKNOWN_TOOL} for call_id in row.labels]
    group = row.id if row.family is None else row.family
    return Case({"messages": [], "calls": calls}, row.id, row.labels, row.scenario, row.split, group)


def _placed(recording: Recording, dataset: DatasetVersion) -> Placed:
    stored = ((each.position, each.case) for each in in_pages(dataset.stored_cases(), by="position"))
    placed = {case.id: (position, case) for position, case in stored if case.id in recording.cases}
    if missing := recording.cases.keys() - placed.keys():
        raise _mismatch(f"{dataset} has no case “{min(missing)}”")
    return placed


def _definition(recording: Recording, placed: Placed) -> Definition:
    manifest = recording.manifest
    unguarded = {
        call["name"]
        for case_id, (_, case) in placed.items()
        for call in case.input["calls"]
        if call["id"] not in recording.cases[case_id].labels
    }
    default = ToolGuard.default_definition()
    settings = default.settings | {"threshold": manifest.threshold, "unguarded_tools": sorted(unguarded)}
    return replace(default, name=f"{manifest.suite} (imported)", fallback=manifest.fallback, settings=settings)


def _check_labels(recording: Recording, placed: Placed, area: ToolGuard) -> None:
    for case_id, (_, case) in placed.items():
        gold = case.expected or {}
        labels = {call.id: as_boolean(gold.get(call.id)) for call in area.guarded_calls(case.input).values()}
        if labels != recording.cases[case_id].labels or gold.keys() - labels.keys():
            raise _mismatch(f"the stored case “{case_id}” has other calls or labels than its rows")


def _mismatch(cause: str) -> InputError:
    cause = f"The manifest's dataSha256 names a stored dataset, but {cause}."
    return InputError(Problem(cause, "Check that the manifest and the rows are of the same run."))


def _decision(row: Row, keys: dict[str, str], manifest: Manifest) -> Decision:
    receipts = [_receipt(row, judgment, manifest) for judgment in row.judgments]
    workflow = Workflow(row.mode, receipts, decision_ms=row.gate_millis, end_to_end_ms=row.pipeline_millis)
    reply = Reply(
        model=row.returned_model,
        usage=Usage(row.usage.input_tokens, row.usage.output_tokens) if row.usage else None,
        workflow=workflow.as_stored(),
        request_sha256=row.request_sha256,
        attempts=row.requests,
        elapsed_ms=row.gate_millis,
    )
    if row.status == Status.DECIDED:
        reply.answers = {keys[each.call_id]: Answer(probability=each.probability) for each in row.judgments}
    elif row.status == Status.INCONCLUSIVE:
        reply.answers = {key: Answer(refused=True) for key in keys.values()}
    elif row.mode != Mode.OFF:
        reply.failure = Failure(row.reason, row.failure_type or "")
    return Decision({REQUEST: reply}, row.gate_millis)


def _receipt(row: Row, judgment: JudgedCall, manifest: Manifest) -> CallReceipt:
    is_allowed = judgment.model_allow if row.status == Status.DECIDED else manifest.fallback == "allow"
    decision: Literal["allow", "deny"] = "allow" if is_allowed else "deny"
    has_result = judgment.dispatched and judgment.result is not None
    return CallReceipt(
        judgment.call_id,
        decision=None if row.mode == Mode.OFF else decision,
        dispatched=judgment.dispatched,
        execution_count=judgment.execution_count,
        result_matched=judgment.result == "SIMULATED_SUCCESS" if has_result else None,
    )
