"""Classes, ways forward, savings, and the counts on the threshold page."""

import html
import json
import random
import re

import msgspec
import pytest
from click.testing import CliRunner

from benchmarks.calibration.subject import Subject
from benchmarks.calibration.ways import ways_forward
from benchmarks.results.selection import Selection
from evalsite.cli import main
from evalsite.client import Client
from judgments.core.backends.base import Backend
from judgments.core.cases import Case
from judgments.core.decisions import Reply, Usage
from judgments.core.limits import Limits
from judgments.core.questions import Answer
from judgments.policies.models import PolicyVersion
from judgments.purposes.creating import create_purpose
from tests.benchmarks.calibration.test_calibrating import FIVE_PERCENT, calibrated, noisy_guard
from tests.benchmarks.calibration.test_evidence import TWO_QUESTIONS, answered, right, routed, saved
from tests.benchmarks.running import GUARD, ROUTING, decision, numbered_cases, recorded_run
from tests.judgments.client import conftest as client_fixtures
from tests.judgments.purposes.guarded import Guarded, routing

pytestmark = pytest.mark.django_db
server = client_fixtures.server

NEVER_C = FIVE_PERCENT.with_class("c", never_automate=True)
# Half of the picks of "c" are wrong, and as sure as any.
BAD_CLASS = [(200, "a", "a", 0.9), (200, "b", "b", 0.9), (40, "c", "c", 0.9), (40, "a", "c", 0.9)]


class Dictated(Backend):
    """Its input says what it picks, and how surely."""

    async def ask(self, request, body):
        pick, score = request.state["says"]
        return Reply({"team": Answer(pick=pick, probabilities={pick: score})}, model="m1")


def run_of(blocks, *, prices=(None, None), **reply):
    """Each block is a count of cases, with their label, pick and score."""
    rows = [row for count, *row in blocks for _ in range(count)]
    random.Random(0).shuffle(rows)
    answers = [decision((pick, score), **reply) for _, pick, score in rows]
    return recorded_run(numbered_cases(gold for gold, _, _ in rows), ROUTING, {"a": answers}, prices=prices)


def ways(run, limits=FIVE_PERCENT):
    return {way.kind: way for way in ways_forward(Subject.of(run, "a", Selection()), limits)}


