"""Setting a table's recorded answers beside the backends of a run."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Mapping
from itertools import product

from msgspec.structs import replace

from benchmarks.imports.choices import Watcher
from benchmarks.imports.rows import Result
from benchmarks.imports.shelf import Shelf
from benchmarks.imports.table import Table
from benchmarks.runs.deleting import deleted_on_failure, still_wanted
from benchmarks.runs.matching import Matching, Outline, outlines
from benchmarks.runs.models import Batch, Run, RunRecord
from benchmarks.runs.planning import MAX_BATCH_CASES
from benchmarks.runs.recorded import NOT_RECORDED, new_recorded_run, store_batch
from benchmarks.runs.sheets import Finished
from judgments.core.areas.open_labels import QUESTION, OpenLabels
from judgments.core.backends.base import RECORDED, BackendSpec
from judgments.core.decisions import Decision
from judgments.core.definitions import CUSTOM, Definition
from judgments.core.errors import InputError, Problem
from judgments.core.questions import Answer, Question, YesNo
from judgments.core.spellings import option_named, options_by_spelling


def add_to_run(
    run: Run, table: Table, asked: Definition, decision_of: Callable[[Result], Decision], watcher: Watcher
) -> list[str]:
    """The run's labels hold, and each of its cases that the table lacks is an error. Returns notes."""
    _check(run, table)
    translated = _translation(run, asked)
    batches = list(run.backends.all()[0].batch_set.filter(repeat=0).order_by("start"))
    shelf, shared = _in_the_runs_order(run, table, batches)
    if not shared:
        remedy = "Cases are matched by id and input. If only the ids agree, leave the input out (--map input=)."
        raise InputError(Problem(f"No row is about a case of {str(run).lower()}.", remedy))
    specs = [BackendSpec(name, RECORDED) for name in table.passes]
    covered = sum(batch.done for batch in batches)
    slots = covered * len(table.repeats)
    # The backends are filled in a run of their own, so that nobody sees a complete run with half a backend.
    side = new_recorded_run(
        run.dataset, run.definition, specs, run.options, slots=slots, case_count=run.case_count
    )
    with deleted_on_failure(side):
        backends = list(side.backends.all())
        for stretch, batch in enumerate(batches):
            cases = run.dataset.cases_between(batch.start, batch.stop)
            positions = list(batch.records().values_list("position", flat=True))
            for backend, (number, repeat) in product(backends, enumerate(table.repeats)):
                watcher.is_storing(side)
                own = table.passes[backend.name].get(repeat)
                results = shelf.results(stretch, own.number) if own else {}
                decisions = {at: translated(decision_of(result)) for at, result in results.items()}
                finished = [Finished(at, cases[at], decisions.get(at, NOT_RECORDED)) for at in positions]
                store_batch(backend, number, positions, finished)
        _move_backends(side, run, table)
    notes = [f"The answers are scored against the labels of {run.dataset}, and not the file's."]
    if lacking := covered - shared:
        notes.append(f"Cases of {str(run).lower()} without a row count as errors: {lacking:,}.")
    if unused := table.case_count - shared:
        notes.append(f"Cases of the file that the run does not have were left out: {unused:,}.")
    return notes


def _in_the_runs_order(run: Run, table: Table, batches: list[Batch]) -> tuple[Shelf, int]:
    """The table's results by the batch and position of the run's cases, and how many of those it has."""
    matching = Matching(outlines(run.dataset), map(Outline.of, table.cases()))
    records = RunRecord.objects.filter(backend=batches[0].backend_id, repeat=0)
    starts, shelf, shared = [batch.start for batch in batches], Shelf(), 0
    for stretch in table.stretches:
        places = matching.same_cases(stretch * MAX_BATCH_CASES, (stretch + 1) * MAX_BATCH_CASES)
        covered = set(records.filter(position__in=places.values()).values_list("position", flat=True))
        blocks: defaultdict[tuple[int, int], dict[int, Result]] = defaultdict(dict)
        for own in (each for passes in table.passes.values() for each in passes.values()):
            for row, result in table.results(own.backend, own.repeat, stretch).items():
                if (at := places.get(row, -1)) in covered:
                    blocks[bisect_right(starts, at) - 1, own.number][at] = result
        shelf.put_results(blocks)
        shared += len(covered)
    return shelf, shared


def _move_backends(side: Run, run: Run, table: Table) -> None:
    with still_wanted(side):
        if not Run.objects.select_for_update().filter(pk=run.pk):
            raise InputError(f"{run} was deleted before the answers could be added to it.")
        _check(run, table)
        side.backends.update(run=run)
        side.delete()


def _check(run: Run, table: Table) -> None:
    if not run.is_complete:
        raise InputError(f"{run} is not complete. Let it finish, or resume it, before importing into it.")
    if (repeats := len(table.repeats)) > run.options.repeats:
        raise InputError(f"The file has {repeats} repeats, and {str(run).lower()} has {run.options.repeats}.")
    for backend in [*run.backends.all(), *run.derived_backends.all()]:
        if str(backend) in table.passes:
            cause = f"{run} already has a backend called “{backend}”."
            raise InputError(Problem(cause, "Give the recorded one another name (--backend NAME)."))


def _translation(run: Run, asked: Definition) -> Callable[[Decision], Decision]:
    """From a decision on the table's questions to one on the run's, in the spelling of its options."""
    ours, theirs = _questions(run.definition.definition), _questions(asked)
    names = (
        dict(zip(theirs, ours, strict=True))
        if len(ours) == len(theirs) == 1
        else {name: name for name in theirs}
    )
    is_alike = set(names.values()) == ours.keys() and all(
        isinstance(theirs[name], YesNo) == isinstance(ours[own], YesNo) for name, own in names.items()
    )
    if not is_alike:
        cause = f"The file does not answer the questions of {run.definition}."
        remedy = (
            "For a yes/no question, say which label is yes (--yes LABEL). Otherwise import the file by itself."
        )
        raise InputError(Problem(cause, remedy))
    spellings = {name: options_by_spelling(question) for name, question in ours.items() if question}

    def respelt(name: str, answer: Answer) -> Answer:
        def option(label: str) -> str:
            question = ours[name]
            return (question and option_named(question, label, spellings[name])) or label

        shares = answer.probabilities and {
            option(label): share for label, share in answer.probabilities.items()
        }
        return replace(answer, pick=answer.pick and option(answer.pick), probabilities=shares)

    def translated(decision: Decision) -> Decision:
        for reply in decision.replies.values():
            reply.answers = {names[name]: respelt(names[name], each) for name, each in reply.answers.items()}
        return decision

    return translated


def _questions(definition: Definition) -> Mapping[str, Question | None]:
    if definition.area == OpenLabels.name:
        return {QUESTION: None}
    if definition.area != CUSTOM:
        raise InputError(f"A results table cannot answer the {definition.area} area. Import it by itself.")
    return definition.questions
