import csv
import io
import json
import re
from itertools import product

import pytest
from django.urls import reverse
from msgspec.structs import replace

from benchmarks.datasets.storing import store_cases
from benchmarks.reports.case_lists import rows_of
from benchmarks.reports.documents import Latency
from benchmarks.reports.report import report_of
from benchmarks.results.loading import frames_of
from benchmarks.results.models import DerivedBackend
from benchmarks.results.reading import read
from benchmarks.results.recipe import Recipe, Seat
from benchmarks.runs.models import Sheet
from benchmarks.runs.options import RunOptions
from benchmarks.runs.recorded import store_recorded_run
from benchmarks.runs.sheets import Tables
from judgments.core.areas.requirements.opinion import Opinion, Status
from judgments.core.backends.base import BackendSpec
from judgments.core.decisions import Usage
from judgments.core.requirements.document import definition_from_markdown
from judgments.core.requirements.joining import vote
from judgments.core.requirements.panels import Panel
from judgments.core.thresholds import Thresholds
from judgments.definitions.models import DefinitionVersion
from tests.benchmarks.imports.recordings import published_refund_run
from tests.benchmarks.running import GUARD, ROUTING, decision, numbered_cases, recorded_run, run_cases
from tests.judgments.core.requirements.juries import rules

pytestmark = pytest.mark.django_db
BAND = Thresholds(0.2, 0.8)


def add(run, rule, *seats, **options):
    seats = [Seat(seat) if isinstance(seat, str) else seat for seat in seats]
    name = DerivedBackend.add(run, Recipe(rule, seats, **options)).name
    return report_of(run).backends[name]


def answers(run, name):
    rows = rows_of(read(run).items(name))
    return [row["answer"] or row["outcome"] for row in rows]


def opinion(probability):
    if probability is None:
        return Opinion.error("judge_failed", "")
    status = Status.PASS if probability >= 0.8 else Status.FAIL if probability < 0.2 else Status.ABSTAIN
    return Opinion(status, "", probability=probability)


@pytest.mark.parametrize("on_error", ["propagate", "abstain"])
def test_a_runs_panel_votes_as_a_verdicts_does_on_every_combination(on_error):
    columns = list(product([0, 0.19, 0.5, 0.8, 1, None], repeat=3))
    run = recorded_run(
        numbered_cases(["yes"] * len(columns)), GUARD, dict(zip("abc", zip(*columns, strict=True), strict=True))
    )
    words = {"PASS": "yes", "FAIL": "no", "ABSTAIN": "abstained", "ERROR": "error"}
    for rule in ["majority", "consensus", "all-must-pass", "weighted", "median"]:
        figures = add(run, rule, Seat("a", weight=2), "b", "c", thresholds=BAND, on_error=on_error)
        panel = Panel(rule, (2, 1, 1), on_error=on_error)
        assert answers(run, rule) == [
            words[vote(panel, list(map(opinion, column))).status] for column in columns
        ]
        assert sum(figures.failures.values()) == figures.errors


def test_a_cascade_takes_the_first_member_that_is_sure_on_every_combination():
    columns = list(product([0.1, 0.5, 0.9, None], repeat=3))
    run = recorded_run(
        numbered_cases(["yes"] * len(columns)), GUARD, dict(zip("abc", zip(*columns, strict=True), strict=True))
    )
    figures = add(run, "cascade", *"abc", thresholds=BAND)
    words = {0.1: "no", 0.9: "yes", 0.5: "abstained", None: "error"}
    stops = [next((tier for tier in (0, 1) if column[tier] in (0.1, 0.9)), 2) for column in columns]
    assert answers(run, "cascade") == [words[column[stop]] for column, stop in zip(columns, stops, strict=True)]
    assert figures.usage.requests == sum(stops) + len(columns)
    assert figures.derived.escalated == 32


@pytest.mark.parametrize(("allow_when", "blocked"), [("yes", "no"), ("no", "yes")])
def test_a_split_panel_blocks_whichever_answer_lets_the_action_through(allow_when, blocked):
    given = {"a": [0.9, 0.7, 0.8], "b": [0.1, 0.7, 0.8]}
    run = recorded_run(
        numbered_cases(["yes"] * 3),
        replace(GUARD, allow_when=allow_when),
        given,
        thresholds=Thresholds(0.8, 0.8),
    )
    for rule in ["majority", "all-must-pass", "weighted", "median"]:
        add(run, rule, "a", "b")
        split = blocked if rule in ("majority", "all-must-pass") else "no"
        assert answers(run, rule) == [split, "no", "yes"]


