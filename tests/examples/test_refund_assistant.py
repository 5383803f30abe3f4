import json
import subprocess

import httpx
import pytest

from judgments.core.areas import BUILT_IN, area_of
from tests.examples.refund_assistant import COMMAND, ROOT, served
from tests.stand_in import MODEL

CASES = ROOT / "examples/refund_assistant/cases.jsonl"


def run(*options):
    return subprocess.run([*COMMAND, *options], cwd=ROOT, capture_output=True, encoding="utf-8", check=True)


@pytest.mark.parametrize(("options", "refunds"), [([], 9), (["--mode", "ENFORCE"], 5)])
def test_it_runs_without_a_key_and_says_that_it_is_a_stand_in(options, refunds):
    output = run(*options)
    assert output.stdout.count("Refunded") == refunds
    assert "stand-in" in output.stderr


def test_it_serves_any_backend_and_runs_a_repeated_key_once(stand_in):
    guard = area_of(BUILT_IN["tool-guard"].default_definition())
    (request,) = guard.next_requests(json.loads(CASES.read_bytes().splitlines()[0])["input"], {}).values()
    stand_in.answer = lambda *_: 0.9
    stand_in.script(None, 401)
    with served("--backend", stand_in.spec()) as url:
        first, again, failed = (
            httpx.post(url, json={"mode": "ENFORCE", "state": request.state, "idempotency_key": key}).json()
            for key in "aab"
        )
        assert httpx.post(url, json={}).status_code == 400
    assert (first == again, stand_in.count, first["model"]) == (True, 2, MODEL)
    assert (failed["decision_failure"]["reason"], failed["receipts"][0]["execution_count"]) == ("HTTP_401", 0)
