"""The example for Node does what the Python client does."""

import json
import random
import re
import shutil
import subprocess
from pathlib import Path

import msgspec
import pytest

from evalsite.client import Client
from judgments.core.backends.base import Backend
from judgments.core.decisions import Failure, Reply
from judgments.core.questions import Answer, fault_in_answers
from judgments.core.telemetry import Record, ServedPolicy
from judgments.purposes.modes.serving import halted
from tests.install import need
from tests.judgments.client.conftest import server  # noqa: F401
from tests.judgments.purposes.guarded import Guarded

FOLDER = Path(__file__).parents[2] / "examples" / "node"
TEAM = {"type": "choice", "criteria": {"billing": None, "cards": None, "none": None}}
QUESTIONS = {
    "safe": {"type": "noul"},
    "rude": {"type": "noul"},
    "team": TEAM,
    "level": {"type": "score", "criteria": [0, 1]},
}
OPTIONS = {"safe": ["yes", "no"], "rude": ["yes", "no"], "team": [*TEAM["criteria"]], "level": ["0", "1"]}
# Among them a value a hair under a cut, and one that lies exactly between two of nine decimals.
CUTS = [0, 0.2, 0.3, 0.5, 0.7, 0.8, 0.500976563, 1]
PROBABILITIES = [*CUTS, 0.7999999999999, 0.30000000000000004, 513 / 1024, 515 / 1024, 0.95]
COMPARED = ("version", "mode", "status", "reason", "recommendation", "probability", "kind", "parts", "baseline")
ROUTING = {
    "mode": "ENFORCE",
    "version": "routing v1",
    "definition": {"name": "routing", "questions": {"team": TEAM}},
    "served_model": "m1",
    "kind": "team",
    "thresholds": {"minimum": 0.9},
}


@pytest.fixture
def node(tmp_path):
    need(program := shutil.which("node"), "Node")
    shutil.copytree(FOLDER, tmp_path, dirs_exist_ok=True)

    def run(script, given="", **environment):
        (tmp_path / "main.mjs").write_text(script)
        options = {"cwd": tmp_path, "input": given, "env": environment, "capture_output": True, "text": True}
        done = subprocess.run([program, "main.mjs"], **options)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    return run


class Scripted(Backend):
    """It replies what its input says."""

    async def ask(self, request, body):
        reply = request.state
        if "failure" in reply:
            return Reply(failure=Failure(reply["failure"], "Scripted."))
        answers = {}
        for name, said in reply["answers"].items():
            answers[name] = Answer(said.get("probability"), said.get("pick"), refused="refused" in said)
            if "score" in said:
                answers[name].probabilities = {said["pick"]: said["score"]}
        if fault := fault_in_answers(request.questions, answers):
            return Reply(failure=Failure("INVALID_REPLY", fault))
        return Reply(answers, model=reply["model"])


def a_policy(dice):
    names = dice.sample([*QUESTIONS], dice.randint(1, 3))
    low, high = sorted(dice.choices(CUTS, k=2))
    band, minimum = {"low": low, "high": high}, {"minimum": dice.choice(CUTS)}
    definition = {
        "name": "mixed",
        "questions": {name: QUESTIONS[name] for name in names},
        "allow_when": dice.choice(["yes", "no", {"rude": "no"}]) if "rude" in names else "yes",
        "fallback": dice.choice(["deny", "allow"]),
        "hand_off": dice.choice([None, [], ["cards"]]) if "team" in names else None,
    }
    policy = {
        "mode": dice.choice(["ENFORCE"] * 4 + ["SHADOW"]),
        "version": "mixed v1",
        "definition": definition,
        "served_model": dice.choice(["m1", "m1", "m1", "", None]),
        "kind": dice.choice(names),
        "thresholds": dice.choice([band, minimum, band | minimum, {}]),
        "fallback": dice.choice([None, "deny", "allow", "escalate"]),
    }
    served = msgspec.convert(policy, ServedPolicy)
    if dice.random() < 0.4:
        by_class = tuple((name, dice.choice([None, *CUTS])) for name in ("billing", "cards", "1", "yes"))
        served.set_thresholds(msgspec.structs.replace(served.thresholds, by_class=by_class))
    return halted(served) if served.mode == "ENFORCE" and dice.random() < 0.15 else served


