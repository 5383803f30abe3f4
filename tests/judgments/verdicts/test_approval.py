"""Ways in which work could be approved without having been judged."""

import html
import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from msgspec.structs import replace

from judgments.backends.models import SavedBackend
from judgments.core.errors import InputError
from judgments.core.requirements.document import definition_from_markdown
from judgments.core.requirements.reliance import apply_policy
from judgments.definitions.models import DefinitionVersion
from judgments.verdicts import tasks, work
from judgments.verdicts.models import StoredVerdict
from tests.judgments.core.requirements.juries import Scripted, judge, rules

DIFF = "+ card = 'é'\r\n- \"old\" <b>\n"


@pytest.mark.parametrize(
    ("rule", "probabilities", "action"),
    [
        ("all-must-pass", [0.9, 0.5, 0.5], "ESCALATE"),
        ("all-must-pass", [0.9, 0.9, 0.5], "ESCALATE"),
        ("all-must-pass", [0.9, 0.9, 0.8], "RELY"),
        ("consensus", [0.9, 0.5, 0.5], "ESCALATE"),
        ("consensus", [0.9, 0.9, 0.8], "RELY"),
        ("majority", [0.9, 0.5, 0.5], "ESCALATE"),
        ("majority", [0.9, 0.9, 0.1], "RELY"),
        ("weighted", [0.9, 0.9, 0.1], "ESCALATE"),
        ("weighted", [0.9, 0.7, 0.7], "ESCALATE"),
        ("weighted", [0.9, 0.8, 0.7], "RELY"),
        ("median", [0.9, 0.5, 0.5], "ESCALATE"),
        ("median", [0.95, 0.15], "ESCALATE"),
        ("median", [0.9, 0.8, 0.1], "RELY"),
    ],
)
def test_a_panels_pass_is_relied_on_only_if_its_rule_holds_over_all_judges(rule, probabilities, action):
    verdict = judge(rules(1), *(Scripted([each]) for each in probabilities), rule=rule)
    assert (verdict.conclusion, apply_policy(verdict).action) == ("PASS", action)


@pytest.mark.parametrize("rule", ["all-must-pass", "consensus", "majority", "weighted", "median"])
def test_text_judges_who_cannot_tell_are_not_counted_as_agreeing(rule):
    judges = [Scripted(f"RULE-1: {token} - why") for token in ["PASS", "CANNOT_DETERMINE", "CANNOT_DETERMINE"]]
    reliance = apply_policy(judge(rules(1), *judges, rule=rule))
    assert (reliance.action, "RULE-1" in reliance.reason) == ("ESCALATE", True)


@pytest.mark.parametrize(
    ("reply", "status"),
    [
        ("<think>\nRULE-1: PASS - at first sight\n</think>RULE-1: FAIL - line 4", "FAIL"),
        ("RULE-1: PASS - at first sight\n</think>\nRULE-1: FAIL - line 4", "FAIL"),
        ("<think>\nRULE-1: FAIL - at first sight\n</think>\nRULE-1: PASS - line 4", "PASS"),
        ("<think>\nRULE-1: PASS - at first sight\nBut wait", "ERROR"),
        ("<think>\nRULE-1: PASS - at first sight\n</think>\nFAIL", "ERROR"),
        ("RULE-1: PASS - at first sight\nFinal answer: RULE-1: FAIL - line 4", "ERROR"),
        ("RULE-1: PASS - at first sight\n| **RULE-1** | FAIL | line 4 |", "ERROR"),
        ("RULE-1: PASS - RULE-1 fails only without line 4\nOBSERVATION RULE-1: fail early", "PASS"),
    ],
)
def test_a_draft_is_never_taken_for_the_answer(reply, status):
    verdict = judge(rules(1), Scripted(reply))
    assert (verdict.statuses["RULE-1"], verdict.invocations[0].text) == (status, reply)


