from importlib.resources import files

import pytest

from judgments.backends.models import SavedBackend
from judgments.core.areas import BUILT_IN
from judgments.core.backends.specs import parse_spec
from judgments.core.definition_files import as_yaml, parse_definition
from judgments.core.prompts import Message
from judgments.core.questions import Choice, Score, YesNo
from judgments.definitions.forms import fits_the_form
from judgments.definitions.models import DefinitionVersion
from judgments.policies.models import PolicyVersion

ROUTING = "questions: {team: {type: choice, instructions: Who, criteria: {shipping: parcels, billing: }}}"
TEAM = {"name": "team", "type": "choice", "options": "z: the last: really\r\n\r\na:\r\nb"}
FRAUD = {"name": "fraud", "type": "noul", "instructions": "Fraud?", "yes": "Stolen", "allow_when": "no"}
MOOD = {"name": "mood", "type": "score", "levels": "calm\r\nangry"}


def stored(text=ROUTING, name="routing"):
    return DefinitionVersion.store(parse_definition(text, name))


def filled_in(*questions, **extra):
    fields = {"name": "mine", "fallback": "deny", "form-TOTAL_FORMS": len(questions), "form-INITIAL_FORMS": 1}
    for number, question in enumerate(questions):
        fields |= {f"form-{number}-{key}": value for key, value in ({"allow_when": "yes"} | question).items()}
    return fields | extra


def test_the_form_saves_questions_of_all_three_kinds(signed_in):
    response = signed_in("editor").post("/definitions/new/", filled_in(TEAM, FRAUD, MOOD, input="a, b"))
    version = DefinitionVersion.objects.get()
    assert response.url == version.get_absolute_url()
    assert version.definition.questions == {
        "team": Choice(criteria={"z": "the last: really", "a": None, "b": None}),
        "fraud": YesNo("Fraud?", {"true": "Stolen"}),
        "mood": Score(criteria=["calm", "angry"]),
    }
    assert (version.definition.allow_when, version.definition.input) == ("no", ["a", "b"])
    assert fits_the_form(version.definition)


@pytest.mark.parametrize(
    ("questions", "words"),
    [
        ([TEAM, TEAM], "Two questions are called “team”"),
        ([TEAM | {"options": "a\na: again"}], "Two options are called “a”"),
        (
            [TEAM | {"options": "only"}],
            "<li>In the question “team”: A question takes 2 to 255 options, and this one has 1",
        ),
        ([TEAM, MOOD | {"name": ""}], "One question has no name"),
    ],
)
def test_a_refused_form_says_why_and_keeps_what_was_typed(signed_in, questions, words):
    page = signed_in("editor").post("/definitions/new/", filled_in(*questions, input="kept_field")).text
    assert words in page
    assert "kept_field" in page
    assert not DefinitionVersion.objects.exists()


def test_adding_and_removing_a_question_keeps_the_others(signed_in):
    def names(**button):
        response = signed_in("editor").post("/definitions/new/", filled_in(TEAM, FRAUD, **button))
        return [form["name"].value() for form in response.context["question_forms"]]

    assert names(add="") == ["team", "fraud", ""]
    assert names(remove="form-0") == ["fraud"]


@pytest.mark.parametrize("criteria", ["{'a: b': , c: }", "{a: {hint: x}, c: }", '{a: "x\\ny", c: }'])
def test_what_the_form_would_spoil_is_edited_as_text(signed_in, criteria):
    version = stored(f"questions: {{q: {{type: choice, criteria: {criteria}}}}}")
    response = signed_in("editor").get(f"/definitions/{version.pk}/edit/")
    assert response.context["form"]["text"].value() == as_yaml(version.definition)


def test_spelling_a_default_out_makes_no_new_version(db):
    assert stored(f"{ROUTING}\nfallback: deny\narea: custom\nallow_when: yes") == stored()
    assert fits_the_form(DefinitionVersion.objects.get().definition)


def test_editing_makes_a_new_version_with_a_diff(signed_in):
    first, client = stored(), signed_in("editor")
    edited = {"text": ROUTING.replace("parcels", "<b>boxes</b>"), "name": "routing"}
    page = client.post(f"/definitions/{first.pk}/edit/?as=text", edited, follow=True).text
    assert "-      shipping: parcels" in page
    assert "+      shipping: &lt;b&gt;boxes" in page
    assert "already says the same" in client.post("/definitions/new/?as=text", edited, follow=True).text
    assert [version.number for version in client.get("/definitions/").context["page"]] == [2]
    assert DefinitionVersion.objects.get(pk=first.pk).content == first.content


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_built_in_area_can_be_read_and_copied(signed_in, name):
    client = signed_in("editor")
    assert f"?area={name}" in client.get(f"/definitions/areas/{name}/").text
    text = client.get(f"/definitions/new/?area={name}").context["form"]["text"].value()
    client.post(f"/definitions/new/?area={name}", {"text": text})
    assert DefinitionVersion.objects.get().definition == BUILT_IN[name].default_definition()


