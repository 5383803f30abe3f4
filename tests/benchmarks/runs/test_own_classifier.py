"""A team's own prompt or function, from a run to the client."""

import json
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from evalsite.cli import main
from evalsite.client import Client
from judgments.core.backends.base import BackendSpec
from judgments.core.cases import Case
from judgments.core.definition_files import build_definition
from judgments.core.errors import InputError
from judgments.policies.models import PolicyVersion
from judgments.purposes.models import Purpose
from judgments.purposes.modes.serving import served_policy
from tests.benchmarks.running import launch_cases, run_cases

pytestmark = pytest.mark.django_db(transaction=True)

PROMPT = [{"role": "user", "content": "Sort: {{input}}"}]
ROUTING = {"questions": {"team": {"type": "choice", "criteria": ["card_lost", "card_late"]}}, "prompt": PROMPT}
GUARD = {"questions": {"safe": {"type": "noul", "instructions": "Safe?"}}, "prompt": PROMPT}


@pytest.mark.parametrize(
    ("document", "labels", "limits"),
    [
        (ROUTING, ["card_lost", "card_late"], {"max_error": 0.1}),
        (GUARD, ["yes", "no"], {"max_false_approvals": 0.15, "max_false_blocks": 0.15, "fallback": "escalate"}),
    ],
)
def test_an_own_prompt_leads_to_a_certified_threshold_that_the_client_follows(
    stand_in, api, document, labels, limits
):
    def tokens(body):
        """Sure and right, or for every fifth case unsure and wrong."""
        number = int(body["messages"][0]["content"].split()[-1])
        label, share = (labels[number % 2], 0.95) if number % 5 else (labels[1 - number % 2], 0.6)
        return [(label[:1], 1), (label[1:], share)]

    stand_in.tokens, definition = tokens, build_definition(document, "own")
    cases = [
        Case(f"text {n}", str(n), labels[n % 2], split="calibration" if n < 160 else "test") for n in range(240)
    ]
    run = run_cases(cases, definition, stand_in.spec("chat"))
    saved = api().post(
        f"/api/v1/runs/{run.pk}/policies", {"name": "own", "backend": "chat", **limits}, "application/json"
    )
    assert saved.status_code == 201, saved.text
    policy = PolicyVersion.objects.get()
    assert policy.is_certified
    served = served_policy(Purpose(name="own", mode="SHADOW", policy=policy))
    with Client() as client:
        router = client.router("own", backend=stand_in.spec("chat"), definition=document, policy=served)
        sure, unsure = router.judge("text 1000002"), router.judge("text 1000005")
    assert (sure.mode, sure.status, sure.recommendation) == ("SHADOW", "DECIDED", labels[0])
    assert unsure.status == "INCONCLUSIVE"
    assert stand_in.requests[-1].body == stand_in.requests[0].body | {
        "messages": [{"role": "user", "content": "Sort: text 1000005"}]
    }


def test_a_prompt_that_cannot_be_shuffled_is_not_called_stable(stand_in):
    with pytest.raises(InputError, match="sent as it is written"):
        launch_cases([Case("a")], build_definition(ROUTING, "own"), stand_in.spec("chat"), option_orders=1)


def test_only_the_command_imports_the_function_of_a_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("evalsite.database.migrate", lambda: None)
    monkeypatch.setattr(sys, "path", [*sys.path])
    Path("team_sorter.py").write_text("def sort(text): return 'card_' + text, 0.9")
    stored = BackendSpec("mine", "python", "team_sorter:sort")
    run = run_cases([Case("lost", "1", "card_lost")], build_definition(ROUTING, "own"), stored)
    assert "evalsite resume" in run.backends.get().stopped_because
    assert "team_sorter" not in sys.modules
    result = CliRunner().invoke(main, ["resume", str(run.pk), "--json"], catch_exceptions=False)
    assert json.loads(result.stdout)["backends"]["mine"]["correct"] == 1


def sort(text):
    return "card_lost", 0.9 if "lost" in text else 0.6


def test_the_client_asks_a_function():
    with Client() as client:
        router = client.router("own", backend=f"python:{__name__}:sort", definition=ROUTING, threshold=0.8)
        assert [router.judge(text).status for text in ("I lost it", "Hm")] == ["DECIDED", "INCONCLUSIVE"]