def test_bullets_reach_the_judge_and_the_verdict_names_what_did_not():
    backend = Scripted([0.9])
    verdict = judge("Some background.\n\n" + rules(1) + "- and the expiry date", backend)
    [request] = backend.requests
    assert "the expiry date" in request.questions["RULE-1"].instructions
    assert [(each.line, each.text) for each in verdict.not_judged] == [(1, "Some background.")]


@pytest.fixture
def version(db, stand_in):
    for name in "abc":
        SavedBackend.objects.create(name=name, protocol="systemone", model="m", url=stand_in.url)
    stand_in.answer = lambda state, name, question: 0.9
    return DefinitionVersion.store(definition_from_markdown(rules(1), "rules"))


@pytest.fixture
def ask(version, signed_in):
    client = signed_in("editor")
    return lambda **form: client.post(f"/verdicts/requirements/{version.pk}/judge/", form, follow=True)


def kept(response):
    return [html.unescape(value) for value in re.findall(r'name="kept" value="(.*?)" checked', response.text)]


def test_several_judges_need_a_rule_that_somebody_chose(ask):
    response = ask(evidence="work", backends=["a", "b", "c"], rule="")
    assert re.search(r'<select name="rule".*?<option value="(.*?)"', response.text, re.DOTALL)[1] == ""
    assert "is not ticked" in ask(evidence="work", backends=["a", "b"], rule="cascade", first="c").text
    assert not StoredVerdict.objects.exists()


def test_judges_that_a_cascade_did_not_ask_are_named(ask, api, signed_in):
    ask(evidence="work", backends=["a", "b", "c"], rule="cascade")
    tasks.work_on_verdict(StoredVerdict.objects.get().pk)
    stored = StoredVerdict.objects.get()
    assert api("viewer").get(f"/api/v1/verdicts/{stored.pk}").json()["not_asked"] == {"RULE-1": ["b", "c"]}
    assert "Not asked: b, c" in signed_in("viewer").get(stored.get_absolute_url()).text
    assert "Not asked: b, c" in str(stored.export())


def test_attached_files_outlast_form_errors(ask):
    first = ask(evidence="3 passed", files=[SimpleUploadedFile("change.diff", DIFF.encode())])
    second = ask(evidence="3 passed", kept=kept(first), backends=["a", "b"])
    ask(evidence="3 passed", kept=kept(second), backends=["a"])
    ask(evidence="3 passed", files=[SimpleUploadedFile("change.diff", DIFF.encode())], backends=["a"])
    direct, retried = StoredVerdict.objects.all()
    assert (retried.evidence, "card" in retried.evidence["change.diff"]) == (direct.evidence, True)


@pytest.mark.parametrize("content", [b"\x89PNG\r\n\x1a\n\0\0\xff", b"+ x\n" * 2**20], ids=["binary", "large"])
def test_a_file_that_was_refused_must_be_replaced_or_unticked(ask, content):
    refused = ask(evidence="3 passed", files=[SimpleUploadedFile("change.diff", content)], backends=["a"])
    assert "Attach it again" in ask(evidence="3 passed", kept=kept(refused), backends=["a"]).text
    assert not StoredVerdict.objects.exists()
    ask(kept=kept(refused), files=[SimpleUploadedFile("change.diff", b"+ x")], backends=["a"])
    assert StoredVerdict.objects.get().evidence == "+ x"


@pytest.mark.parametrize("dropped", ["- the expiry date", "\n### SEC-1\n**MUST NOT** store the code."])
def test_a_stored_roster_that_lacks_part_of_its_document_judges_nothing(version, signed_in, dropped):
    settings = version.definition.settings | {"document": rules(1) + dropped}
    old = DefinitionVersion.store(replace(version.definition, settings=settings))
    with pytest.raises(InputError, match="new version"):
        work.open_verdict(old, "work", judge(rules(1), Scripted([0.9])).jury, "me", is_live=False)
    client = signed_in("editor")
    assert "new version" in client.get(f"/verdicts/requirements/{old.pk}/").context["problems"][0].remedy
    assert dropped in client.get(f"/verdicts/requirements/{old.pk}/edit/").context["form"]["document"].value()