def a_reply(dice, names):
    if dice.random() < 0.05:
        return {"failure": "TIMEOUT"}
    answers = {}
    for name in names:
        pick, value = dice.choice(OPTIONS[name]), dice.choice(PROBABILITIES)
        usual = {"probability": value} if name in ("safe", "rude") else {"pick": pick, "score": value}
        faulty = dice.choice([{"pick": "other"}, {"pick": pick, "score": 1.5}, {}])
        others = [{"pick": pick, "score": value}, {"pick": pick}, {"refused": True}, faulty]
        answers[name] = dice.choices([usual, *others], [20, 6, 3, 1, 1])[0]
    return {"model": dice.choices(["m1", "m2", None], [12, 1, 1])[0], "answers": answers}


def action_of(check):
    return "allow" if check.allows() else check.recommendation()


def test_it_acts_and_records_as_the_client_does(node):
    dice, cases, results, lines = random.Random(0), [], [], []
    with Client(observers=[lines.append]) as client:
        for number in range(60):
            policy = a_policy(dice)
            definition = (policy.suspended or policy).definition
            options = {"definition": definition, "policy": policy, "retries": 0, "budget_ms": 60_000}
            guard = client.guard(f"guard-{number}", backend=Scripted(), **options)
            router = client.router(f"router-{number}", backend=Scripted(), **options)
            selector = client.selector(f"selector-{number}", backend=Scripted(), **options)
            for _ in range(8):
                reply, among = a_reply(dice, definition.questions), dice.choice([None, None, ["cards"]])
                cases.append([policy, reply, among])
                results.append(action_of(guard.check(reply)))
                results.append(router.choose(reply, "today", among=among))
                results.append(selector.select(reply, ["safe", "rude", "other"]))
    script = """
        import { readFileSync } from "node:fs";
        import { guard, inForce, route, select } from "./policy.mjs";
        const results = JSON.parse(readFileSync(0, "utf8")).flatMap(([served, reply, among]) => {
          const policy = inForce(served, "m1");
          const kept = select(policy, reply, ["safe", "rude", "other"]);
          return [guard(policy, reply), route(policy, reply, "today", among), kept];
        });
        console.log(JSON.stringify(results));
    """
    in_node = json.loads(node(script, msgspec.json.encode(cases).decode()))
    records = [line for line in lines if isinstance(line, Record)]
    for number, (theirs, result, ours) in enumerate(zip(in_node, results, records, strict=True)):
        record = msgspec.convert(theirs.pop("record") | {"purpose": "p", "elapsed_ms": 0}, Record)
        told = [[getattr(each, field) for field in COMPARED] for each in (record, ours)]
        assert ([*theirs.values()], told[0]) == ([result], told[1]), cases[number // 3]
    reasons = {
        "ALLOW",
        "DENY",
        "DECIDED",
        "ABSTAINED",
        "HAND_OFF",
        "OTHER_MODEL",
        "LIMIT_BROKEN",
        "NO_SCORE",
        "INVALID_REPLY",
    }
    assert reasons <= {record.reason for record in records}


def test_the_readme_follows_the_served_policy_and_keeps_it_through_an_outage(node, server, api):  # noqa: F811
    script = re.search(r"```js\n(.*?)```", (FOLDER / "README.md").read_text(), re.DOTALL)[1]

    def chosen(policy, is_down=False):
        server.policy, server.is_down = policy, is_down
        return node(script, EVALSITE_URL=server.url, EVALSITE_TOKEN="secret")

    assert [chosen(ROUTING | {"mode": "SHADOW"}), chosen(ROUTING)] == ["triage", "billing"]
    assert [chosen(None, is_down=True), chosen({"mode": "SHADOW", "is_default_mode": True})] == ["billing"] * 2
    assert chosen(ROUTING | {"mode": "OFF"}) == "triage"
    assert chosen(ROUTING | {"served_model": "m2", "version": "routing v2", "previous": ROUTING}) == "billing"
    answer = Guarded(api("admin")).send(*(line for batch in server.batches for line in batch))
    assert answer == {"accepted": 8, "duplicates": 0, "rejected": []}


def test_a_guard_denies_without_a_policy_and_past_its_budget(node, server):  # noqa: F811
    script = """
        import { Purpose } from "./evalsite.mjs";
        const ask = () => new Promise(() => {});
        const guard = new Purpose({ url: process.env.URL, name: "g", budgetMs: 10, ask });
        const first = await guard.guard("Hi", () => console.log("ran"));
        await guard.refresh();
        console.log(first, await guard.guard("Hi", () => console.log("ran")));
        await guard.flush();
    """
    server.policy = ROUTING | {
        "definition": {"name": "g", "questions": {"safe": {"type": "noul"}}},
        "kind": "safe",
    }
    assert node(script, URL=server.url) == "deny deny"
    told = [line.get("reason") or line["execution"] for line in server.batches[0]]
    assert told == ["NO_POLICY", "blocked", "TIMEOUT", "blocked"]
