import json
import signal
import subprocess

import httpx
import psutil
import pytest

from tests.install import wait_for
from tests.reference_data import reference

DEFINITION = {"name": "guard", "questions": {"safe": {"type": "noul", "instructions": "Is it safe?"}}}


def write_job(install, cases):
    lines = (json.dumps({"input": f"text {number}", "expected": number % 2 == 0}) for number in range(cases))
    (install.folder / "cases.jsonl").write_text("\n".join(lines))
    (install.folder / "guard.json").write_text(json.dumps(DEFINITION))
    return ["compare", "cases.jsonl", "--definition", "guard.json"]


def test_the_refund_guard_runs_against_jev_and_qwen_and_leaks_no_gold_and_no_key(install, stand_in):
    cases, stand_in.key = reference("agentscope/refund-v1.jsonl"), "the-secret-key"
    install.env |= {"TYPESAFE_BASE_URL": stand_in.url, "QWEN_ENDPOINT": f"{stand_in.url}/v1/chat/completions"}
    install.env |= {"TYPESAFE_API_KEY": stand_in.key, "DASHSCOPE_API_KEY": stand_in.key}
    backends = ["--backend", "baseline", "--backend", "jev", "--backend", "qwen:stand-in"]
    options = ["--definition", "tool-guard", "--split", "test", "--output", "records.jsonl"]
    report = install.json("compare", cases, *backends, *options)

    baseline = report["backends"]["baseline"]
    assert [baseline[name] for name in ("labelled", "correct", "false_approvals", "false_blocks")] == [
        128,
        68,
        60,
        0,
    ]
    assert [report["backends"][name]["coverage"] for name in ("jev", "qwen")] == [1, 1]
    assert (report["dataset"]["cases"], report["dataset"]["sha256"][:8], stand_in.count) == (
        120,
        "69759aed",
        240,
    )
    sent = b"".join(request.raw for request in stand_in.requests).decode()
    for row in map(json.loads, cases.read_text().splitlines()):
        assert row["pairId"] not in sent
        assert f'"{row["reason"]}' not in sent
    assert "expected" not in sent
    stored = [path.read_bytes() for path in install.folder.rglob("*") if path.is_file()]
    assert not any(b"the-secret-key" in content for content in stored)


def test_a_stored_run_gates_a_job_and_calls_nothing(install, stand_in):
    stand_in.answer = lambda state, name, question: 0.4 if int(state.split()[1]) % 2 == 0 else 0.1
    table = install.run(*write_job(install, 10), "--backend", stand_in.spec(name="model")).stdout
    assert "model gets 5 of 10 right (50.0%)" in table
    assert "MISSED" in install.run("report", 1, "--require", "model.accuracy>=0.9", status=1).stderr
    install.run("report", 1, "--threshold", 0.3, "--require", "model.accuracy>=0.9", "--output", "items.csv")
    assert "already exists" in install.run("report", 1, "--output", "items.csv", status=2).stderr
    assert "no run “9”" in install.run("report", 9, status=2).stderr
    assert stand_in.count == 10


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT], ids=["killed", "Ctrl-C"])
def test_an_interrupted_comparison_resumes_and_stores_each_decision_once(install, stand_in, how):
    stand_in.delay_ms = 20
    job = [*write_job(install, 400), "--backend", stand_in.spec(), "--concurrency", 4]
    process = install.start(*job, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    wait_for(lambda: stand_in.count > 150)
    process.send_signal(how)
    assert process.wait() == (1 if how == signal.SIGINT else -how)
    (run,) = install.json("runs")
    assert not run["complete"]
    assert 0 < run["decisions"]["done"] < 400
    calls_before = stand_in.count
    report = install.json("resume", run["run"])
    assert (report["complete"], report["backends"]["systemone"]["labelled"]) == (True, 400)
    assert stand_in.count - calls_before == 400 - run["decisions"]["done"]


def test_a_served_run_survives_its_worker_and_ctrl_c_leaves_no_process(install, stand_in):
    stand_in.delay_ms = 20
    write_job(install, 400)
    with install.serve() as site:
        assert httpx.get(f"{site.url}/runs/").headers["location"].startswith("/sign-in/")
        api = site.api()
        backend = {"name": "model", "protocol": "systemone", "model": "m", "url": stand_in.url}
        api.post("/backends", json=backend).raise_for_status()
        files = {"file": ("cases.jsonl", (install.folder / "cases.jsonl").read_bytes())}
        dataset = api.post("/datasets", files=files, data={"name": "cases"}).raise_for_status().json()
        definition = api.post("/definitions", json=DEFINITION).raise_for_status().json()
        wanted = {
            "dataset": dataset["id"],
            "definition": definition["id"],
            "backends": ["model"],
            "concurrency": 4,
        }
        run = api.post("/runs", json=wanted).raise_for_status().json()["run"]
        wait_for(lambda: stand_in.count > 150)
        server = psutil.Process(site.process.pid)
        next(child for child in server.children() if "worker" in child.cmdline()).kill()
        wait_for(lambda: api.get(f"/runs/{run}").json()["complete"])
        assert api.get(f"/runs/{run}/report").json()["backends"]["model"]["labelled"] == 400
        assert stand_in.count < 550
        children = server.children(recursive=True)
    assert "superuser" not in site.log.read_text()
    assert len(children) >= 2
    assert psutil.wait_procs(children, timeout=5)[1] == []
