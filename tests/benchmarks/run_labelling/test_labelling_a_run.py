"""A run over unlabelled cases reaches a certified policy by labelling alone."""

import re

import msgspec
import pytest

from benchmarks.labelling.drafts import draft_of, labels_in
from benchmarks.labelling.publishing import outlook
from benchmarks.run_labelling.models import Labelling
from evalsite.client import Client
from judgments.core.cases import Case
from judgments.core.definitions import Definition
from judgments.core.questions import Choice, YesNo
from judgments.policies.models import PolicyVersion
from judgments.purposes.creating import create_purpose
from judgments.purposes.modes.serving import served_policy
from tests.benchmarks.running import GUARD, ROUTING, launch_cases, numbered_cases, recorded_run, run_cases
from tests.judgments.client import conftest as client_fixtures

pytestmark = pytest.mark.django_db
server = client_fixtures.server

COUNT = 200


def number_in(text):
    return int(text.split()[1])


def truth(text):
    return "ab"[number_in(text) % 2]


def answer_to(number):
    """The surest half is right, and the rest wrong."""
    return "ab"[(number + (number >= COUNT / 2)) % 2], round(0.99 - 0.4 * number / COUNT, 4)


def unlabelled_run(cases=None, answers=None, definition=ROUTING):
    answers = answers or [answer_to(number) for number in range(COUNT)]
    return recorded_run(cases or numbered_cases([None] * COUNT), definition, {"m": answers, "n": answers})


class Door:
    def __init__(self, client, run):
        self.client, self.run, self.url = client, run, f"/api/v1/runs/{run.pk}/labelling"

    def post(self, path="", status=200, **body):
        response = self.client.post(self.url + path, body, "application/json")
        assert response.status_code == status, response.content
        return response.json()

    def start(self, backend="m", max_error=0.3, status=201):
        started = self.post(backend=backend, max_error=max_error, status=status)
        Labelling.objects.update(seed=0)
        return started

    def next(self, count=1):
        return self.post(f"/next?count={count}")["items"]

    def label(self, item, label):
        return self.post(f"/{item['id']}", label=label)

    def status(self):
        return self.client.get(self.url).json()

    def label_until(self, key, labeller=truth):
        while (items := self.next(3)) and not self.status().get(key):
            for item in items:
                self.label(item, labeller(item["input"]))
        return self.status()


@pytest.fixture
def door(api):
    client = api("editor")
    return lambda run=None: Door(client, run or unlabelled_run())


def test_the_certified_share_grows_and_stops_where_more_would_not_help(door):
    door = door()
    first = door.start()
    assert [first[key] for key in ("labels", "certified", "threshold", "coverage")] == [0, False, None, 0]
    assert set(door.next()[0]) == {"id", "input"}
    early, last = door.label_until("certified"), door.label_until("the end")
    assert first["more_labels"] <= early["labels"] < first["more_labels"] + 3
    assert 0 < early["coverage"] < 0.5 <= last["coverage"] <= 0.5 / 0.7
    assert last["automated"] == sum(answer_to(number)[1] >= last["threshold"] for number in range(COUNT))
    assert last["advice"].startswith("More labels would not help")


def test_no_other_figure_uses_the_labels(door, api):
    door = door()
    door.start()
    status = door.label_until("certified")
    report = door.client.get(f"/api/v1/runs/{door.run.pk}/report").json()
    assert report["backends"]["m"]["labelled"] == 0
    draft = draft_of(door.run.dataset, "editor")
    assert len(labels_in(draft)) == status["labels"]
    assert len(outlook(draft).waiting) >= status["labels"] - 1


def test_a_case_comes_again_until_it_is_labelled_and_goes_to_one_person(door, api):
    door = door()
    door.start()
    mine, other = door.next(5), Door(api("reviewer"), door.run)
    assert door.next(5) == mine
    theirs = other.next(40)
    assert not {item["id"] for item in mine} & {item["id"] for item in theirs}
    for item in mine[1:] + theirs:
        status = door.label(item, truth(item["input"]))
    assert not status["certified"]
    assert door.label(mine[0], truth(mine[0]["input"]))["certified"]


@pytest.mark.parametrize("first", [None, "cannot tell", "c"])
def test_neither_cannot_tell_nor_a_correction_buys_a_certificate(door, first):
    door = door()
    door.start()
    items = door.next(14)
    for item in items:
        status = door.label(item, first)
    assert status["outlook"] == "too_many_mistakes"
    for item in items:
        assert door.label(item, truth(item["input"]))["outlook"] == "too_many_mistakes"
    assert door.next() == []
    assert "Not certified" in door.post("/policies", name="p", status=422)["detail"]


def test_on_the_screen_only_a_label_that_no_figure_has_shown_can_be_taken_back(door, signed_in):
    door, person = door(), signed_in("reviewer")
    at_best = door.start()["more_labels"]

    def send(item=None, label=""):
        sent = {"item": item["id"], "label": label} if item else {}
        return person.post(f"/runs/{door.run.pk}/labelling/label/", sent).json()

    def right(item):
        return truth(re.search(r"text \d+", item["sections"])[0])

    first, second, third, _ = send()["items"]
    assert f"At best, {at_best} more" in send(first, "c")["progress"]
    assert send(first, right(first))["result"] == ""
    send(second, "c")
    send(third, right(third))
    assert "two different labels" in send(second, right(second))["result"]
    clean = Door(door.client, unlabelled_run())
    clean.start()
    for place, item in enumerate(clean.next(3)):
        expected = clean.label(item, "c" if place == 1 else truth(item["input"]))
    assert door.status()["more_labels"] == expected["more_labels"] > at_best - 2


