import pytest

from benchmarks.datasets.storing import store_cases
from judgments.core.cases import Case
from judgments.core.words import excerpt
from tests.benchmarks.running import GUARD, numbered_cases, recorded_run

pytestmark = pytest.mark.django_db

PROMPT = {"role": "system", "content": "You are the shop's assistant. " * 9}
INPUTS = {
    "a": "ÜBER die Straße",
    "b": "Где мой ЗАКАЗ? Cafe\u0301 ＡＢＣ 退款",
    "c": 'She said "as expected",\n  100%_sure \\o/',
    "d": {"order": 4711, "messages": [PROMPT, {"role": "user", "content": "Where is my parcel?"}]},
}
FOUND = {
    **dict.fromkeys(["über", "STRASSE", " die straße "], "a"),
    **dict.fromkeys(["заказ", "CAFÉ", "abc", "退款"], "b"),
    **dict.fromkeys(["expected", '"as expected", 100', "%_", "\\o/"], "c"),
    **dict.fromkeys(["4711", "my PARCEL", "the shop's"], "d"),
    **dict.fromkeys(["input", "order", "role", "user", "calibration", "{", "\\n", "xy\0"], ""),
    " ": "abcd",
}


def test_search_finds_the_users_text_in_a_dataset_and_in_a_run(api, signed_in):
    cases = [Case(input, name, "yes", split="calibration") for name, input in INPUTS.items()]
    run, client, pages = recorded_run(cases, GUARD, {"a": [0.9] * 4}), api("viewer"), signed_in("viewer")
    for text, ids in FOUND.items():
        query = {"search": text}
        in_dataset = client.get(f"/api/v1/datasets/{run.dataset_id}/cases", query).json()["cases"]
        in_run = client.get(f"/api/v1/runs/{run.pk}/cases", query).json()["items"]
        on_page = pages.get(run.dataset.get_absolute_url(), query).context["page"]
        assert [each["id"] for each in in_dataset] == [each["id"] for each in in_run] == list(ids), text
        assert [each.case.id for each in on_page] == list(ids), text


def test_a_search_is_paged_and_keeps_the_other_filters(api):
    dataset = store_cases(numbered_cases("ab" * 600), name="cases")
    found = api("viewer").get(f"/api/v1/datasets/{dataset.pk}/cases?search=TEXT&label=b&offset=598").json()
    assert (found["count"], [each["id"] for each in found["cases"]]) == (600, ["id-1197", "id-1199"])


@pytest.mark.parametrize(
    ("input", "shown"),
    [
        (INPUTS["d"], "order: 4711 · Where is my parcel?"),
        ([{"role": "user", "content": [{"type": "text", "text": "Hi\nthere"}]}], "Hi there"),
        ({"calls": [{"id": "c1", "name": "refund", "arguments": {"usd": 0}}]}, "refund · usd: 0"),
        ({"role": "system", "type": "bug"}, "system · bug"),
        ([{"role": "system", "content": "Only this"}], "Only this"),
        (7, "7"),
        (None, ""),
    ],
)
def test_a_list_shows_the_words_of_an_input(input, shown):
    assert excerpt(input) == shown


def test_a_deleted_versions_number_is_not_given_out_again(api):
    for labels in ("a", "b"):
        version = store_cases(numbered_cases(labels), name="cases")
        assert api().delete(f"/api/v1/datasets/{version.pk}").status_code < 300
    assert store_cases(numbered_cases("b"), name="cases").number == 3
    assert store_cases(numbered_cases("b"), name="others").number == 1
