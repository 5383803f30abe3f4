import pytest

from benchmarks.datasets.models import DatasetVersion
from benchmarks.examples import sets
from judgments.core.areas import BUILT_IN, area_of
from judgments.core.errors import InputError
from judgments.definitions.models import DefinitionVersion

pytestmark = pytest.mark.django_db


def test_every_file_is_offered_and_described():
    files = {file.name for file in sets.DATA.iterdir() if file.name.endswith(".jsonl")}
    assert {f"{name}.jsonl" for name in sets.EXAMPLES} <= files
    readme = (sets.DATA / "README.md").read_text(encoding="utf-8")
    assert all(f"`{file}`" in readme for file in files)


def test_every_area_has_a_set_whose_gold_fits_its_definition():
    areas = set()
    for name in sets.EXAMPLES:
        dataset = sets.load(name)
        built_in = BUILT_IN.get(dataset.area)
        area = area_of(built_in.default_definition() if built_in else sets.definition_of(name))
        areas.add(dataset.area)
        assert dataset.is_example
        assert dataset.case_count >= 8
        for stored in dataset.stored_cases():
            assert any(item.gold for item in area.items(stored.case, {}))
    assert areas == {*BUILT_IN, "custom"}


def test_loading_twice_gives_one_version_and_one_definition():
    assert sets.load("support-routing") == sets.load("support-routing")
    assert DefinitionVersion.objects.get().is_example


def test_an_unknown_name_is_refused():
    with pytest.raises(InputError, match="Choose one of support-routing"):
        sets.load("README")


def test_an_editor_loads_a_set_from_the_datasets_page(signed_in):
    editor = signed_in("editor")
    assert 'formaction="/examples/review/"' in editor.get("/datasets/").text
    assert editor.get("/examples/review/").status_code == 405
    assert editor.post("/examples/review/").url == DatasetVersion.objects.get().get_absolute_url()
    assert editor.post("/examples/nothing/").status_code == 404


def test_a_viewer_is_offered_none_and_can_load_none(signed_in, api):
    assert "/examples/" not in signed_in("viewer").get("/datasets/").text
    assert signed_in("viewer").post("/examples/review/").status_code == 403
    assert api("viewer").post("/api/v1/examples/review").status_code == 403
    assert not DatasetVersion.objects.exists()


def test_the_api_lists_and_loads_them(api):
    assert [each["name"] for each in api("viewer").get("/api/v1/examples").json()] == list(sets.EXAMPLES)
    response = api("editor").post("/api/v1/examples/browser")
    assert (response.status_code, response.json()["area"]) == (201, "browser")
    assert api("editor").post("/api/v1/examples/nothing").status_code == 404