def test_trying_a_pasted_case_sends_its_input_alone(signed_in, stand_in):
    spec = parse_spec(stand_in.spec("systemone", "mine"))
    SavedBackend.objects.create(name="mine", protocol=spec.protocol, model=spec.model, url=spec.url)
    stand_in.answer = lambda state, name, question: "billing"
    case = '{"id": "t-1", "input": "Charged twice", "expected": "shipping"}'
    response = signed_in("editor").post(f"/definitions/{stored().pk}/try/", {"backend": "mine", "input": case})
    assert "<b>billing</b>" in response.text
    assert [request.body["state"] for request in stand_in.requests] == ["Charged twice"]


@pytest.mark.parametrize(
    ("backend", "words"),
    [("offline", "synthetic"), ("baseline", "cannot be asked"), ("jev", "No backend has that name")],
)
def test_a_trial_says_when_no_real_model_answered(signed_in, backend, words):
    response = signed_in("editor").post(f"/definitions/{stored().pk}/try/", {"backend": backend, "input": "x"})
    assert words in response.text


def test_a_version_is_deleted_unless_something_rests_on_it(signed_in):
    client, used, unused = signed_in("editor"), stored(), stored(name="spare")
    PolicyVersion.objects.create(
        name="p", number=1, definition=used, is_certified=False, is_stand_in=False, evidence={}
    )
    assert "rests on it" in client.post(f"/definitions/{used.pk}/delete/", follow=True).text
    client.post(f"/definitions/{unused.pk}/delete/")
    assert list(DefinitionVersion.objects.all()) == [used]


def test_a_viewer_only_reads(signed_in):
    client, address = signed_in("viewer"), stored().get_absolute_url()
    assert "parcels" in client.get(address).text
    for action in ["/definitions/new/", f"{address}edit/", f"{address}try/", f"{address}delete/"]:
        assert client.post(action).status_code == 403


def test_the_api_does_what_the_pages_do(api):
    client = api("editor")

    def post(text):
        return client.post("/api/v1/definitions?name=routing", text, content_type="application/yaml")

    first, second = post(ROUTING), post(ROUTING.replace("Who", "Which team"))
    address = f"/api/v1/definitions/{second.json()['id']}"
    assert (first.status_code, second.json()["version"]) == (201, 2)
    assert list(client.get(address).json()["definition"]["questions"]["team"]["criteria"]) == [
        "shipping",
        "billing",
    ]
    assert "+    instructions: Which team" in client.get(f"{address}/diff").json()["diff"]
    tried = client.post(f"{address}/try", {"backend": "offline", "input": "x"}, content_type="application/json")
    assert (tried.json()["synthetic"], tried.json()["items"][0]["key"]) == (True, "team")
    assert post("questions:\n  q: 1").json()["problems"][0]["line"] == 2
    assert api("viewer").delete(address).status_code == 403
    assert client.delete(address).status_code == 204
    assert [found["version"] for found in client.get("/api/v1/definitions?name=routing").json()] == [1]
    assert [area["name"] for area in client.get("/api/v1/areas").json()] == list(BUILT_IN)


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_built_in_area_can_be_tried_on_a_line_of_its_own_file(signed_in, name):
    file = f"{'refund-guard' if name == 'tool-guard' else name}.jsonl"
    line = files("benchmarks.examples").joinpath("data", file).read_text(encoding="utf-8").splitlines()[0]
    client, address = signed_in("editor"), f"/definitions/areas/{name}/try/"
    assert client.post(address, {"backend": "offline", "input": line}).context["rows"]
    assert client.post(address, {"backend": "offline", "input": "plain text"}).context["problems"]


def test_the_form_keeps_a_prompt_to_the_letter(signed_in):
    rows = {"message_role": ["system", "user", "user"], "message_content": [" Route.\r\n", "{{input}}", ""]}
    signed_in("editor").post("/definitions/new/", filled_in(TEAM, answer_field="result.team", **rows))
    definition = DefinitionVersion.objects.get().definition
    assert definition.prompt == [Message("system", " Route.\n"), Message("user", "{{input}}")]
    assert (definition.answer_field, fits_the_form(definition)) == ("result.team", True)


def test_saving_an_older_wording_makes_it_the_latest(signed_in):
    for options in ["a\nb", "a\nc", "a\nb", "a\nb"]:
        signed_in("editor").post("/definitions/new/", filled_in(TEAM | {"options": options}))
    first, _, third = DefinitionVersion.objects.order_by("number")
    assert (third.number, third.sha256) == (3, first.sha256)
    assert DefinitionVersion.store(first.definition) == third


def test_a_deleted_version_s_number_is_not_given_out_again(signed_in):
    stored()
    second = stored(ROUTING.replace("Who", "Which team"))
    signed_in("editor").post(f"/definitions/{second.pk}/delete/")
    assert stored(ROUTING.replace("Who", "Whose job")).number == 3
