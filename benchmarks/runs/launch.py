"""Checking a run before any call is paid for, and creating it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from itertools import islice
from typing import Any

import msgspec
from django.db import transaction

from benchmarks.datasets.models import DatasetVersion
from benchmarks.datasets.splitting import usual_spelling
from benchmarks.runs.models import Batch, Run, RunBackend
from benchmarks.runs.options import RunOptions
from benchmarks.runs.tasks import wake_worker
from judgments.backends.resolve import key_for
from judgments.core.areas import AREAS
from judgments.core.areas.base import Area
from judgments.core.backends.base import BackendSpec
from judgments.core.backends.connect import check_can_answer
from judgments.core.cases import Case, as_text
from judgments.core.decisions import Request
from judgments.core.definitions import CUSTOM
from judgments.core.errors import InputError, Problem, Problems
from judgments.core.questions import Choice
from judgments.core.workflows import task_gold
from judgments.definitions.models import DefinitionVersion

MIN_BATCH_CASES, MAX_BATCH_CASES = 50, 1000
MAX_BATCH_BYTES = 8_000_000
# Enough batches for a middling run to spread over several workers.
BATCHES_WANTED = 16
CASES_READ_AT_ONCE = 250
SAME_NAME_LIKENESS = 0.75


@dataclass
class Stretch:
    start: int
    stop: int
    cases: int = 0
    request_bytes: int = 0


@dataclass(frozen=True)
class Plan:
    dataset: DatasetVersion
    definition: DefinitionVersion
    specs: Sequence[BackendSpec]
    options: RunOptions
    stretches: list[Stretch]
    # Of one pass, before any follow-up or retry.
    requests: int
    answer_options: int

    @property
    def cases(self) -> int:
        return sum(stretch.cases for stretch in self.stretches)

    def passes(self, spec: BackendSpec) -> int:
        return self.options.repeats if spec.is_baseline else len(self.options.passes)


def plan(
    dataset: DatasetVersion,
    definition: DefinitionVersion,
    specs: Sequence[BackendSpec],
    options: RunOptions,
    most_cases: int | None = None,
) -> Plan:
    """Reads every case, and raises `InputError` on whatever would spoil the run."""
    area = definition.area
    _check_backends(specs, area)
    _check_questions(dataset, area)
    options = msgspec.structs.replace(options, split=_known_split(dataset, options.split))
    options.thresholds.require_use(has_band=area.has_band)
    if (options.option_orders or options.option_names) and not _has_choice(area):
        raise InputError(
            "Only the options of a choice can be shuffled or renamed, and this definition has none."
        )
    batch_cases = min(max(dataset.case_count // BATCHES_WANTED, MIN_BATCH_CASES), MAX_BATCH_CASES)
    has_baseline = any(spec.is_baseline for spec in specs)
    has_workflow = any(spec.protocol == "workflow" for spec in specs)
    is_blank, gold_columns = AREAS[dataset.area].is_blank, _gold_columns(dataset)
    stretches: list[Stretch] = []
    requests = answer_options = 0
    problems, seen = Problems(), set()
    for position, case in islice(_cases(dataset, options.split), most_cases):
        if is_blank(case.input):
            raise InputError(f"The case “{case.id}” of {dataset} has a label but no input to send.")
        try:
            first_round = list(area.next_requests(case.input, {}).values())
            _check_no_gold(first_round, case, gold_columns)
            area.items(case, {})
            if has_baseline:
                area.baseline(case)
            if has_workflow:
                task_gold(case)
        except InputError as error:
            new = [problem for problem in error.problems if problem not in seen]
            seen.update(new)
            problems.add(*(_in_case(problem, case) for problem in new))
            continue
        if not stretches or stretches[-1].cases >= batch_cases or stretches[-1].request_bytes > MAX_BATCH_BYTES:
            stretches.append(Stretch(position, position))
        stretches[-1].stop = position + 1
        stretches[-1].cases += 1
        stretches[-1].request_bytes += len(msgspec.json.encode(first_round))
        requests += len(first_round)
        answer_options += sum(len(q.criteria or "1") for each in first_round for q in each.questions.values())
    problems.raise_if_any()
    return Plan(dataset, definition, specs, options, stretches, requests, answer_options)


@transaction.atomic
def launch(planned: Plan, *, created_by: str = "", in_process: bool = False) -> Run:
    """Create the run. Unless the caller carries it out in its own process, a worker is woken for it."""
    options = planned.options
    if options.budget_ms is None:
        options = msgspec.structs.replace(options, budget_ms=planned.definition.area.budget_ms)
    facts = {"case_count": planned.cases, "created_by": created_by, "in_process": in_process}
    run = create_run(planned.dataset, planned.definition, options, **facts)
    for spec in planned.specs:
        passes = planned.passes(spec)
        backend = add_backend(run, spec, total=planned.cases * passes)
        Batch.objects.bulk_create(
            Batch(backend=backend, repeat=repeat, start=stretch.start, stop=stretch.stop, size=stretch.cases)
            for repeat in range(passes)
            for stretch in planned.stretches
        )
    if not in_process:
        wake_worker(run.pk)
    return run


def create_run(
    dataset: DatasetVersion, definition: DefinitionVersion, options: RunOptions, **facts: Any
) -> Run:
    return Run.objects.create(
        dataset=dataset, definition=definition, settings=msgspec.to_builtins(options), **facts
    )


def add_backend(run: Run, spec: BackendSpec, total: int) -> RunBackend:
    description = msgspec.json.encode(spec).decode()
    return RunBackend.objects.create(run=run, name=spec.name, description=description, total=total)


def _check_backends(specs: Sequence[BackendSpec], area: Area) -> None:
    if not specs:
        raise InputError("Choose at least one backend.")
    for name, count in Counter(spec.name for spec in specs).items():
        if count > 1:
            raise InputError(f"Two backends are called “{name}”. Name each one: NAME=SPEC.")
    for spec in specs:
        if not spec.is_baseline:
            check_can_answer(spec, area)
            key_for(spec)


def _check_questions(dataset: DatasetVersion, area: Area) -> None:
    """Labels under a misspelt question would leave that question unlabelled, and out of every figure."""
    labelled, asked = dataset.summary.labels_by_question.keys(), area.definition.questions.keys()
    for question in asked - labelled if area.name == CUSTOM else ():
        if close := get_close_matches(question, labelled - asked, n=1, cutoff=SAME_NAME_LIKENESS):
            cause = f"The cases have labels for “{close[0]}” and none for the question “{question}”."
            raise InputError(Problem(cause, "Use one spelling for both.", field="expected"))


def _known_split(dataset: DatasetVersion, wanted: str) -> str:
    if (split := usual_spelling(wanted)) and split not in dataset.splits:
        splits = ", ".join(dataset.splits) or "none"
        raise InputError(f"{dataset} has no case in the split “{wanted}”. Its splits: {splits}.")
    return split


def _gold_columns(dataset: DatasetVersion) -> list[tuple[str, str]]:
    mapping = dataset.summary.mapping
    return [(field, column) for field in ("expected", "reason") for column in {field, *mapping.get(field, ())}]


def _check_no_gold(requests: list[Request], case: Case, gold_columns: list[tuple[str, str]]) -> None:
    """An input that was made by copying the whole row still holds its label."""
    for state in (request.state for request in requests if isinstance(request.state, dict)):
        for field, column in gold_columns:
            if column in state and _repeats(state[column], getattr(case, field), column):
                cause = f"The input repeats the case's “{column}”, so a backend would see it."
                remedy = "Take it out of the input, or list the fields to send under `input` in the definition."
                raise InputError(Problem(cause, remedy, field="input"))


def _repeats(value: Any, gold: Any, column: str) -> bool:
    parts = [gold, gold.get(column)] if isinstance(gold, dict) else [gold]
    return any(part is not None and as_text(part) == as_text(value).strip() for part in parts)


def _has_choice(area: Area) -> bool:
    return any(isinstance(question, Choice) for question in area.definition.questions.values())


def _cases(dataset: DatasetVersion, split: str) -> Iterator[tuple[int, Case]]:
    for start in range(0, dataset.case_count, CASES_READ_AT_ONCE):
        yield from dataset.cases_between(start, start + CASES_READ_AT_ONCE, split).items()


def _in_case(problem: Problem, case: Case) -> Problem:
    return replace(problem, cause=f"{problem.cause.removesuffix('.')} (first in case “{case.id}”).")
