"""A purpose that is driven through the API, as an application and its team would."""

import json
from datetime import UTC, datetime, timedelta
from itertools import count

from django.test import Client

from judgments.accounts.models import Role, Token, User
from judgments.core.definitions import Definition
from judgments.core.questions import YesNo
from judgments.definitions.models import DefinitionVersion
from judgments.policies.models import PolicyVersion
from judgments.purposes.models import Purpose, Record

# Lax enough for 19 clean reviews of each kind to open the gate.
LIMITS = {"max_false_approvals": 0.25, "max_false_blocks": 0.25, "max_p95_ms": 1000, "max_failure_rate": 0.1}
SERIALS = count()
CHECKLIST = ["data_sources", "permissions", "failure_handling"]


def routing(limit):
    """The limits of a purpose that neither allows nor denies."""
    return {"max_false_approvals": None, "max_false_blocks": None, "max_enforced_error": limit}


def person(name, role):
    """The purpose, driven with a token that has an owner."""
    secret = Token.issue(name, Role(role), User.objects.create(username=name, role=role))
    return Guarded(Client(headers={"Authorization": f"Bearer {secret}"}))


def record(said="allow", right=None, **fields):
    """Its input tells a reviewer the right label, which by default is what was said."""
    return {
        "purpose": "guard",
        "version": "v1",
        "mode": "SHADOW",
        "status": "DECIDED",
        "reason": said.upper(),
        "elapsed_ms": 100,
        "model": "m1",
        "recommendation": said,
        "input": {"right": right or said},
    } | fields


def numbered(line):
    """An input that holds only the right label is made to differ from every other, as real ones do."""
    is_bare = isinstance(line, dict) and isinstance(line.get("input"), dict) and [*line["input"]] == ["right"]
    return line | {"input": line["input"] | {"serial": next(SERIALS)}} if is_bare else line


def days_ago(days):
    return (datetime.now(UTC) - timedelta(days=days)).isoformat()


def failure(right="allow", **fields):
    return record(right, status="ERROR", reason="TIMEOUT", model=None, recommendation=None) | fields


def receipt(execution, **fields):
    return {"type": "receipt", "purpose": "guard", "execution": execution} | fields


def clean_traffic(each=22, **fields):
    return [record(said, **fields) for said in ("allow", "deny") for _ in range(each)]


def make_policy(number=1, allow_when="yes", definition=None, **fields):
    definition = definition or Definition("refunds", {"safe": YesNo("Is it safe?")}, allow_when=allow_when)
    defaults = {
        "kind": "safe",
        "served_model": "m1",
        "low": 0.3,
        "high": 0.8,
        "fallback": "deny",
        "evidence": {},
    }
    return PolicyVersion.objects.create(
        name="refunds",
        number=number,
        definition=DefinitionVersion.store(definition),
        is_certified=True,
        is_stand_in=False,
        created_by="editor",
        **defaults | fields,
    )


class Guarded:
    def __init__(self, client):
        self.client = client

    @property
    def page(self):
        return Purpose.objects.get(name="guard").get_absolute_url()

    def call(self, method, path="", status=200, **body):
        address = f"/api/v1/purposes/guard{path}"
        response = self.client.generic(method, address, json.dumps(body), "application/json")
        assert response.status_code == status, response.content
        return response.json() if response.content else None

    def send(self, *lines):
        lines = map(numbered, lines)
        body = "\n".join(line if isinstance(line, str) else json.dumps(line) for line in lines)
        response = self.client.post("/api/v1/records", body, content_type="application/x-ndjson")
        assert response.status_code == 200, response.content
        return response.json()

    def read(self, query=""):
        return self.call("GET", query)

    @property
    def gate(self):
        return self.read()["gate"]

    @property
    def blockers(self):
        return [blocker["code"] for blocker in self.gate["blockers"]]

    @property
    def rates(self):
        return {
            rate["name"]: (rate["errors"], rate["reviews"])
            for rate in self.gate["rates"]
            if not rate["scenario"]
        }

    def start(self, status=201, **terms):
        return self.call(
            "POST", "/attempts", status, **{"version": "v1", "served_model": "m1"} | LIMITS | terms
        )

    def next(self, count=1):
        return self.call("POST", f"/reviews/next?count={count}")["items"]

    def label(self, item, label=None, status=200, **more):
        return self.call(
            "POST", f"/reviews/{item['id']}", status, label=label or item["input"]["right"], **more
        )

    def correct(self, item, label, status=200):
        return self.call("POST", f"/reviews/{item['id']}/correction", status, label=label)

    def hand_pick(self, key, **more):
        return self.call("POST", f"/records/{Record.objects.get(key=key).pk}/hand-pick", 201, **more)

    def review_all(self):
        reviewed = []
        while items := self.next(10):
            reviewed += map(self.label, items)
        return reviewed

    def open_the_gate(self):
        self.send(*clean_traffic())
        self.start()
        self.review_all()
        assert self.gate["state"] == "open"

    def enforce(self, status=200, checklist=CHECKLIST, **more):
        return self.call("PUT", "/mode", status, mode="ENFORCE", checklist=checklist, **more)