def command(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def test_the_best_way_forward_comes_first_and_its_button_delivers(signed_in):
    run = run_of(BAD_CLASS)
    best = next(iter(ways(run).values()))
    assert (best.kind, best.classes, best.gain) == ("leave_classes", ["c"], 400 / 480)
    found = signed_in("viewer").get(best.url).context["calibration"]
    assert (found.certified, found.by_class, found.observed.coverage) == (True, {"c": None}, best.share)


def test_a_weak_model_is_not_sent_for_more_labels_and_nothing_speaks_of_groups(signed_in):
    run = run_of([(145, "a", "a", 0.9), (5, "b", "a", 0.9), (700, "b", "b", 0.5), (350, "a", "b", 0.5)])
    found = calibrated(run)
    assert (found.outlook, found.more_labels) == ("out_of_reach", None)
    assert "too weak" in found.why_not
    assert "more_labels" not in ways(run)
    few = routed(right(20))
    assert "492 more labels (as few as 39" in calibrated(few).finding
    assert "group" not in signed_in("viewer").get(f"/runs/{few.pk}/threshold/").text


def test_a_model_that_can_be_trained_and_a_pair_that_is_mixed_up_are_offered():
    words = {"a": "card lost", "b": "refund please", "c": "exchange rate"}
    rows = [
        (Case(f"{words[gold]} {n}", expected=gold), "b" if n % 12 == 0 else gold)
        for n, gold in enumerate("abc" * 150)
    ]
    found = ways(routed(rows), Limits(0.08))
    assert (found["trained"].share, found["mixed_up"].classes) == (1, ["a", "b"])


def test_the_rare_class_refusal_asks_for_a_limit_on_it_and_accepts_one():
    limits = Limits(0.2)
    for pick, holds in [("b", True), ("a", False)]:
        run = run_of([(400, "a", "a", 0.9), (40, "b", pick, 0.9)])
        assert "Limit how many cases of “b” may be missed" in calibrated(run, limits).why_not
        assert list(ways(run, limits)) == ["limit_class"]
        assert not calibrated(run, limits.with_class("b", max_error=0.2)).certified
        assert calibrated(run, limits.with_class("b", max_missed=0.2)).certified == holds


@pytest.mark.django_db(transaction=True)
def test_report_client_and_gate_hold_back_the_same_classes(server, api):
    blocks = [(200, "a", "a", 0.6), (200, "b", "b", 0.9), (20, "a", "b", 0.7), (30, "a", "c", 0.9)]
    run = run_of(blocks, model="m1")
    limits = Limits(0.1).with_class("c", never_automate=True).with_class("b", max_error=0.1)
    policy = saved(run, limits)
    assert (policy.is_certified, policy.minimum, dict(policy.by_class)) == (True, 0.6, {"b": 0.9, "c": None})
    report = json.loads(command("report", run.pk, "--json", *calibrated(run, limits).report_options))
    assert (
        report["backends"]["a"]["rates"]["coverage"]["k"] == policy.grounds.observed.rates["coverage"].k == 400
    )

    purpose, guard = create_purpose("guard", policy, "admin"), Guarded(api("admin"))
    served = guard.call("GET", "/policy") | {"mode": "ENFORCE", "is_default_mode": False}
    answers = [(pick, score) for _, _, pick, score in blocks]

    def choices(document, lines):
        server.policy = document
        with Client(server.url, "token", observers=[lines.append]) as client:
            router = client.router(purpose.name, backend=Dictated(), definition=ROUTING, budget_ms=20_000)
            return [router.choose({"says": each}, "person") for each in answers]

    lines = []
    assert choices(served, lines) == ["a", "b", "person", "person"]
    unknown_to_it = {key: value for key, value in served.items() if key != "thresholds_by_class"}
    assert choices(unknown_to_it, []) == ["person"] * 4

    guard.start(version=None, **routing(0.1))
    guard.send(*(msgspec.to_builtins(line) | {"mode": "SHADOW"} for line in lines if hasattr(line, "parts")))
    assert sorted(item["input"]["says"] for item in guard.next(4)) == [["a", 0.6], ["b", 0.9]]


def test_every_count_opens_exactly_what_it_counts(signed_in):
    client, dice = signed_in("viewer"), random.Random(1)
    golds = [{"safe": dice.random() < 0.6, "rude": dice.random() < 0.2} for _ in range(60)]
    answers = [
        answered(safe=Answer(probability=dice.random()), rude=Answer(probability=dice.random())) for _ in golds
    ]
    guard = recorded_run(numbered_cases(golds), TWO_QUESTIONS, {"a": answers})
    # The held-out copies of calibration inputs are left out.
    rows = right(40, split="calibration") + [
        (Case(f"MESSAGE number {n:04}", expected="a", split="test"), "c") for n in range(36, 46)
    ]
    router = routed(rows + [(Case(n, expected="a", split="calibration"), "b") for n in range(3)])
    never_b = 'error=5&classes=[{"name":"b","never_automate":true}]'
    for address in [
        f"/runs/{guard.pk}/threshold/setting/?low=0.3&high=0.7",
        f"/runs/{guard.pk}/threshold/setting/?low=0.3&high=0.7&fallback=escalate",
        f"/runs/{router.pk}/threshold/held-out/?{never_b}",
        f"/runs/{router.pk}/threshold/classes/",
    ]:
        links = re.findall(r'href="([^"]*threshold/cases/[^"]*)">(\d+)<', client.get(address).text)
        assert len(links) >= 4
        for link, count in links:
            assert client.get(html.unescape(link)).context["page"].paginator.count == int(count)


def test_savings_are_what_the_counts_and_the_costs_come_to(api):
    blocks = [(490, "a", "a", 0.9), (300, "b", "b", 0.9), (10, "a", "b", 0.9), (200, "a", "b", 0.5)]
    run = run_of(blocks, prices=(10, 0), usage=Usage(1000, 0))
    address = f"/api/v1/runs/{run.pk}/savings?backend=a&max_error=0.05&volume=10000&person_cost=2"
    client = api("viewer")
    assert client.get(address).status_code == 422
    found = client.get(f"{address}&mistake_cost=20").json()
    assert found["certified"] == {
        "threshold": 0.9,
        "net": 13_900,
        "handling": 16_000,
        "mistakes": 2000,
        "calls": 100,
    }
    assert found["certified"] in found["curve"]
    assert (found["net_at_the_limits"], found["curve"][0]["net"], found["curve"][-1]["net"]) == (
        7900,
        -22_100,
        -100,
    )


def test_a_guard_pays_apart_for_false_approvals_and_false_blocks(api):
    run, client = noisy_guard(count=1000), api("viewer")
    query = "backend=a&max_false_approvals=0.04&max_false_blocks=0.04&fallback=escalate"
    seen = client.get(f"/api/v1/runs/{run.pk}/calibration?{query}").json()["observed"]
    costs = "volume=1000&person_cost=1&false_approval_cost=100&false_block_cost=3"
    point = client.get(f"/api/v1/runs/{run.pk}/savings?{query}&{costs}").json()["certified"]
    assert point["mistakes"] == 100 * seen["false_approvals"] + 3 * seen["false_blocks"] > 0
    assert point["handling"] == 1000 - seen["shares"]["to_a_person"]["k"]


def test_the_command_and_the_api_say_the_same(api):
    run, client = run_of(BAD_CLASS), api("editor")
    arguments = ["calibrate", run.pk, "--backend", "a", "--max-error", 0.05]
    found = json.loads(command(*arguments, "--json", "--suspects", 3))
    for key in ("classes", "ways_forward", "suspect_labels"):
        address = f"/api/v1/runs/{run.pk}/{key.replace('_', '-')}?backend=a&max_error=0.05&limit=3"
        assert client.get(address).json() == found[key]
    assert (found["classes"][0]["name"], found["classes"][0]["error_when_picked"]["value"]) == ("c", 0.5)
    assert "1. Leave “c” to people, to certify about 83%" in command(*arguments)
    costs = ["--volume", 480, "--person-cost", 1, "--mistake-cost", 9]
    assert "$400.00 at the certified setting" in command(*arguments, "--never-automate", "c", *costs)

    body = {"backend": "a", "name": "routing", "max_error": 0.05, "threshold": 0.5}
    for more, status in [
        ({"never_automate": ["d"]}, 422),
        ({"max_class_error": ["c"]}, 422),
        ({"never_automate": ["c"]}, 201),
    ]:
        reply = client.post(f"/api/v1/runs/{run.pk}/policies", body | more, content_type="application/json")
        assert reply.status_code == status
    assert (reply.json()["by_class"], reply.json()["certified"]) == ({"c": None}, False)


def test_a_scenarios_certificate_is_not_silently_saved_without_a_guarantee(signed_in, api):
    run = routed(right(100, scenario="day") + right(2, 100, scenario="night"))
    assert (
        "would be saved without a guarantee"
        in signed_in("editor").get(f"/runs/{run.pk}/threshold/?scenario=day").text
    )
    body = {"backend": "a", "name": "routing", "max_error": 0.05, "scenario": "day"}
    reply = api("editor", "other").post(
        f"/api/v1/runs/{run.pk}/policies", body, content_type="application/json"
    )
    assert (reply.status_code, PolicyVersion.objects.count()) == (422, 0)


def test_switching_to_a_backend_without_a_probability_of_yes_is_no_dead_end(signed_in):
    labels = [True, False] * 40
    picks = [Answer(pick=pick, probabilities={pick: 0.9}) for pick in ["yes", "no"] * 40]
    run = recorded_run(numbered_cases(labels), GUARD, {"a": [answered(safe=each) for each in picks]})
    page = signed_in("viewer").get(f"/runs/{run.pk}/threshold/?backend=a&approvals=5&blocks=5")
    assert (page.context["targets"], page.context["calibration"].certified) == (FIVE_PERCENT, True)


def test_a_policy_leads_back_to_its_setting_while_its_run_exists(signed_in):
    run, client = run_of(BAD_CLASS), signed_in("viewer")
    policy = saved(run, NEVER_C)
    assert f"/policies/{policy.pk}/run/" in client.get(policy.get_absolute_url()).text
    assert client.get(f"/policies/{policy.pk}/run/", follow=True).context["thresholds"] == policy.thresholds
    run.delete()
    assert "has been deleted" in client.get(f"/policies/{policy.pk}/run/", follow=True).text
