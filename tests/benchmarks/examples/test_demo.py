import pytest

from benchmarks.examples import sets
from benchmarks.examples.demo import ROUTING, load_demo, recorded_replies
from benchmarks.reports.report import report_of
from benchmarks.runs.launch import launch
from benchmarks.runs.models import Run, RunRecord
from benchmarks.runs.options import RunOptions
from benchmarks.runs.planning import plan
from benchmarks.runs.work import work_to_the_end
from judgments.core.areas.custom import REQUEST
from judgments.core.backends.specs import parse_spec
from judgments.definitions.models import DefinitionVersion
from tests.install import need


@pytest.mark.django_db
def test_the_demo_loads_once_and_is_marked_as_an_example():
    load_demo()
    load_demo()
    report = report_of(Run.objects.get())
    assert report.example
    assert [(each.correct, each.labelled) for each in report.backends.values()] == [
        (158, 399),
        (257, 399),
    ]


@pytest.mark.django_db(transaction=True)
def test_the_demo_s_answers_are_those_of_the_local_model():
    dataset, definition = sets.load(ROUTING), DefinitionVersion.store(sets.definition_of(ROUTING))
    run = launch(plan(dataset, definition, [parse_spec("local")], RunOptions(split="test")), in_process=True)
    work_to_the_end(run)
    need(run.is_complete, f"the local model: {run.backends.get().stopped_because}")
    cases, recorded = dataset.cases_between(0, dataset.case_count), recorded_replies()
    for record in RunRecord.objects.all():
        live, kept = record.decision.replies[REQUEST], recorded[cases[record.position].id]
        assert (live.model, live.request_sha256) == (kept.model, kept.request_sha256)
        assert live.answers["team"].probabilities == pytest.approx(
            kept.answers["team"].probabilities, abs=0.002
        )
