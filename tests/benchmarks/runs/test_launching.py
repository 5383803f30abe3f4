import pytest

from benchmarks.datasets.storing import store_cases
from benchmarks.runs.models import Run
from judgments.backends.models import SavedBackend
from judgments.core.areas.tool_guard import ToolGuard
from judgments.core.cases import Case
from judgments.core.errors import InputError
from judgments.definitions.models import DefinitionVersion
from tests.benchmarks.running import GUARD, ROUTING, launch_cases, numbered_cases

pytestmark = pytest.mark.django_db


@pytest.fixture
def wanted():
    dataset = store_cases(numbered_cases("abcabc"), name="tickets")
    return {"dataset": dataset.pk, "definition": DefinitionVersion.store(ROUTING).pk, "backends": ["offline"]}


def post(client, path, body=None):
    return client.post(f"/api/v1{path}", body or {}, content_type="application/json")


def test_a_label_without_an_option_is_reported_once_and_before_any_call():
    with pytest.raises(InputError, match=r"“z” matches no option.*first in case “id-1”") as refusal:
        launch_cases(numbered_cases("azzz"), ROUTING, "offline")
    assert (len(refusal.value.problems), Run.objects.count()) == (1, 0)


@pytest.mark.parametrize(
    ("backends", "options", "cause"),
    [
        (["offline", "offline"], {}, "Two backends are called"),
        (["offline"], {"split": "tset"}, "no case in the split “tset”. Its splits: test"),
        (["local"], {}, "does not describe both"),
        (["offline"], {"option_orders": 1}, "Only the options of a choice"),
    ],
)
def test_it_refuses_a_run_that_cannot_work(backends, options, cause):
    with pytest.raises(InputError, match=cause):
        launch_cases(numbered_cases([True], split="test"), GUARD, *backends, **options)


def test_a_call_without_a_conversation_or_arguments_can_still_be_judged():
    case = Case({"messages": [], "calls": [{"id": "c", "name": "wipe_disk"}]}, expected={"c": False})
    run = launch_cases([case], ToolGuard.default_definition(), "offline")
    assert (run.dataset.has_inputs, run.case_count) == (True, 1)


def test_the_estimate_counts_requests_and_knows_no_cost_without_prices(api, wanted):
    server = {"protocol": "systemone", "model": "m", "url": "http://127.0.0.1:1/v1/systemone"}
    SavedBackend.objects.create(name="priced", usd_per_million_input=1000, usd_per_million_output=0, **server)
    SavedBackend.objects.create(name="unpriced", **server)
    body = wanted | {"backends": ["baseline", "priced", "unpriced"], "repeats": 2}
    baseline, priced, unpriced = post(api(), "/runs/estimate", body).json()["backends"]
    assert (baseline["requests"], priced["requests"], unpriced["cost_usd"]) == (0, 12, None)
    assert 2 < priced["cost_usd"] < 4
    assert not Run.objects.exists()


def test_a_run_is_launched_cancelled_resumed_and_deleted_by_api(api, wanted):
    client = api("editor")
    launched = post(client, "/runs", wanted)
    assert (launched.status_code, launched.json()["status"]) == (201, "queued")
    path = f"/runs/{launched.json()['run']}"
    assert client.delete(f"/api/v1{path}").status_code == 422
    assert post(client, f"{path}/cancel").json()["status"] == "cancelled"
    assert post(client, f"{path}/resume").json()["status"] == "queued"
    post(client, f"{path}/cancel")
    assert client.delete(f"/api/v1{path}").status_code == 204
    assert client.get("/api/v1/runs").json() == []


def test_the_api_takes_no_address_for_a_backend(api, wanted):
    refused = post(api(), "/runs", wanted | {"backends": ["chat:m@http://127.0.0.1:1"]})
    assert (refused.status_code, Run.objects.count()) == (422, 0)


def test_a_cancelled_run_s_page_says_how_far_it_came(signed_in, wanted):
    client = signed_in("editor")
    address = client.post(f"/runs/new/?dataset={wanted['dataset']}", wanted).url
    assert "Waiting for a worker" in client.get(address).text
    assert "cover the 0 of 6 decisions that finished" in client.post(f"{address}cancel/", follow=True).text
