"""A site with something on every page: 77 labels, long names, and purposes at every stage."""

import json
import re
from urllib.parse import urlsplit

from tests.evalsite.backups.used_store import (
    EXAMPLES,
    SERVICE,
    enforce_a_guard,
    judge,
    review,
    send,
)
from tests.install import wait_for

LONG = "客户服务_" + "a_name_without_any_spaces_" * 3
LABELS = [LONG, *(f"card_payment_topic_{n}" for n in range(76))]
ROUTER = "routing_" + "a_name_without_any_spaces_" * 3
RESULTS = "id,backend,input,split,scenario,expected,answer,score\n" + "".join(
    f"m{n},{backend},Message {n},{('test', 'calibration')[n % 2]},{(LONG, 'plain')[n % 3 > 0]},"
    f"{LABELS[n % 77]},{LABELS[(n + (n % wrong_every == 0)) % 77]},{0.6 + n / 800:.3f}\n"
    for backend, wrong_every in [(LONG, 40), ("small", 5)]
    for n in range(308)
)
UNLABELLED = "text\n" + "".join(f"订单 {n} {LONG}\n" for n in range(40))
ERRANDS = """
from benchmarks.imports.models import Import
working = {"order_json": "{}", "state": "working", "heartbeat_at": "2200-01-01T00:00Z"}
Import.objects.create(name="large.csv", **working)
Import.objects.create(name="cases.csv", is_of_cases=True, rows_read=10**6, cases_stored=5000, **working)
from benchmarks.exports.models import Export
far = {"run_id": 1, "size": 10**8, "heartbeat_at": "2200-01-01T00:00Z", "remove_after": "2200-01-01T00:00Z"}
Export.objects.create(extension="csv", query="split=test", state="done", **far)
Export.objects.create(extension="jsonl", query="", state="working", batches_written=1, **far)
"""


def fill(site, api):
    """Returns the secret of an invitation. Each kind of thing is numbered from 1, in the order made here."""
    _measure(site.install, api)
    site.install.shell(ERRANDS)
    _label(api)
    _shadow_a_router(api)
    _enforce_a_guard_and_challenge_it(api)
    send(api, "POST", "/purposes", name="silent")
    judge(api)
    send(api, "POST", "/backends", name=LONG[5:60], protocol="systemone", model=LONG, url=site.url)
    invitation = send(api, "POST", "/people", name=f"{LONG[5:]}@example.com", role="viewer")
    return re.search(r"/invitation/(\w+)", json.dumps(invitation))[1]


def upload(page, address, text):
    """Returns the key of the preview."""
    page.goto(address)
    page.locator("input[type=file]").first.set_input_files(
        {"name": f"{LONG}.csv", "mimeType": "text/csv", "buffer": text.encode()}
    )
    page.wait_for_url(re.compile(rf"{address}[\w-]+/"))
    return urlsplit(page.url).path.split("/")[-2]


def _measure(install, api):
    (install.folder / f"{LONG}.csv").write_text(RESULTS)
    install.run("import-results", f"{LONG}.csv")
    send(api, "POST", "/runs/1/policies", name=LONG, backend=LONG, max_error=0.3)
    backends = ["--backend", "baseline", "--backend", "offline"]
    install.run("compare", EXAMPLES / "refund-guard.jsonl", "--definition", "tool-guard", *backends)


def _label(api):
    """Dataset 3 has no labels. It gets a draft, and run 3 is labelled by score."""
    api.post("/datasets", files={"file": ("inbox.csv", UNLABELLED.encode())}).raise_for_status()
    send(api, "POST", "/datasets/3/draft")
    send(api, "PUT", "/drafts/1/definition", definition=1)
    send(api, "POST", "/drafts/1/labels", labels=[{"position": 0, "label": LONG}])
    send(api, "POST", "/runs", dataset=3, definition=1, backends=["offline"])
    wait_for(lambda: api.get("/runs/3").json()["complete"], every_s=0.3)
    send(api, "POST", "/runs/3/labelling", backend="offline", max_error=0.2)


def _send_records(api, purpose, version, model, labels, count):
    lines = [
        {"purpose": purpose, "version": version, "model": model, "id": f"{model}-{n}", "run_id": f"task-{n}"}
        | {"mode": "SHADOW", "status": "DECIDED", "reason": "DECIDED", "elapsed_ms": 20 + n}
        | {"recommendation": labels[n % len(labels) * (n % 9 > 0)], "probability": 0.7 + n / 1000}
        | {"input": {"text": f"Request {n}", "right": labels[n % len(labels)]}, "baseline": labels[0]}
        | {"scenario": (LONG, "plain")[n % 2]}
        for n in range(count)
    ]
    send_lines = api.post("/records", content="\n".join(map(json.dumps, lines)))
    assert send_lines.json()["accepted"] == count, send_lines.text


def _shadow_a_router(api):
    send(api, "POST", "/purposes", name=ROUTER, policy=1)
    served = api.get(f"/purposes/{ROUTER}/policy").json()
    _send_records(api, ROUTER, served["version"], LONG, LABELS, 154)
    send(api, "POST", f"/purposes/{ROUTER}/attempts", served_model=LONG, max_enforced_error=0.1, **SERVICE)
    review(api, ROUTER, 1)


def _enforce_a_guard_and_challenge_it(api):
    enforce_a_guard(api)
    _send_records(api, "guard", "v1", "m2", ["allow", "deny"], 40)
    wait_for(lambda: api.get("/purposes/guard").json()["alerts"], every_s=0.3)
    send(api, "PUT", "/purposes/guard/challenger", version="v1", served_model="m2")
