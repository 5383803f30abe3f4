import json

import pytest
from asgiref.sync import sync_to_async
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from benchmarks.examples import verdict as example
from judgments.backends.models import SavedBackend
from judgments.core.requirements import hearing
from judgments.evaluation import Evaluation
from judgments.verdicts import tasks, work
from judgments.verdicts.models import SILENCE, StoredVerdict
from tests.install import wait_for
from tests.judgments.core.requirements.juries import Scripted, rules
from tests.judgments.core.requirements.records import evaluation, roster


def post(client, path, **body):
    return client.post(f"/api/v1/{path}", body, content_type="application/json")


@pytest.fixture
def editor(api):
    return api("editor")


@pytest.fixture
def waiting(editor, stand_in):
    SavedBackend.objects.create(name="judge", protocol="systemone", model="m", url=stand_in.url)
    stand_in.answer = lambda state, name, question: 0.9
    definition = post(editor, "requirements", name="rules", document=rules(2)).json()["definition"]
    response = post(editor, "verdicts", definition=definition, evidence="<b>work</b>\0", backends=["judge"])
    assert (response.status_code, response.json()["conclusion"], stand_in.count) == (202, None, 0)
    return StoredVerdict.objects.get()


@pytest.fixture
def done(waiting):
    tasks.work_on_verdict(waiting.pk)
    return StoredVerdict.objects.get()


def test_a_verdict_given_to_two_workers_is_asked_once(done, editor, stand_in):
    tasks.work_on_verdict(done.pk)
    found = editor.get(f"/api/v1/verdicts/{done.pk}").json()
    assert (found["members"], found["approved"]) == ({"RULE-1": "PASS", "RULE-2": "PASS"}, True)
    assert (stand_in.count, len(StoredVerdict.objects.get().decisions)) == (2, 1)


def test_reliance_is_appended_and_never_rewrites_the_conclusion(done, api):
    path = f"verdicts/{done.pk}/reliance"
    assert post(api("viewer"), path, action="ABSTAIN", reason="No.").status_code == 403
    reviewer = api("reviewer")
    assert post(reviewer, path, action="ABSTAIN", reason=" ").status_code == 422
    found = post(reviewer, path, action="ABSTAIN", reason="The diff is partial.").json()
    assert (found["conclusion"], found["reliance"], found["approved"]) == ("PASS", "ABSTAIN", False)
    exported = reviewer.get(f"/api/v1/verdicts/{done.pk}/export").json()
    assert (exported["format"], exported["version"]) == ("evalsite.verdict", 1)
    assert [(row["action"], row["decided_by"]) for row in exported["reliance"]] == [
        ("RELY", "default policy"),
        ("ABSTAIN", "token:reviewer"),
    ]


def test_reading_exporting_and_asserting_run_no_backend_and_no_policy(
    done, editor, signed_in, stand_in, monkeypatch, tmp_path
):
    def forbidden(*arguments, **options):
        pytest.fail("A read called a backend or a policy.")

    for name in ["connect", "apply_policy"]:
        monkeypatch.setattr(work, name, forbidden)
        monkeypatch.setattr(f"judgments.evaluation.{name}", forbidden)
    monkeypatch.setattr("judgments.core.requirements.reliance.default_policy", forbidden)
    monkeypatch.setattr(hearing, "decide", forbidden)
    imported = work.import_v6(json.dumps(evaluation(roster("pass", ["pass"]))).encode(), "v6.json", "me")
    viewer = signed_in("viewer")
    for stored in (done, imported):
        for path in ("verdicts", f"verdicts/{stored.pk}", f"verdicts/{stored.pk}/export"):
            assert editor.get(f"/api/v1/{path}").status_code == viewer.get(f"/{path}/").status_code == 200
        (tmp_path / "verdict.json").write_bytes(viewer.get(f"/verdicts/{stored.pk}/export/").content)
        Evaluation.load(tmp_path / "verdict.json").assert_approved()
    assert stand_in.count == 2


def test_a_replay_calls_nothing_and_is_not_approved(done, editor, stand_in):
    found = post(editor, f"verdicts/{done.pk}/replay").json()
    assert (found["conclusion"], found["stand_in"], found["approved"]) == ("PASS", "replayed", False)
    assert (found["elapsed_ms"], found["usage"]["input_tokens"]["value"], stand_in.count) == (None, None, 2)


def test_cancelling_ends_the_call_in_flight(waiting):
    class CancelledMeanwhile(Scripted):
        async def ask(self, request, body):
            await sync_to_async(work.cancel)(waiting)
            return await super().ask(request, body)

    work.reach_verdict(tasks.claim(waiting.pk), [backend := CancelledMeanwhile([0.9, 0.9], delay=10)])
    assert (len(backend.requests), StoredVerdict.objects.get().state) == (1, "cancelled")


def test_a_cancelled_verdict_is_never_judged_and_cannot_be_relied_on(waiting, editor, stand_in):
    assert post(editor, f"verdicts/{waiting.pk}/cancel").json()["state"] == "cancelled"
    tasks.work_on_verdict(waiting.pk)
    assert post(editor, f"verdicts/{waiting.pk}/reliance", action="RELY", reason="Why not.").status_code == 422
    assert stand_in.count == 0


