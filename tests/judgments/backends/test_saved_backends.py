import msgspec
import pytest

from judgments.backends.forms import BackendForm
from judgments.backends.models import SavedBackend
from judgments.backends.presets import PRESETS
from judgments.backends.resolve import key_for, offered_spec, offered_specs, resolve_spec
from judgments.core.errors import InputError

KEY = "sk-pasted-secret"
FIELDS = {"name": "mine", "protocol": "systemone", "url": "http://first.test", "model": "m"}
JSON = "application/json"

pytestmark = pytest.mark.django_db


def save(saved=None, **changes):
    return BackendForm(FIELDS | changes, instance=saved).save_or_refuse()


def test_a_saved_backend_is_offered_and_resolved_by_name():
    saved = save(region="eu", requests_per_minute=60, options='{"seed": 1}')
    assert [spec.name for spec in offered_specs()] == ["baseline", "offline", "local", "trained", "mine"]
    spec = resolve_spec("other=mine")
    assert (spec.name, spec.saved_id, spec.url) == ("other", saved.pk, "http://first.test/v1/systemone")
    assert (spec.region, spec.requests_per_minute, spec.options) == ("eu", 60, {"seed": 1})


def test_pages_and_the_api_cannot_pick_an_address_of_their_own():
    with pytest.raises(InputError, match="No backend has that name"):
        offered_spec("chat:m@http://h.test")


def test_a_pasted_key_is_in_no_row_spec_page_or_reply(api, signed_in):
    created = api().post("/api/v1/backends", FIELDS | {"key": KEY}, JSON)
    saved, admin = SavedBackend.objects.get(), signed_in()
    assert (created.status_code, created.json()["has_key"], key_for(saved.spec)) == (201, True, KEY)
    pages = [
        created,
        api("viewer").get("/api/v1/backends"),
        api().post("/api/v1/backends", {"key": KEY}, JSON),
        admin.get("/backends/"),
        admin.get(f"/backends/{saved.pk}/edit/"),
        admin.post("/backends/new/", FIELDS | {"key": KEY}),
    ]
    assert [page.status_code for page in pages] == [201, 200, 422, 200, 200, 200]
    seen = [page.text for page in pages] + [str(SavedBackend.objects.values().get()), str(saved.spec)]
    assert not any(KEY in text for text in seen)
    assert saved.encrypted_key.encode() not in msgspec.json.encode([page.text for page in pages])


@pytest.mark.parametrize("given", [{"key": KEY}, {"key_variable": "MY_API_KEY"}])
@pytest.mark.parametrize(
    ("change", "key"),
    [({"model": "newer"}, KEY), ({"url": "http://second.test"}, None), ({"remove_key": True}, None)],
)
def test_an_edit_keeps_the_key_unless_the_address_changes(monkeypatch, given, change, key):
    monkeypatch.setenv("MY_API_KEY", KEY)
    assert key_for(save(save(**given), **change).spec) == key


def test_an_earlier_run_gets_no_key_once_the_backend_has_moved_or_gone():
    saved = save(key=KEY)
    earlier = saved.spec
    save(saved, url="http://second.test", key="sk-for-second")
    with pytest.raises(InputError, match="another address"):
        key_for(earlier)
    saved.delete()
    with pytest.raises(InputError, match="deleted"):
        key_for(earlier)


