"""Storing a results table as a dataset, a definition and a run."""

from collections.abc import Iterator

from msgspec.structs import replace

from benchmarks.datasets.columns import listed, unused
from benchmarks.datasets.storing import name_from, sha256_of, store_cases
from benchmarks.imports.choices import Choices, Imported, Watcher
from benchmarks.imports.into_run import add_to_run
from benchmarks.imports.label_sets import LabelSets, meaning_of
from benchmarks.imports.labels import Meaning
from benchmarks.imports.rows import Result
from benchmarks.imports.table import Table, read_table
from benchmarks.runs.options import RunOptions
from benchmarks.runs.recorded import Stretch, new_recorded_run, store_stretches
from judgments.core.areas.custom import REQUEST
from judgments.core.backends.base import RECORDED, BackendSpec
from judgments.core.cases import Case, as_text
from judgments.core.decisions import Decision, Reply
from judgments.core.files.rows import File
from judgments.definitions.models import DefinitionVersion


def import_table(file: File, choices: Choices, watcher: Watcher) -> Imported:
    table = read_table(file, choices, watcher=watcher)
    meaning = meaning_of(table.labels, choices, file.options)
    name = choices.name or name_from(file.name)
    # Asked before anything is stored, since it may be refused.
    asked = meaning.definition(name)
    notes = meaning.notes + _notes(table, choices)
    if run := choices.into:
        return Imported(
            run, notes + add_to_run(run, table, asked, lambda each: _decision(each, meaning), watcher)
        )
    dataset = store_cases(_cases(table, meaning), name=name, sha256=sha256_of(file.stream))
    definition = DefinitionVersion.store(replace(asked, name=f"{dataset.name[:180]} (imported)"))
    run = new_recorded_run(
        dataset,
        definition,
        [BackendSpec(backend, RECORDED) for backend in table.passes],
        RunOptions(repeats=len(table.repeats), retries=0),
        slots=table.slots,
        case_count=table.case_count,
        manifest={"mapping": as_text(table.mapping)},
        created_by=choices.created_by,
    )
    store_stretches(run, _stretches(table, meaning), watcher.is_storing)
    return Imported(run, notes)


def _cases(table: Table, meaning: Meaning | LabelSets) -> Iterator[Case]:
    for case in table.cases():
        case.expected = meaning.expected(case.expected)
        yield case


def _stretches(table: Table, meaning: Meaning | LabelSets) -> Iterator[Stretch]:
    for stretch in table.stretches:
        for number, repeat in enumerate(table.repeats):
            results = (table.results(backend, repeat, stretch) for backend in table.passes)
            yield Stretch(
                number, [{at: _decision(each, meaning) for at, each in own.items()} for own in results]
            )


def _decision(result: Result, meaning: Meaning | LabelSets) -> Decision:
    if result.outcome == "skipped":
        return Decision()
    reply = Reply(failure=result.failure, model=result.model, usage=result.usage, elapsed_ms=result.latency_ms)
    if result.failure:
        reply.raw = as_text(result.probabilities) if result.probabilities else None
    else:
        reply.answers = meaning.answers(result)
    return Decision({REQUEST: reply}, result.latency_ms)


def _notes(table: Table, choices: Choices) -> list[str]:
    notes = []
    for backend, by_repeat in table.passes.items():
        passes = by_repeat.values()
        if (rows := sum(each.rows for each in passes)) < table.slots:
            notes.append(
                f"“{backend}” has {rows:,} of {table.slots:,} rows. The missing ones count as its errors."
            )
        if any(each.with_score for each in passes) and (count := sum(each.without_score for each in passes)):
            notes.append(f"Answers of “{backend}” without a score, which any threshold holds back: {count:,}.")
    if count := table.failures["NO_ANSWER"]:
        notes.append(f"Rows without an answer count as errors: {count:,}.")
    if count := table.failures["INVALID_REPLY"]:
        notes.append(
            f"Invalid answers, such as probabilities that do not sum to 1, count as errors: {count:,}."
        )
    if table.has_half_usage:
        notes.append("Where a row gives only one of the two token counts, its usage is unknown.")
    if choices.backend and choices.backend.strip() not in table.passes:
        notes.append(f"Every row names its backend, so “{choices.backend}” was not needed.")
    if left_out := unused(table.columns, table.mapping):
        notes.append(f"Columns that were left out: {listed(left_out)}.")
    return notes