def test_another_backend_or_limit_gets_what_is_left_of_the_error_budget(door):
    door = door()
    assert door.start("n", 0.25)["delta"] == door.start()["delta"] == 0.045
    first = door.label_until("certified")
    second, third = door.start("n"), door.start("m", 0.31)
    assert (second["labels"], second["certified"], second["number_of_try"]) == (first["labels"], False, 2)
    assert first["delta"] + second["delta"] + third["delta"] < 0.05
    assert door.start() == first


def test_another_run_on_the_same_cases_is_told_of_the_earlier_attempt(door):
    first = door()
    first.start()
    assert first.label_until("certified")["other_attempts"] == 0
    second = door()
    first.run.delete()
    second.start()
    assert "1 other certificate has been tried" in second.label_until("certified")["finding"]


def test_hand_offs_and_failures_are_never_asked_for_or_automated(door):
    definition = Definition("routing", {"team": Choice(criteria=dict.fromkeys(["a", "b", "none"]))})
    answers = [[("a", 0.8), ("b", 0.8), ("none", 0.99), None][number % 4] for number in range(COUNT)]
    door = door(unlabelled_run(answers=answers, definition=definition))
    door.start()
    assert {number_in(item["input"]) % 4 for item in door.next(1000)} == {0, 1}
    status = door.label_until("the end")
    assert (status["coverage"], status["outlook"]) == (0.5, "complete")


@pytest.mark.parametrize(
    "case",
    [
        lambda number: Case(f"Text {number % 4}{' ' * number}", str(number)),
        lambda number: Case(f"text {number}", str(number), group=str(number % 4)),
        lambda number: Case(f"text {number}", str(number), split="train" if number > 3 else "test"),
    ],
    ids=["spellings", "groups", "training cases"],
)
def test_related_or_learnt_cases_are_no_evidence(door, case):
    door = door(unlabelled_run([case(number) for number in range(COUNT)]))
    assert "There are fewer" in door.start(status=422)["detail"]
    assert door.client.get(door.url).status_code == 404


def test_the_datasets_own_labels_are_not_asked_for_again(door):
    cases = numbered_cases(["ab"[number % 2] if number % 3 else None for number in range(COUNT)])
    door = door(unlabelled_run(cases))
    door.start()
    assert {number_in(item["input"]) % 3 for item in door.next(1000)} == {0}
    assert door.label_until("certified")["labels"] < 12


def test_what_cannot_be_certified_is_refused(door):
    def refusal(run, **goal):
        return door(run).start(status=422, **goal)["detail"]

    two = Definition("two", {"safe": YesNo("Is it safe?"), "rude": YesNo("Is it rude?")})
    assert "on all but 0.0%" in refusal(unlabelled_run(answers=[("a", 0.9)] * COUNT))
    assert "one question" in refusal(unlabelled_run(answers=[0.9] * COUNT, definition=two))
    assert "Every case has a label" in refusal(unlabelled_run(numbered_cases("ab" * (COUNT // 2))))
    assert "has not finished" in refusal(
        launch_cases(numbered_cases([None] * 9), ROUTING, "offline"), backend="offline"
    )
    run = unlabelled_run()
    assert "This run has: m, n" in refusal(run, backend="x\0")
    assert "Give a share" in refusal(run, max_error=5)
    door = door(run)
    door.start()
    [item] = door.next()
    assert "none of the question’s options" in door.post(f"/{item['id']}", label="z", status=422)["detail"]
    door.post(f"/{item['id'] + 1}", label="a", status=404)
    assert door.status()["labels"] == 0


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("definition", [ROUTING, GUARD], ids=["choice", "yes or no"])
def test_a_real_client_automates_exactly_what_was_certified(door, signed_in, server, stand_in, definition):
    def answer(state, name, question):
        pick, score = answer_to(number_in(state))
        if definition is GUARD:
            return score if pick == "a" else round(1 - score, 4)
        return {option: score if option == pick else (1 - score) / 2 for option in "abc"}

    stand_in.answer, cases = answer, numbered_cases([None] * COUNT)
    door = door(run_cases(cases, definition, stand_in.spec(name="m")))
    door.start()
    status = door.label_until("certified", truth if definition is ROUTING else lambda text: truth(text) == "a")
    saved = door.post("/policies", name="by score", status=201)
    assert (saved["certified"], saved["evidence"]["observed"]) == (True, None)
    policy = PolicyVersion.objects.get()
    assert policy.definition.area.fingerprint(cases[-1].input) in policy.measured_inputs
    assert "Labels, drawn by score" in signed_in().get(policy.get_absolute_url()).text
    server.policy = msgspec.to_builtins(served_policy(create_purpose("live", policy, "admin")))
    with Client(server.url, "token") as client:
        point = (client.guard if definition is GUARD else client.router)(
            "live", definition=msgspec.to_builtins(definition), backend=stand_in.spec(), budget_ms=20_000
        )
        for case in cases[:60]:
            point.check(case.input) if definition is GUARD else point.choose(case.input, "c")
        assert client.flush(30)
    decided = [
        line["input"]
        for line in server.lines("record")
        if line["parts"][0].get("state", "decided") == "decided"
    ]
    assert sorted(map(number_in, decided)) == list(range(status["automated"]))
