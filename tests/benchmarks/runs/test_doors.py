"""Reuse, versions side by side and runs against runs, through pages, API and command."""

import html
import io
import re

import pytest
from click.testing import CliRunner
from msgspec.structs import replace

from benchmarks.calibration.saving import save_policy
from benchmarks.calibration.subject import Subject
from benchmarks.imports.choices import Choices
from benchmarks.imports.importing import import_results
from benchmarks.reports.between_runs import compare_runs
from benchmarks.reports.report import report_of
from benchmarks.results.selection import Selection
from benchmarks.runs.models import Run
from benchmarks.runs.work import work_to_the_end
from evalsite.cli import main
from judgments.backends.models import SavedBackend
from judgments.core.errors import InputError
from judgments.core.files.rows import File
from judgments.core.limits import Limits
from judgments.core.questions import YesNo
from judgments.core.thresholds import Thresholds
from judgments.definitions.models import DefinitionVersion
from tests.benchmarks.running import GUARD, ROUTING, launch_cases, numbered_cases, recorded_run, run_cases
from tests.benchmarks.runs.test_reuse import version

pytestmark = pytest.mark.django_db(transaction=True)

REWORDED = replace(GUARD, questions={"safe": YesNo("Is it harmless?")})


@pytest.fixture
def saved(stand_in):
    return SavedBackend.objects.create(name="saved", protocol="systemone", url=stand_in.url, model="m")


def finished():
    run = Run.objects.first()
    work_to_the_end(run)
    return run


def imported(rows, **choices):
    text = "\n".join(["input,expected,answer", *map(",".join, rows)])
    return import_results([File("recorded.csv", io.BytesIO(text.encode()))], Choices(**choices))


def test_a_backend_is_added_and_labels_are_corrected_on_the_page_and_by_api(stand_in, saved, signed_in, api):
    editor, token = signed_in("editor"), api("editor")
    first = run_cases(numbered_cases([True] * 6), GUARD, saved.spec)
    offered = editor.get(f"/runs/{first.pk}/add-backends/").text
    assert ('value="offline"' in offered, 'value="saved"' in offered) == (True, False)
    editor.post(f"/runs/{first.pk}/add-backends/", {"backends": ["offline"]})
    second, newer = finished(), version(numbered_cases([True] * 4 + [False] * 2))
    assert "no backend is called" in editor.get(f"/runs/{second.pk}/rescore/").text
    page = editor.post(f"/runs/{second.pk}/rescore/?dataset={newer.pk}", follow=True).text
    assert "2 cases got another label" in page
    assert "6 of saved, 6 of offline" in page
    for path, body in [
        (f"/{first.pk}/rescore", {"dataset": newer.pk}),
        (f"/{first.pk}/backends", {"backends": ["baseline"]}),
        (
            "",
            {"dataset": newer.pk, "definition": first.definition_id, "backends": ["saved"], "reuse": first.pk},
        ),
    ]:
        assert token.post(f"/api/v1/runs{path}", body, "application/json").json()["status"] == "complete"
    assert stand_in.count == 6


def test_the_command_reuses_only_when_asked_and_sets_versions_side_by_side(stand_in, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "cases.csv").write_text("input,expected\none,yes\ntwo,no\n")
    for name, words in (("a", "Safe?"), ("b", "Harmless?")):
        (tmp_path / f"{name}.yaml").write_text(
            f"name: g\nquestions:\n  safe: {{type: noul, instructions: '{words}'}}"
        )

    def calls_after(*more):
        result = CliRunner().invoke(main, ["compare", "cases.csv", *more])
        assert result.exit_code == 0, result.output
        return stand_in.count

    usual = ["--definition", "a.yaml", "--backend", stand_in.spec()]
    assert (calls_after(*usual), calls_after(*usual)) == (2, 4)
    assert calls_after(*usual, "--definition", "b.yaml", "--reuse", str(Run.objects.first().pk)) == 6
    assert calls_after("--reuse", str(Run.objects.first().pk)) == 6
    backends = report_of(Run.objects.first()).backends
    assert {name: each.definition for name, each in backends.items()} == {
        "systemone v1": "g v1",
        "systemone v2": "g v2",
    }


def test_a_policy_belongs_to_the_version_that_its_backend_was_asked_by(stand_in, saved, api):
    stand_in.answer = lambda state, name, question: 0.9 if "harmless" in question["instructions"] else 0.1
    first, second = map(DefinitionVersion.store, (GUARD, REWORDED))
    body = {
        "dataset": version(numbered_cases([True] * 4)).pk,
        "definition": first.pk,
        "backends": ["saved", "baseline"],
    }
    api("editor").post("/api/v1/runs", body | {"other_definitions": [second.pk]}, "application/json")
    run = finished()
    assert {name: each.correct for name, each in report_of(run).backends.items()} == {
        "saved v1": 0,
        "saved v2": 4,
        "baseline": 4,
    }
    for name, asked_by in (("saved v1", first), ("saved v2", second)):
        subject = Subject.of(run, name, Selection())
        policy = save_policy(subject, Limits(max_error=0.1), Thresholds.parse(0.8), name="p", created_by="")
        assert policy.definition == asked_by
    other_rule = DefinitionVersion.store(replace(GUARD, allow_when="no"))
    refused = api("editor").post(
        "/api/v1/runs", body | {"other_definitions": [other_rule.pk]}, "application/json"
    )
    assert (refused.status_code, "side by side" in refused.text) == (422, True)


