"""Runs for tests. A live one writes from a thread, so it needs `django_db(transaction=True)`."""

import threading

from benchmarks.datasets.storing import store_cases
from benchmarks.runs.launch import launch
from benchmarks.runs.options import RunOptions
from benchmarks.runs.planning import plan, side_by_side
from benchmarks.runs.recorded import store_recorded_run
from benchmarks.runs.work import work_to_the_end
from judgments.core.areas.custom import REQUEST
from judgments.core.backends.base import BackendSpec
from judgments.core.backends.specs import parse_spec
from judgments.core.cases import Case
from judgments.core.decisions import Decision, Failure, Reply
from judgments.core.definitions import Definition
from judgments.core.questions import Answer, Choice, YesNo
from judgments.definitions.models import DefinitionVersion
from judgments.jobs import Turn

GUARD = Definition("guard", {"safe": YesNo("Is it safe?")})
ROUTING = Definition("routing", {"team": Choice(instructions="Who?", criteria=dict.fromkeys("abc"))})


def work(*jobs, is_stopping=False):
    """What a worker would do now."""
    turn = Turn(threading.Event(), threading.Event())
    if is_stopping:
        turn.shutting_down.set()
    for job in jobs:
        for pk in list(job.waiting()):
            job.work(pk, turn)


def numbered_cases(labels, **fields):
    return [Case(f"text {number}", f"id-{number}", label, **fields) for number, label in enumerate(labels)]


def launch_cases(cases, definition, *backends, in_process=True, **options):
    dataset = store_cases(cases, name="cases", area=definition.area)
    specs = [parse_spec(each) if isinstance(each, str) else each for each in backends]
    planned = plan(dataset, side_by_side(specs, [DefinitionVersion.store(definition)]), RunOptions(**options))
    return launch(planned, in_process=in_process)


def run_cases(cases, definition, *backends, **options):
    run = launch_cases(cases, definition, *backends, **options)
    work_to_the_end(run)
    return run


def decision(answer, question="safe", elapsed_ms=None, **reply):
    """From P(yes), a pick with its probability, or None for a failure."""
    if answer is None:
        return Decision({REQUEST: Reply(failure=Failure("TIMEOUT"), **reply)}, elapsed_ms)
    if isinstance(answer, tuple):
        answers = {"team": Answer(pick=answer[0], probabilities=dict([answer]))}
    else:
        answers = {question: Answer(probability=answer)}
    return Decision({REQUEST: Reply(answers, **reply)}, elapsed_ms)


def recorded_run(cases, definition, answers, *, prices=(None, None), **options):
    """`answers` holds, for each backend, a `Decision` or what `decision` takes for each case."""
    price = {"usd_per_million_input": prices[0], "usd_per_million_output": prices[1]}
    backends = [
        (
            BackendSpec(name, "recorded", **price),
            {(at, 0): each if isinstance(each, Decision) else decision(each) for at, each in enumerate(given)},
        )
        for name, given in answers.items()
    ]
    dataset, version = store_cases(cases, name="cases"), DefinitionVersion.store(definition)
    return store_recorded_run(dataset, version, backends, RunOptions(**options))
