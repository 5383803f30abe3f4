"""Each area's file through upload, run loop, report and pages, against a server on loopback."""

import pytest
from django.urls import reverse

from benchmarks.datasets.storing import store_file
from benchmarks.examples import sets
from benchmarks.reports.report import report_of
from benchmarks.results.selection import Selection
from benchmarks.runs.launch import launch
from benchmarks.runs.options import RunOptions
from benchmarks.runs.planning import plan, side_by_side
from benchmarks.runs.work import work_to_the_end
from judgments.core.areas import BUILT_IN
from judgments.core.backends.specs import parse_spec
from judgments.definitions.models import DefinitionVersion
from tests.judgments.core.areas.harness import SEVEN
from tests.reference_data import reference

pytestmark = pytest.mark.django_db(transaction=True)

COUNTS = ["correct", "mistakes", "abstained", "skipped", "errors"]


def compare(dataset, stand_in):
    definition = DefinitionVersion.store(BUILT_IN[dataset.area].default_definition())
    specs = [parse_spec("baseline"), parse_spec(stand_in.spec(name="served"))]
    run = launch(plan(dataset, side_by_side(specs, [definition]), RunOptions(retries=0)), in_process=True)
    work_to_the_end(run)
    run.refresh_from_db()
    return run


def counts(figures):
    return [getattr(figures, name) for name in COUNTS]


@pytest.mark.parametrize(
    ("name", "baseline", "served", "requests"),
    [
        ("trace", [0, 0, 0, 29, 0], None, 12),
        ("context", [4, 5, 0, 0, 0], [3, 6, 0, 0, 0], 6),
        ("supervision", [0, 0, 38, 0, 0], [23, 15, 0, 0, 0], 12),
        ("review", [0, 0, 16, 0, 0], [7, 9, 0, 0, 0], 24),
        ("evidence", [0, 0, 21, 0, 0], [10, 11, 0, 0, 0], 33),
        ("phase-routing", [0, 0, 12, 0, 0], None, 12),
        ("browser", [0, 0, 12, 0, 0], None, 12),
    ],
)
def test_the_report_gives_the_known_figures_of_an_upstream_file(name, baseline, served, requests, stand_in):
    stand_in.answer = lambda state, key, question: 0.01 if question["type"] == "noul" else None
    with reference(f"agentscope/{name}-cases.jsonl").open("rb") as file:
        dataset = store_file(file, "cases.jsonl")
    backends = report_of(compare(dataset, stand_in), Selection()).backends
    assert dataset.area == name
    assert counts(backends["baseline"]) == baseline
    assert backends["served"].usage.requests == len(stand_in.requests) == requests
    assert (backends["served"].labelled, backends["served"].errors) == (sum(baseline), 0)
    if served:
        assert counts(backends["served"]) == served


@pytest.mark.parametrize("name", SEVEN)
def test_an_example_set_runs_through_faults_and_its_pages_open(name, stand_in, signed_in):
    stand_in.script(500, "garbage")
    run = compare(sets.load(name), stand_in)
    served = report_of(run, Selection()).backends["served"]
    assert sum(served.failures.values()) > 0
    for figures in [served, *served.kinds.values()]:
        assert sum(counts(figures)) == figures.labelled > 0

    area, viewer = run.definition.area, signed_in("viewer")
    page = viewer.get(run.get_absolute_url()).text
    assert all(text in page for text in [area.caveat, *area.measure_titles.values()])
    title = area.sections(run.dataset.stored_cases()[0].case.input)[0].title
    assert title in viewer.get(reverse("run-case", args=[run.pk, 0])).text