def fall_silent():
    StoredVerdict.objects.update(heartbeat_at=timezone.now() - 2 * SILENCE)


def test_another_worker_takes_over_from_a_silent_one_whose_answer_no_longer_counts(waiting):
    first = tasks.claim(waiting.pk)
    assert (tasks.claim(waiting.pk), list(tasks.VERDICTS.waiting())) == (None, [])
    fall_silent()
    assert (StoredVerdict.objects.get().status, list(tasks.VERDICTS.waiting())) == ("waiting", [waiting.pk])
    second = tasks.claim(waiting.pk)
    work.reach_verdict(first, [Scripted([0.9, 0.9])])
    work.reach_verdict(second, [Scripted([0.1, 0.1])])
    stored = StoredVerdict.objects.get()
    assert (stored.verdict.conclusion, len(stored.decisions)) == ("FAIL", 1)


def test_a_verdict_that_outlasts_three_workers_says_so_and_can_be_asked_again(waiting, signed_in):
    for _ in range(3):
        assert tasks.claim(waiting.pk)
        fall_silent()
    assert tasks.claim(waiting.pk) is None
    client = signed_in("editor")
    assert "was interrupted" in client.get(waiting.get_absolute_url()).text
    assert "Waiting for a worker" in client.post(f"/verdicts/{waiting.pk}/again/", follow=True).text


def test_no_worker_takes_up_what_the_command_or_a_replay_began(done):
    work.open_verdict(done.definition, "work", done.jury, "me", in_process=True)
    fall_silent()
    assert list(tasks.VERDICTS.waiting()) == []


def test_a_real_worker_finds_verdicts_without_any_message(install, stand_in):
    stand_in.answer = lambda state, name, question: 0.9
    (install.folder / "RULES.md").write_text(rules(1))
    install.run("judge", "RULES.md", "--evidence", "RULES.md", "--backend", stand_in.spec())
    install.shell(
        "from judgments.verdicts.models import *\n"
        "StoredVerdict.objects.update(state='judging', retries_left=1, heartbeat_at=timezone.now() - SILENCE)"
    )
    with install.start("worker") as worker:
        try:
            wait_for(lambda: stand_in.count == 2)
        finally:
            worker.kill()


def test_evidence_stays_text_on_the_page(done, signed_in):
    assert "&lt;b&gt;work&lt;/b&gt;" in signed_in("viewer").get(done.get_absolute_url()).text


@pytest.mark.parametrize(
    "fault",
    [
        {"backends": ["chat:m@http://127.0.0.1:9"]},
        {"backends": ["baseline"]},
        {"evidence": "\ud800"},
        {"evidence": ""},
    ],
)
def test_the_api_refuses_bad_requests_and_stores_nothing(waiting, editor, fault):
    body = {"definition": waiting.definition_id, "evidence": "work", "backends": ["offline"]} | fault
    assert (post(editor, "verdicts", **body).status_code, StoredVerdict.objects.count()) == (422, 1)


def test_the_api_gives_a_documents_problems_by_line(editor):
    response = post(editor, "requirements/parse", document="\n### RULE-1\n**MUST** log.")
    assert (response.status_code, response.json()["problems"][0]["line"]) == (422, 2)


def test_an_import_keeps_its_bytes_and_is_stored_once(editor):
    content = json.dumps(evaluation(roster("fail", ["fail"])), indent=3).encode()
    first, second = (
        editor.post("/api/v1/verdicts/import", {"file": SimpleUploadedFile("v6.json", content)}).json()
        for _ in range(2)
    )
    assert first == second
    assert (first["conclusion"], first["reliance"], first["approved"]) == ("FAIL", "RELY", False)
    assert editor.get(f"/api/v1/verdicts/{first['verdict']}/original").content == content


def test_an_uploaded_document_is_shown_before_it_is_saved(signed_in):
    client, path = signed_in("editor"), "/verdicts/requirements/new/"
    form = {"name": "rules", "mode": "structured", "pass_at": 0.9, "fail_at": 0.1, "save": ""}
    response = client.post(path, form | {"file": SimpleUploadedFile("rules.md", rules(2).encode())})
    assert response.context["ticked"] == ["RULE-1", "RULE-2"]
    assert "do thing 2" in response.context["form"]["document"].value()
    form |= {"document": rules(2), "shown": ["RULE-1", "RULE-2"], "only": ["RULE-2"]}
    saved = client.post(path, form, follow=True).context
    assert ([entry.id for entry in saved["settings"].roster], saved["settings"].pass_at) == (["RULE-2"], 0.9)
    assert client.get(f"/verdicts/requirements/{saved['version'].pk}/edit/").context["ticked"] == ["RULE-2"]


def test_the_example_is_loaded_once_marked_and_not_relied_on(db):
    stored = example.load()
    assert example.load() == stored
    assert stored.verdict.tally == "3 PASS, 1 FAIL, 1 ABSTAIN, 1 NOT_APPLICABLE"
    assert (stored.verdict.stand_in, stored.reliance.action) == ("example", "ESCALATE")
    assert {call.model for call in stored.verdict.invocations} == {None}