def test_a_key_opens_only_with_its_own_address_and_secret_key(settings):
    saved = save(key=KEY)
    SavedBackend.objects.update(url="http://second.test/v1/systemone")
    with pytest.raises(InputError, match="cannot be read"):
        key_for(SavedBackend.objects.get().spec)
    saved.save()
    settings.SECRET_KEY = "another"
    with pytest.raises(InputError, match="paste it again"):
        key_for(saved.spec)


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"name": "local"}, "name"),
        ({"name": "a\ud800"}, "name"),
        ({"url": "http://me:pw@h.test"}, "url"),
        ({"protocol": "workflow"}, "model"),
        ({"region": "\ud800"}, "region"),
        ({"key": "two words"}, "key"),
        ({"key_variable": "EVALSITE_SECRET_KEY"}, "key_variable"),
        ({"key": KEY, "key_variable": "MY_API_KEY"}, "key_variable"),
        ({"usd_per_million_input": 1}, "usd_per_million_output"),
        ({"usd_per_million_input": float("nan"), "usd_per_million_output": 0}, "usd_per_million_input"),
        ({"requests_per_minute": 0}, "requests_per_minute"),
        ({"options": {"api_key": KEY}}, "options"),
        ({"options": {"a": "\ud800"}}, "options"),
    ],
)
def test_it_refuses_a_bad_setting_and_names_its_field(api, change, field):
    response = api().post("/api/v1/backends", FIELDS | change, JSON)
    assert [problem["field"] for problem in response.json()["problems"]] == [field]
    assert (response.status_code, SavedBackend.objects.count()) == (422, 0)


def test_only_an_admin_changes_or_tests_a_backend(api, signed_in):
    pk, page, token = save().pk, signed_in("editor"), api("editor")
    refused = [
        page.post(f"/backends/{path}/", FIELDS) for path in ("new", f"{pk}/edit", f"{pk}/delete", f"{pk}/test")
    ]
    refused += [token.post(f"/api/v1/backends{path}", FIELDS, JSON) for path in ("", f"/{pk}/test")]
    refused += [send(f"/api/v1/backends/{pk}", FIELDS, JSON) for send in (token.put, token.delete)]
    assert {response.status_code for response in refused} == {403}
    assert "Test connection" not in page.get("/backends/").text


def test_the_api_edits_and_deletes(api):
    address, admin = f"/api/v1/backends/{save().pk}", api()
    admin.put(address, FIELDS | {"options": {"seed": 2}}, JSON)
    assert admin.get(address).json()["options"] == {"seed": 2}
    assert [admin.delete(address).status_code, admin.get(address).status_code] == [204, 404]


@pytest.mark.parametrize("preset", PRESETS)
def test_every_preset_can_be_saved_once_its_blanks_are_filled(preset):
    fields = FIELDS | PRESETS[preset].fields
    assert BackendForm(fields | {"url": fields["url"].replace("YOUR-RESOURCE", "ours")}).errors == {}


@pytest.mark.parametrize("protocol", ["systemone", "chat", "decisions"])
def test_the_connection_test_asks_once_and_reports_what_happened(api, stand_in, protocol):
    stand_in.key = KEY
    stand_in.script(None, 503)
    address, admin = f"/api/v1/backends/{save(protocol=protocol, url=stand_in.url, key=KEY).pk}/test", api()
    good, bad = admin.post(address).json(), admin.post(address).json()
    assert (good["ok"], good["model"]) == (True, stand_in.model)
    assert (bad["ok"], bad["message"], stand_in.count) == (False, "HTTP 503: A scripted fault.", 2)


def test_the_connection_test_makes_no_call_to_a_workflow(api, stand_in):
    address, admin = (
        f"/api/v1/backends/{save(protocol='workflow', model='OFF', url=stand_in.url).pk}/test",
        api(),
    )
    assert admin.post(address).json()["ok"]
    stand_in.stop()
    assert (admin.post(address).json()["ok"], stand_in.count) == (False, 0)


def test_another_protocol_gets_its_own_path():
    saved = save(url="http://first.test/v1?region=eu")
    assert save(saved, url=saved.url, protocol="chat").url == "http://first.test/v1/chat/completions?region=eu"


def test_messages_are_refused_because_they_would_not_be_sent():
    with pytest.raises(InputError, match="under “prompt” in the definition"):
        save(protocol="chat", options='{"messages": [{"role": "user", "content": "Hi"}]}')


def test_pages_and_the_api_cannot_name_a_function():
    with pytest.raises(InputError, match="No backend has that name"):
        offered_spec("python:json:dumps")
    with pytest.raises(InputError, match="not one of the available choices"):
        save(protocol="python", model="json:dumps")