def test_choices_go_by_head_count_and_a_cascade_by_its_own_minimum():
    picks = {"x": "aaa", "y": "abb", "z": "abc"}
    given = {
        name: [decision((pick, 0.9 - 0.2 * at)) for at, pick in enumerate(own)] for name, own in picks.items()
    }
    run = recorded_run(numbered_cases("aaa"), ROUTING, given)
    expected = {
        "majority": ["a", "b", "abstained"],
        "median": ["a", "b", "abstained"],
        "consensus": ["a", "abstained", "abstained"],
        "all-must-pass": ["a", "abstained", "abstained"],
        "weighted": ["a", "b", "c"],
    }
    for rule, decided in expected.items():
        add(run, rule, "x", "y", Seat("z", weight=1.5))
        assert answers(run, rule) == decided
    add(run, "cascade", Seat.of("x", minimum=0.7), "z")
    assert answers(run, "cascade") == ["a", "a", "c"]


def priced_run(dear_price, dear_ms):
    def backend(name, price, probabilities, elapsed_ms):
        spec = BackendSpec(name, "recorded", usd_per_million_input=price, usd_per_million_output=price)
        usage = Usage(900_000, 100_000)
        return spec, {
            (at, 0): decision(p, elapsed_ms=elapsed_ms, usage=usage) for at, p in enumerate(probabilities)
        }

    backends = [backend("cheap", 1, [0.9, 0.5], 100), backend("dear", dear_price, [0.1, 0.9], dear_ms)]
    dataset = store_cases(numbered_cases(["yes", "yes"]), name="cases")
    return store_recorded_run(dataset, DefinitionVersion.store(GUARD), backends, RunOptions(thresholds=BAND))


def test_a_cascade_pays_for_what_it_asks_and_a_panel_waits_for_its_slowest():
    run = priced_run(10, 1000)
    cascade, panel = add(run, "cascade", "cheap", "dear"), add(run, "majority", "cheap", "dear")
    assert (cascade.cost_usd, cascade.usage.input_tokens) == (pytest.approx(12), 2_700_000)
    assert (panel.cost_usd, panel.usage.input_tokens) == (pytest.approx(22), 3_600_000)
    assert frames_of(run).by_backend["cascade"].calls["elapsed_ms"].tolist() == [100, 1100]
    assert panel.latency_ms == Latency(1000, 1000)


def test_an_unknown_price_or_time_stays_unknown():
    run = priced_run(None, None)
    cascade, panel = add(run, "cascade", "cheap", "dear"), add(run, "majority", "cheap", "dear")
    assert (cascade.cost_usd, cascade.cost_usd_at_least) == (None, pytest.approx(2))
    # The one timed decision is the one that did not escalate, and would flatter the cascade.
    assert cascade.latency_ms == panel.latency_ms == Latency(None, None)


def test_it_covers_only_the_cases_that_every_member_has_finished():
    run = recorded_run(numbered_cases(["yes"] * 3), GUARD, {"a": [0.1, 0.9, 0.9], "b": [0.9, 0.9, 0.1]})
    sheet = Sheet.objects.get(batch__backend__name="b")
    unfinished = Tables(
        *(table.slice(1) for table in Tables.decode([sheet.calls, sheet.items, sheet.measures]))
    )
    Sheet.objects.filter(pk=sheet.pk).update(**unfinished.encode())
    assert add(run, "consensus", "a", "b").usage.requests == 4
    assert answers(run, "consensus") == ["yes", "abstained"]


def test_a_cascade_of_jev_then_qwen_is_read_off_the_imported_refund_run():
    run = published_refund_run()
    figures = add(run, "cascade", Seat.of("jev", low=0.1, high=0.3), "qwen")
    jev, qwen = (rows_of(read(run).items(name)) for name in ("jev", "qwen"))
    right = [
        second["outcome"] == "correct"
        if first["probability"] is None or 0.1 <= first["probability"] < 0.3
        else (first["probability"] >= 0.3) == (first["gold"] == "allow")
        for first, second in zip(jev, qwen, strict=True)
    ]
    assert (figures.labelled, figures.correct) == (128, sum(right))
    assert figures.usage.requests == 120 + figures.derived.escalated > 120


