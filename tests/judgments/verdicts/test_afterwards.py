"""Asking again, and deleting."""

import pytest

from benchmarks.examples import verdict as example
from judgments.backends.models import SavedBackend
from judgments.backends.resolve import resolve_spec
from judgments.core.requirements.document import definition_from_markdown
from judgments.core.requirements.verdict import Jury
from judgments.definitions.models import DefinitionVersion
from judgments.verdicts import tasks, work
from judgments.verdicts.models import StoredVerdict
from tests.judgments.core.requirements.juries import Scripted, rules
from tests.judgments.verdicts.test_approval import kept

SECRET = "password = hunter2"


@pytest.fixture
def waiting(db, stand_in):
    saved = SavedBackend.objects.create(name="judge", protocol="systemone", model="typo", url=stand_in.url)
    version = DefinitionVersion.store(definition_from_markdown(rules(1), "rules"))
    return work.open_verdict(version, SECRET, Jury([saved.spec]), "me")


def test_asking_again_uses_the_saved_backend_as_it_is_now(waiting, api, stand_in):
    SavedBackend.objects.update(model="corrected", requests_per_minute=600)
    again = api("editor").post(f"/api/v1/verdicts/{waiting.pk}/again").json()["verdict"]
    tasks.work_on_verdict(int(again))
    assert stand_in.requests[0].body["model"] == "corrected"
    assert [each.jury.backends[0].requests_per_minute for each in StoredVerdict.objects.all()] == [600, None]


def test_asking_again_sends_the_extra_fields_that_the_command_gave(waiting, stand_in):
    jury = Jury([resolve_spec('judge {"seed": 7}')])
    first = work.open_verdict(waiting.definition, SECRET, jury, "me")
    SavedBackend.objects.update(options_json='{"seed": 1, "user": "us"}')
    tasks.work_on_verdict(work.open_again(first, "me").pk)
    assert (stand_in.requests[0].body["seed"], stand_in.requests[0].body["user"]) == (7, "us")


def test_without_its_judge_asking_again_offers_the_same_evidence_to_another(waiting, signed_in):
    SavedBackend.objects.all().delete()
    client = signed_in("editor")
    offer = client.post(f"/verdicts/{waiting.pk}/again/")
    assert (offer.status_code, "has been deleted" in offer.text) == (200, True)
    form = {"kept": kept(offer), "backends": "offline"}
    client.post(f"/verdicts/requirements/{waiting.definition_id}/judge/", form)
    assert [each.evidence for each in StoredVerdict.objects.all()] == [SECRET, SECRET]


def test_what_cannot_be_done_is_said_on_the_verdicts_page(db, signed_in):
    stored, client = example.load(), signed_in("editor")
    blank = client.post(f"/verdicts/{stored.pk}/reliance/", {"action": "RELY", "reason": " "}, follow=True)
    assert (blank.status_code, "needs a reason" in blank.text) == (200, True)
    assert "cannot be called" in client.post(f"/verdicts/{stored.pk}/again/").text
    StoredVerdict.objects.update(definition=None)
    for path in ("again", "replay"):
        response = client.post(f"/verdicts/{stored.pk}/{path}/", follow=True)
        assert (response.status_code, "are not stored here" in response.text) == (200, True)


def test_each_document_is_offered_once_in_its_newest_version(db, signed_in):
    for name, count in [("other", 1), *(("rules", count) for count in range(1, 8))]:
        DefinitionVersion.store(definition_from_markdown(rules(count), name))
    offered = signed_in("viewer").get("/verdicts/").context["rosters"]
    assert [(version.name, version.number) for version in offered] == [("other", 1), ("rules", 7)]


def test_deleting_leaves_only_who_did_it_and_names_the_copies(waiting, api, signed_in):
    work.reach_verdict(tasks.claim(waiting.pk), [Scripted(f"RULE-1: PASS - {SECRET}")])
    copy = work.replay(StoredVerdict.objects.get(), "me")
    path = f"/api/v1/verdicts/{waiting.pk}"
    api("reviewer").post(f"{path}/reliance", {"action": "RELY", "reason": SECRET}, "application/json")
    assert api("editor").delete(path).status_code == 403
    page = signed_in("admin").post(f"/verdicts/{waiting.pk}/delete/", follow=True).text
    assert f"same evidence is still in verdict {copy.pk}" in page
    admin = api("admin")
    assert admin.delete(f"/api/v1/verdicts/{copy.pk}").status_code == 204
    assert "hunter2" not in str(list(StoredVerdict.objects.values())) + str(
        list(waiting.reliance_rows.values())
    )
    logged = admin.get(f"/api/v1/verdicts/{copy.pk}").json()
    assert (logged["state"], logged["approved"]) == ("deleted", False)
    assert logged["note"].startswith("Deleted by token:admin on ")
    assert admin.post(f"{path}/again").status_code == admin.get(f"{path}/export").status_code == 422


def test_a_verdict_deleted_while_it_is_judged_stays_deleted(waiting):
    held = tasks.claim(waiting.pk)
    work.delete(waiting, "me")
    work.reach_verdict(held, [Scripted(f"RULE-1: PASS - {SECRET}")])
    assert list(StoredVerdict.objects.values_list("state", "verdict_json")) == [("deleted", "null")]
