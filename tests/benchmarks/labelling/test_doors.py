from importlib.resources import files

from benchmarks.datasets.models import DatasetVersion
from benchmarks.datasets.storing import store_cases, store_file
from judgments.core.cases import Case

MARKUP = "<img src=x>"


def post(client, path, status=200, **body):
    response = client.post(f"/api/v1{path}", body, content_type="application/json")
    assert response.status_code == status, response.text
    return response.json()


def test_two_people_label_and_correct_through_the_api(api):
    dataset = store_cases([Case("a", expected=True), Case("b", expected=False), Case("c")], name="mail")
    ana, ben = api("reviewer", "ana"), api("editor", "ben")
    draft = f"/drafts/{post(ana, f'/datasets/{dataset.pk}/draft')['id']}"
    [item] = post(ana, f"{draft}/next?count=5")["items"]
    assert (item["input"], [option["label"] for option in item["options"]]) == ("c", ["yes", "no"])
    assert post(ben, f"{draft}/next")["items"] == []

    post(ana, f"{draft}/labels", labels=[{"position": 2, "label": True}])
    post(ben, f"{draft}/labels", 422, labels=[{"position": 0, "label": "no"}], origin="in-order")
    post(ben, f"{draft}/labels", labels=[{"position": 0, "label": "no"}], prompted_by=["local"])
    published = post(ben, f"{draft}/publish")["published"]

    assert DatasetVersion.objects.get(pk=published).labels == {"false": 2, "true": 1}
    changes = ana.get(f"/api/v1{draft}/changes").json()["changes"]
    assert [(each["before"], each["label"], each["origin"]) for each in changes] == [
        (None, "yes", "in-order"),
        ("yes", "no", "disputed"),
    ]
    assert len(ana.get(f"/api/v1/datasets/{published}/provenance").json()["marks"]) == 2
    assert ben.delete(f"/api/v1{draft}").status_code == 422


def test_a_case_is_corrected_from_its_page_and_text_stays_text(signed_in):
    dataset = store_cases([Case(MARKUP, expected="a"), Case("two", expected="b")], name="mail")
    editor = signed_in("editor")
    screen = editor.post(f"/datasets/{dataset.pk}/label/", {"case": 0}).url
    [item] = editor.post(screen).json()["items"]
    assert "Its label is “a”" in item["remark"]
    assert editor.post(screen, {"item": item["id"], "label": MARKUP, "note": MARKUP}).json()["items"] == []

    draft = dataset.draft.get_absolute_url()
    pages = [item["sections"], editor.get(draft).text, editor.post(f"{draft}publish/", follow=True).text]
    assert "1 label: picked by hand" in pages[-1]
    for page in (*pages, editor.get(draft).text):
        assert MARKUP not in page
        assert "&lt;img src=x&gt;" in page


def test_a_label_that_arrives_after_publishing_goes_to_the_next_draft(signed_in):
    dataset = store_cases([Case("one", expected="a"), Case("two"), Case("three")], name="mail")
    editor = signed_in("editor")
    screen = editor.post(f"/datasets/{dataset.pk}/label/").url
    first, second = editor.post(screen).json()["items"]
    editor.post(screen, {"item": first["id"], "label": "a"})
    editor.post(f"{dataset.draft.get_absolute_url()}publish/")
    assert editor.post(screen, {"item": second["id"], "label": "b"}).json()["refusal"] == ""
    assert DatasetVersion.objects.get(number=2).draft.changes.get().label == "b"


def test_the_label_of_another_built_in_area_is_corrected_as_json(api):
    with (files("benchmarks.examples") / "data/supervision.jsonl").open("rb") as file:
        dataset = store_file(file, "supervision.jsonl")
    client, other = api("editor"), dataset.cases_between(0, 99)
    wanted = next(case.expected for case in other.values() if case.expected != dataset.first_case.expected)
    draft = f"/drafts/{post(client, f'/datasets/{dataset.pk}/draft')['id']}"
    post(client, f"{draft}/labels", 422, labels=[{"position": 0, "label": {"expectedAdvice": "dance"}}])
    post(client, f"{draft}/labels", labels=[{"position": 0, "label": wanted}])
    assert (
        DatasetVersion.objects.get(pk=post(client, f"{draft}/publish")["published"]).first_case.expected
        == wanted
    )