def test_it_is_added_shown_everywhere_and_removed_by_api(api, signed_in):
    run = recorded_run(numbered_cases(["yes", "no"], scenario="s"), GUARD, {"a": [0.9, 0.5], "b": [0.1, 0.1]})
    editor, viewer, path = api("editor"), signed_in("viewer"), f"/api/v1/runs/{run.pk}"
    body = {"rule": "cascade", "members": [{"backend": "a", "low": 0.2, "high": 0.8}, {"backend": "b"}]}
    added = editor.post(f"{path}/panels", body, content_type="application/json").json()
    assert editor.get(f"{path}/report?threshold=0.95").json()["backends"]["cascade"]["correct"] == 2
    assert "escalates 1 of 2 decisions" in viewer.get(run.get_absolute_url()).text
    for page in ["cases/?backend=cascade", "cases/1/"]:
        assert "cascade" in viewer.get(f"{run.get_absolute_url()}{page}").text
    exported = b"".join(editor.get(f"{path}/export?format=csv").streaming_content).decode("utf-8-sig")
    rows = [row for row in csv.DictReader(io.StringIO(exported)) if row["backend"] == "cascade"]
    assert [(row["id"], row["answer"]) for row in rows] == [("id-0", "yes"), ("id-1", "no")]
    assert editor.delete(f"{path}/panels/{added['id']}").status_code == 204
    assert list(editor.get(f"{path}/report").json()["backends"]) == ["a", "b"]


@pytest.mark.parametrize(
    "fault",
    [
        {"rule": "dice"},
        {"name": "a"},
        {"name": "<b>"},
        {"members": [{"backend": "a"}]},
        {"members": [{"backend": "a"}, {"backend": "a"}]},
        {"members": [{"backend": "a"}, {"backend": "z"}]},
        {"members": [{"backend": "a", "low": 0.2}, {"backend": "b"}]},
        {"members": [{"backend": "a", "minimum": 0.9}, {"backend": "b"}]},
        {"members": [{"backend": "a", "weight": 0}, {"backend": "b"}]},
        {"members": [{"backend": "a", "weight": float("nan")}, {"backend": "b"}], "rule": "cascade"},
    ],
)
def test_a_recipe_that_cannot_work_is_refused(api, fault):
    run = recorded_run(numbered_cases(["yes"]), GUARD, {"a": [0.9], "b": [0.1]})
    body = json.dumps({"rule": "weighted", "members": [{"backend": "a"}, {"backend": "b"}]} | fault)
    response = api("editor").post(f"/api/v1/runs/{run.pk}/panels", body, content_type="application/json")
    assert (response.status_code, DerivedBackend.objects.count()) == (422, 0)


@pytest.mark.django_db(transaction=True)
def test_judges_of_requirements_are_benchmarked_and_joined_like_any_backend(stand_in):
    stand_in.answer = lambda state, name, question: 0.9 if name == "RULE-1" else 0.5
    stand_in.prose = lambda body: "RULE-1: CANNOT_DETERMINE - unclear\nRULE-2: FAIL - broken"
    cases = numbered_cases([{"RULE-1": "PASS", "RULE-2": "FAIL"}] * 3)
    definition = definition_from_markdown(rules(2), "rules", mode="whole-roster")
    run = run_cases(cases, definition, "baseline", stand_in.spec(), stand_in.spec("chat"), "offline", repeats=2)
    cascade = add(run, "cascade", "systemone", "chat")
    found = report_of(run).backends
    assert [found[name].accuracy for name in ("baseline", "systemone", "chat", "cascade")] == [
        0.5,
        0.5,
        0.5,
        1,
    ]
    assert (cascade.kinds["conclusion"].accuracy, cascade.synthetic, stand_in.count) == (1, False, 12)
    assert add(run, "majority", "chat", "offline").synthetic


def test_cached_input_is_priced_as_such_for_members_and_panels():
    prices = {"usd_per_million_input": 10, "usd_per_million_output": 20, "usd_per_million_cached_input": 1}
    answers = {(0, 0): decision(0.9, usage=Usage(1_000_000, 100_000, cached_tokens=600_000))}
    backends = [(BackendSpec(name, "recorded", **prices), answers) for name in "ab"]
    dataset = store_cases(numbered_cases(["yes"]), name="cases")
    run = store_recorded_run(dataset, DefinitionVersion.store(GUARD), backends, RunOptions())
    assert add(run, "majority", "a", "b").cost_usd == pytest.approx(13.2)
    assert report_of(run).backends["a"].cost_usd == pytest.approx(6.6)


@pytest.mark.django_db
def test_a_double_click_adds_one_panel(signed_in):
    run = recorded_run(numbered_cases(["yes"]), GUARD, {"a": [0.9], "b": [0.2]})
    client, address = signed_in("editor"), reverse("add-panel", args=[run.pk])
    [token] = re.findall(r'name="csrfmiddlewaretoken" value="(\w+)"', client.get(address).text)
    form = {"csrfmiddlewaretoken": token, "rule": "majority", "backend-0": "a", "backend-1": "b"}
    for _ in range(2):
        client.post(address, form, headers={"HX-Request": "true", "HX-Current-URL": run.get_absolute_url()})
    assert [each.name for each in run.derived_backends.all()] == ["majority"]
