"""What a report says in words is true of the run."""

import pytest

from benchmarks.reports import findings
from benchmarks.reports.report import report_of
from benchmarks.results.models import DerivedBackend
from benchmarks.results.recipe import Recipe, Seat
from benchmarks.results.selection import Selection
from benchmarks.runs.models import Run
from judgments.core.decisions import Usage
from judgments.core.thresholds import Thresholds
from tests.benchmarks.imports.recordings import import_pair, small_recording
from tests.benchmarks.running import GUARD, ROUTING, decision, numbered_cases, recorded_run, run_cases

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize(
    ("second", "sentence"),
    [
        ([("b", 0.9)] * 2, "No backend gets a labelled case right: 2 answers given, all wrong."),
        ([("a", 0.5)] * 2, "No backend was sure enough to decide a labelled case."),
        ([None] * 2, "No backend has answered a labelled case."),
    ],
)
def test_the_headline_when_all_are_at_nought(second, sentence):
    run = recorded_run(numbered_cases("aa"), ROUTING, {"first": [None] * 2, "second": second})
    assert findings.headline(report_of(run, Selection(thresholds=Thresholds(minimum=0.8)))) == sentence


def test_an_import_shows_only_the_settings_that_it_brought(signed_in):
    table, client = recorded_run(numbered_cases(["yes"]), GUARD, {"a": [0.9]}), signed_in()
    Run.objects.update(manifest={"mapping": "{}"})
    recording = import_pair(*small_recording()).run
    titles = ["Time allowed for a decision", "Mode", "Cases sent at once", "Seed"]
    pages = [client.get(run.get_absolute_url()).text for run in (table, recording)]
    assert [[title for title in titles if f"<dt>{title}</dt>" in page] for page in pages] == [[], titles[:2]]


@pytest.mark.parametrize(
    ("tokens", "words"),
    [([1, 1], "<$0.0001"), ([1, None], "unknown"), ([10**6, None], "at least $1.00"), ([0, 0], "free")],
)
def test_a_cost_in_words(tokens, words):
    answers = [decision(0.9, usage=None if count is None else Usage(count, 0)) for count in tokens]
    run = recorded_run(numbered_cases(["yes"] * 2), GUARD, {"a": answers}, prices=(1, 1))
    assert findings.cost_in_words(report_of(run).backends["a"]) == words


@pytest.mark.django_db(transaction=True)
def test_what_runs_in_the_worker_is_free_and_never_told_to_slow_down():
    run = run_cases(numbered_cases("ab"), ROUTING, "offline", "second=offline")
    for backend in run.backends.all():
        backend.description = backend.description.replace('"protocol":"offline"', '"protocol":"local"')
        backend.worker_lag_ms = 500
        backend.save()
    DerivedBackend.add(run, Recipe("majority", [Seat.of("offline"), Seat.of("second")]))
    report = report_of(Run.objects.get())
    assert [findings.cost_in_words(each) for each in report.backends.values()] == ["free"] * 3
    assert not any(each.worker_was_bottleneck for each in report.backends.values())


@pytest.mark.django_db(transaction=True)
def test_a_baseline_with_nothing_to_go_on_has_no_accuracy(signed_in):
    run = run_cases(numbered_cases("ab", scenario="s"), ROUTING, "baseline", "offline")
    baseline = report_of(run).backends["baseline"]
    assert (baseline.accuracy, baseline.scenarios["s"].accuracy, baseline.skipped) == (None, None, 2)
    assert "The dataset does not record that" in signed_in().get(run.get_absolute_url()).text


def test_unrelated_cases_are_not_called_groups(signed_in):
    run = recorded_run(numbered_cases(["yes"] * 3), GUARD, {"a": [0.9] * 3, "b": [0.1] * 3})
    for address in (run.get_absolute_url(), run.dataset.get_absolute_url()):
        assert "group" not in signed_in().get(address).text.partition("<main")[2]
