"""A store in which a team did every job, with what its API said. Running this adds the current release's."""

import json
import lzma
import shutil
import sqlite3
import tempfile
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

from tests.install import Install, wait_for

USED = Path(__file__).parent / "releases" / "used"
EXAMPLES = Path(__file__).parents[3] / "benchmarks" / "examples" / "data"
CHECKLIST = ["data_sources", "permissions", "failure_handling"]
SERVICE = {"max_p95_ms": 1000, "max_failure_rate": 0.2}

# What people and backends said: a later release must give the same values.
FACTS = [
    *(f"/runs/1/cases?backend={name}&limit=60" for name in ("baseline", "offline")),
    *(f"/runs/2/cases?backend={name}&limit=60" for name in ("small", "large")),
    "/runs/1/cases/3",
    "/runs/2/cases/3",
    "/policies/1",
    "/definitions",
    *(
        f"/purposes/{name}/{part}"
        for name in ("guard", "routing")
        for part in ("reviews", "audit-log", "records")
    ),
    "/purposes/guard/attempts",
    "/purposes/guard/records/1",
    "/verdicts/1/export",
]
# What is worked out from those: a later release may know better, but keeps the keys.
DERIVED = [
    "/datasets",
    "/datasets/1",
    "/runs",
    "/runs/1",
    "/runs/1/report",
    "/runs/2/report",
    "/runs/2/panels",
    "/runs/2/calibration?backend=large&max_error=0.3&confirm=true",
    "/runs/2/reliability?backend=large",
    "/purposes",
    "/purposes/guard",
    "/purposes/guard/policy",
    "/purposes/routing",
    "/purposes/routing/policy",
    "/timeline?run_id=task-1",
    "/verdicts",
    "/verdicts/1",
]


def send(api, method, path, **body):
    response = api.request(method, path, json=body)
    assert response.is_success, response.text
    return response.json()


def measure(install, api):
    backends = ["--backend", "baseline", "--backend", "offline"]
    install.run("compare", EXAMPLES / "refund-guard.jsonl", "--definition", "tool-guard", *backends)
    rows = ["id,backend,input,split,expected,answer,score"]
    for name, wrong_every in [("small", 5), ("large", 40)]:
        for n in range(160):
            right, wrong = ("billing", "shipping") if n % 3 else ("shipping", "billing")
            answer, split = right if n % wrong_every else wrong, "test" if n % 2 else "calibration"
            rows.append(f"m{n},{name},Message {n},{split},{right},{answer},{0.6 + n / 500:.3f}")
    (install.folder / "results.csv").write_text("\n".join(rows))
    install.run("import-results", "results.csv")
    send(api, "POST", "/runs/2/panels", rule="majority", members=[{"backend": "small"}, {"backend": "large"}])
    send(api, "POST", "/runs/2/policies", name="routing", backend="large", max_error=0.3)


def records(purpose, version, labels):
    for n in range(90):
        right, task = labels[n % 2], f"task-{n}"
        line = {"purpose": purpose, "version": version, "mode": "SHADOW", "elapsed_ms": 20 + n, "id": f"d{n}"}
        line |= {"run_id": task, "input": {"text": f"Request {n}", "right": right}}
        if n == 7:
            yield line | {"status": "ERROR", "reason": "TIMEOUT"}
        else:
            said = labels[0] if n == 9 else right
            yield line | {"status": "DECIDED", "reason": "DECIDED", "model": "m1", "recommendation": said}
        yield {"type": "receipt", "purpose": purpose, "decision_id": f"d{n}", "execution": "executed"}
        yield {"type": "outcome", "run_id": task, "succeeded": True, "end_to_end_ms": 900}


def review(api, purpose, rounds):
    for _ in range(rounds):
        for item in send(api, "POST", f"/purposes/{purpose}/reviews/next?count=10")["items"]:
            send(
                api,
                "POST",
                f"/purposes/{purpose}/reviews/{item['id']}",
                label=item["input"]["right"],
                note="ok",
            )
    return item


def enforce_a_guard(api):
    api.post("/records", content="\n".join(map(json.dumps, records("guard", "v1", ["allow", "deny"]))))
    limits = {"max_false_approvals": 0.3, "max_false_blocks": 0.3, **SERVICE}
    send(api, "POST", "/purposes/guard/attempts", version="v1", served_model="m1", **limits)
    review(api, "guard", 8)
    send(api, "PUT", "/purposes/guard/mode", mode="ENFORCE", checklist=CHECKLIST)


def override_and_roll_back_a_router(api):
    send(api, "POST", "/purposes", name="routing", policy=1)
    served = api.get("/purposes/routing/policy").json()["version"]
    api.post(
        "/records", content="\n".join(map(json.dumps, records("routing", served, ["billing", "shipping"])))
    )
    send(api, "POST", "/purposes/routing/attempts", served_model="m1", max_enforced_error=0.1, **SERVICE)
    last = review(api, "routing", 2)
    send(api, "POST", f"/purposes/routing/reviews/{last['id']}/correction", label="cannot tell")
    unreviewed = api.get("/purposes/routing/records").json()["records"]
    reviewed = {item["record"] for item in api.get("/purposes/routing/reviews").json()["items"]}
    number = next(record["record"] for record in unreviewed if record["record"] not in reviewed)
    send(api, "POST", f"/purposes/routing/records/{number}/hand-pick", reason="A complaint")
    review(api, "routing", 1)
    send(api, "POST", "/purposes/routing/override", reason="A trial for one day")
    send(api, "PUT", "/purposes/routing/mode", mode="SHADOW")


def judge(api):
    document = (EXAMPLES / "refund-rules.md").read_text(encoding="utf-8")
    roster = send(api, "POST", "/requirements", name="rules", document=document)["definition"]
    send(api, "POST", "/verdicts", definition=roster, evidence="+ the work", backends=["offline"])
    wait_for(lambda: api.get("/verdicts/1").json()["state"] not in ("waiting", "judging"))
    send(api, "POST", "/verdicts/1/reliance", action="ESCALATE", reason="The judge is synthetic")


def main():
    folder = USED / version("evalsite")
    folder.mkdir()
    with tempfile.TemporaryDirectory() as scratch:
        install = Install(Path(scratch), embedded=True)
        with install.serve() as site, site.api() as api:
            measure(install, api)
            enforce_a_guard(api)
            override_and_roll_back_a_router(api)
            judge(api)
            said = {path: api.get(path).raise_for_status().json() for path in FACTS + DERIVED}
        (folder / "api.json.xz").write_bytes(lzma.compress(json.dumps(said).encode()))
        install.run("backup", "backup.zip")
        shutil.copyfile(install.folder / "backup.zip", folder / "backup.zip")
        with closing(sqlite3.connect(install.folder / "home" / "evalsite.sqlite3")) as database:
            database.execute("VACUUM")
            (folder / "evalsite.sqlite3.xz").write_bytes(lzma.compress(database.serialize()))


if __name__ == "__main__":
    main()
