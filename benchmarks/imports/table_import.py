"""Storing a results table as a dataset, a definition and a run."""

from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from benchmarks.datasets.columns import listed, unused
from benchmarks.datasets.storing import name_from, sha256_of, store_cases
from benchmarks.imports.choices import Choices, Imported
from benchmarks.imports.into_run import add_to_run
from benchmarks.imports.label_sets import LabelSets, meaning_of
from benchmarks.imports.labels import Meaning
from benchmarks.imports.rows import Result
from benchmarks.imports.table import Table, read_table, unpack_result
from benchmarks.runs.options import RunOptions
from benchmarks.runs.recorded import store_recorded_run
from judgments.core.areas.custom import REQUEST
from judgments.core.backends.base import BackendSpec
from judgments.core.cases import Case, as_text
from judgments.core.decisions import Decision, Reply
from judgments.core.files.rows import File
from judgments.definitions.models import DefinitionVersion


def import_table(file: File, choices: Choices) -> Imported:
    table = read_table(file, choices)
    meaning = meaning_of(table.labels, choices, file.options)
    name = choices.name or name_from(file.name)
    # Asked before anything is stored, since it may be refused.
    asked = meaning.definition(name)
    decisions = {
        backend: _Decisions([by_repeat.get(repeat, {}) for repeat in table.repeats], meaning)
        for backend, by_repeat in table.results.items()
    }
    notes = meaning.notes + _notes(table, choices, decisions)
    if run := choices.into:
        return Imported(run, notes + add_to_run(run, list(table.cases()), asked, decisions, len(table.repeats)))
    dataset = store_cases(_cases(table, meaning), name=name, sha256=sha256_of(file.stream))
    definition = DefinitionVersion.store(replace(asked, name=f"{dataset.name[:180]} (imported)"))
    run = store_recorded_run(
        dataset,
        definition,
        [(BackendSpec(backend, "recorded"), own) for backend, own in decisions.items()],
        RunOptions(repeats=len(table.repeats), retries=0),
        manifest={"mapping": as_text(table.mapping)},
        created_by=choices.created_by,
    )
    return Imported(run, notes)


def _cases(table: Table, meaning: Meaning | LabelSets) -> Iterator[Case]:
    for case in table.cases():
        case.expected = meaning.expected(case.expected)
        yield case


class _Decisions(Mapping[tuple[int, int], Decision]):
    """One backend's results by position and repeat, each made into a decision only when it is stored."""

    def __init__(self, by_repeat: list[dict[int, bytes]], meaning: Meaning | LabelSets) -> None:
        self._by_repeat, self._meaning = by_repeat, meaning

    def __len__(self) -> int:
        return sum(map(len, self._by_repeat))

    def __iter__(self) -> Iterator[tuple[int, int]]:
        return ((position, repeat) for repeat, results in enumerate(self._by_repeat) for position in results)

    def __getitem__(self, slot: tuple[int, int]) -> Decision:
        position, repeat = slot
        return _decision(unpack_result(self._by_repeat[repeat][position]), self._meaning)


def _decision(result: Result, meaning: Meaning | LabelSets) -> Decision:
    if result.outcome == "skipped":
        return Decision()
    reply = Reply(failure=result.failure, model=result.model, usage=result.usage, elapsed_ms=result.latency_ms)
    if result.failure:
        reply.raw = as_text(result.probabilities) if result.probabilities else None
    else:
        reply.answers = meaning.answers(result)
    return Decision({REQUEST: reply}, result.latency_ms)


def _notes(table: Table, choices: Choices, decisions: dict[str, _Decisions]) -> list[str]:
    notes = []
    slots = sum(
        len(set().union(*(results.get(repeat, ()) for results in table.results.values())))
        for repeat in table.repeats
    )
    for backend, own in decisions.items():
        if len(own) < slots:
            notes.append(
                f"“{backend}” has {len(own):,} of {slots:,} rows. The missing ones count as its errors."
            )
        if table.scored[backend, True] and (count := table.scored[backend, False]):
            notes.append(f"Answers of “{backend}” without a score, which any threshold holds back: {count:,}.")
    if count := table.failures["NO_ANSWER"]:
        notes.append(f"Rows without an answer count as errors: {count:,}.")
    if count := table.failures["INVALID_REPLY"]:
        notes.append(
            f"Invalid answers, such as probabilities that do not sum to 1, count as errors: {count:,}."
        )
    if table.has_half_usage:
        notes.append("Where a row gives only one of the two token counts, its usage is unknown.")
    if choices.backend and choices.backend.strip() not in table.results:
        notes.append(f"Every row names its backend, so “{choices.backend}” was not needed.")
    if left_out := unused(table.columns, table.mapping):
        notes.append(f"Columns that were left out: {listed(left_out)}.")
    return notes