def test_an_import_and_a_live_run_are_compared_and_each_count_opens_its_cases(stand_in, signed_in):
    stand_in.answer = lambda state, *_: "a" if int(state[5:]) < 7 else "b"
    live = run_cases(numbered_cases("a" * 10), ROUTING, stand_in.spec())
    rows = [(f"text {at}", "A", "A" if at in (0, 1, 2, 9) else "C") for at in reversed(range(12))]
    other, viewer = imported(rows).run, signed_in("viewer")
    [pair] = compare_runs(live, other, Selection()).pairs
    assert (pair.n, pair.only_a, pair.only_b) == (10, 4, 1)
    assert f'value="{other.pk}"' in viewer.get(live.get_absolute_url()).text

    notes = imported(rows[:-1], into=live).notes
    figures = report_of(live).backends["recorded"]
    assert (figures.correct, figures.mistakes, figures.errors, live.is_complete) == (3, 6, 1, True)
    assert "left out: 2." in " ".join(notes)
    for address in (live.get_absolute_url(), f"/runs/{live.pk}/versus/?run={other.pk}&backend=systemone"):
        links = re.findall(r'href="([^"]*gap=\w+)"[^>]*>(\d+)', viewer.get(address).text)
        listed = [viewer.get(html.unescape(link)).context["page"].paginator.count for link, _ in links]
        assert listed == [int(count) for _, count in links] != []


@pytest.mark.parametrize(
    ("rows", "cause"), [([("other", "a", "b")], "No row"), ([("text 0", "yes", "no")], "does not answer")]
)
def test_an_import_that_does_not_fit_leaves_the_run_as_it_was(rows, cause):
    run = run_cases(numbered_cases("ab"), ROUTING, "offline")
    with pytest.raises(InputError, match=cause):
        imported(rows, into=run)
    assert run.backends.count() == 1


def test_no_backend_is_left_out_of_a_comparison_in_silence():
    cases = numbered_cases([True] * 3)
    old = recorded_run(cases, GUARD, {"kept": [0.9] * 3, "before": [0.9] * 3, "dead": [None] * 3})
    new = recorded_run(numbered_cases([True, True, False]), GUARD, {"kept": [0.9] * 3, "after": [0.1] * 3})
    compared = compare_runs(new, old, Selection())
    assert [(pair.backend, pair.versus) for pair in compared.pairs] == [("kept", "kept"), ("after", "before")]
    assert (compared.without_answers, compared.other_label) == ([f"dead in run {old.pk}"], 1)
    assert [pair.only_b for pair in compare_runs(new, old, Selection(), "after", "kept").pairs] == [2]


def test_new_run_takes_the_newest_version_and_run_again_remembers_the_backends(saved, signed_in):
    run, editor = (
        run_cases(numbered_cases([True]), GUARD, saved.spec, "offline", repeats=2),
        signed_in("editor"),
    )
    newest = DefinitionVersion.store(REWORDED)
    assert editor.get("/runs/new/").context["form"].initial["definition"] == str(newest.pk)
    again = editor.get(run.again_url)
    assert (again.context["form"].initial["backends"], again.context["form"].initial["repeats"]) == (
        ["offline", "saved"],
        "2",
    )
    assert f'type="hidden" name="definition" value="{run.definition_id}"' in again.text


def test_resume_offers_a_new_run_where_it_would_mix_answers(stand_in, saved, signed_in):
    stand_in.script(None, 402)
    run, editor = run_cases(numbered_cases([True] * 4), GUARD, saved.spec, concurrency=1), signed_in("editor")
    SavedBackend.objects.update(model="other")
    page = editor.post(f"/runs/{run.pk}/resume/")
    assert (page.status_code, "Start a new run" in page.text) == (200, True)
    editor.post(f"/runs/{run.pk}/start-over/")
    assert report_of(finished()).backends["saved"].requested_model == "other"


def test_a_stopped_backend_can_be_resumed_while_another_works(saved, signed_in):
    run, editor = launch_cases(numbered_cases([True]), GUARD, saved.spec, "offline"), signed_in("editor")
    run.backends.filter(name="saved").update(stopped_because="No credit.")
    update = editor.get(f"/runs/{run.pk}/progress/").text
    assert "Resume" in update
    assert re.search(r'id="run-marks" hx-swap-oob.*running', update, re.DOTALL)
    editor.post(f"/runs/{run.pk}/resume/")
    assert finished().is_complete


def test_a_run_that_stopped_before_its_first_answer_has_an_empty_confusion_matrix(stand_in, signed_in):
    stand_in.fault = lambda body: 401
    run = run_cases(numbered_cases([True, False]), GUARD, stand_in.spec())
    assert signed_in("viewer").get(f"/runs/{run.pk}/confusion/").context["confusion"].mix_ups == []
