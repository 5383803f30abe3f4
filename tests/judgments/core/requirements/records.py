"""V6 records, built from the format's description."""


def requirement(id):
    return {
        "id": id,
        "revision": "3",
        "text": "MUST keep receipts.",
        "specificationType": "rfc2119:v1",
        "specification": {"keyword": "MUST", "requirement": "keep receipts.", "reason": "Tax."},
        "source": {"artifact": {"id": "receipts.md", "sha256": "ab" * 32}},
    }


def invocation(**more):
    facts = {"text": "the raw reply", "usage": {"inputTokens": 0, "outputTokens": "many"}}
    call = {"id": "call", "protocol": "text:v1", "completed": True, "durationMillis": 12}
    return call | {"artifacts": [], "nativeFacts": facts} | more


def judgment(status, **more):
    lists = {"checks": [], "metadata": {}, "invocations": [], "invocationIds": []}
    code = {"reasonCode": "judge_failed"} if status == "error" else {}
    return {"schemaVersion": 6, "producerStatus": status, "reasoning": f"It is {status}."} | lists | code | more


def verdict(status, kind="own", opinions=(), attempts=(), **more):
    seat = {"keySource": "DECLARED", "execution": "RETURNED"}
    seat["participation"] = "IDENTITY" if len(opinions) == 1 else "INCLUDED"
    return {
        "schemaVersion": 6,
        "judgment": judgment(status),
        "individual": [judgment(opinion) for opinion in opinions],
        "individualByName": {f"seat {place}": judgment(opinion) for place, opinion in enumerate(opinions)},
        "seats": [seat | {"position": place, "verdictKey": f"seat {place}"} for place in range(len(opinions))],
        "provenance": {"kind": kind},
        "compositeAttempts": list(attempts),
        "declaredCardinality": len(opinions) or len(attempts),
        "roster": [],
        "invocations": [],
    } | more


def attempt(name, child, relation="roster_item", **more):
    return {"name": name, "relation": relation, "disposition": "used", "verdict": child} | more


def roster(status, members):
    ids = [f"RULE-{number}" for number in range(1, len(members) + 1)]
    children = [verdict(one, opinions=[one], judgment=judgment(one, invocationIds=["call"])) for one in members]
    attempts = list(map(attempt, ids, children))
    return verdict(
        status, "ROSTER", attempts=attempts, roster=list(map(requirement, ids)), invocations=[invocation()]
    )


def evaluation(verdict, action="RELY"):
    decided = {"kind": "decided", "decision": {"action": action, "reason": "It is calibrated."}}
    return {"schemaVersion": 6, "verdict": verdict, "policyResult": decided}
