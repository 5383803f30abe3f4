"""Drills in which something that Evalsite depends on fails."""

import json
import re
import signal
import subprocess
import time
from collections import Counter

from tests.drills.backend import case_of
from tests.drills.processes import send_messages
from tests.drills.sender import Sender
from tests.drills.set_ups import WORKERS
from tests.drills.stage import AT_RISK, CONCURRENCY, DEFINITION, DELAY_MS, WatchedRun, cases_file
from tests.install import wait_for
from tests.stand_in import Canned

# Longer than a lease, and longer than a worker holds its results.
OUTAGE_S, LONG_OUTAGE_S = 7, 70


def database_away(stage):
    """PostgreSQL crashes and comes back; SQLite is locked by another writer."""
    run = stage.start_run()
    with Sender(stage) as sender:
        run.note_what_is_stored()
        with stage.set_up.database_away():
            time.sleep(OUTAGE_S)
    return f"{run.finish_unharmed(WORKERS * AT_RISK)}; {sender}"


def long_outage(stage):
    """The run goes on by itself, or says why it stopped and can be resumed."""
    run = stage.start_run()
    run.note_what_is_stored()
    with stage.set_up.database_away():
        time.sleep(LONG_OUTAGE_S)
    stage.backend.delay_ms = 0
    standing = stage.wait_until_over(run.number)
    if not standing["complete"]:
        assert standing["backends"]["model"]["stopped_because"].startswith("Results could not be stored")
        stage.post(f"/runs/{run.number}/resume")
    ending = "went on by itself" if standing["complete"] else "stopped, said why and was resumed"
    return f"{ending}; {run.finish_unharmed(WORKERS * AT_RISK)}"


def broker_away(stage):
    """Redis is killed and comes back empty; the embedded broker's file is locked."""
    run = stage.start_run()
    with stage.set_up.broker_away():
        outcome = run.finish_unharmed(0)
        started = time.monotonic()
        launched = stage.launch(dataset=stage.upload(20))
        seconds = time.monotonic() - started
        stage.wait_until_complete(launched)
    send_messages(stage)
    return f"{outcome}; a launch meanwhile answered in {seconds:.1f} s and finished"


def full_disk(stage):
    install = stage.set_up.install
    stage.set_up.disk.need()
    job = [*_write_job(install, 5000), "--backend", "offline"]
    run = stage.start_run()
    with Sender(stage) as sender:
        run.note_what_is_stored()
        with stage.set_up.disk_full():
            wait_for(lambda: sender.failures[503])
            stage.backend.wait_for_silence()
            assert len(stage.backend.calls) < stage.cases, "calls went on though nothing could be stored"
            assert "Cannot use the database" in install.run("compare", *job, status=1).stderr
    return f"{run.finish_unharmed(WORKERS * AT_RISK)}; {sender}"


def compare_full_disk(stage):
    """`compare` is waiting for room when its user loses patience."""
    install, backend = stage.set_up.install, stage.backend
    stage.set_up.disk.need()
    backend.reset(DELAY_MS)
    job = [*_write_job(install, stage.cases), "--backend", "model"]
    with install.start("compare", *job, "--concurrency", CONCURRENCY, stderr=subprocess.PIPE) as command:
        backend.wait_for_calls(40)
        with stage.set_up.disk_full():
            backend.wait_for_silence()
            command.send_signal(signal.SIGINT)
            said = command.communicate(timeout=20)[1]
    assert "Cannot use the database" in said, said
    assert "Traceback" not in said, said
    run = WatchedRun(stage, re.search(r"evalsite resume (\d+)", said)[1])
    run.note_what_is_stored()
    backend.delay_ms = 0
    install.run("resume", run.number)
    return f"a message, then resumed; {run.finish_unharmed(AT_RISK)}"


def bad_backend(stage):
    """Some cases always hang or lose their connection, and storms of 429 hit whatever is in flight."""
    storm = Canned(429, {"error": {"message": "Slow down."}}, {"Retry-After": "0.05"})
    lasting = {101: "hang", 102: "drop", 103: "cut"}
    last_met, storm_ends = {}, [0.0]

    def fault(body):
        if len(stage.backend.calls) % 400 == 340:
            storm_ends[0] = time.monotonic() + 0.5
        case, is_stormy = case_of(body), time.monotonic() < storm_ends[0]
        last_met[case] = lasting.get(case % 400) or (storm if is_stormy else None)
        return last_met[case]

    stage.backend.reset(delay_ms=0)
    stage.backend.fault = fault
    run = WatchedRun(stage, stage.launch(budget_ms=3000))
    run.finish()
    asked, figures = Counter(call.case for call in stage.backend.calls), stage.figures(run.number)
    failed = sum(met is not None for met in last_met.values())
    assert storm not in last_met.values(), "a throttled case was not asked again"
    assert max(asked[case] for case in asked if case % 400 in lasting) == 3, "one call and two retries"
    assert stage.backend.most_in_flight <= WORKERS * CONCURRENCY + 1, "calls that hung were left open"
    assert figures["errors"] == failed, f"{failed} cases got no answer: {figures['failures']}"
    assert sum(figures[name] for name in ("correct", "mistakes", "abstained")) == stage.cases - failed
    assert figures["failures"].keys() == {"TIMEOUT", "CONNECTION"}, figures["failures"]
    assert figures["made_again"] > 0, "the report is silent about the storms"
    reasons = ", ".join(f"{count} {reason}" for reason, count in sorted(figures["failures"].items()))
    paused = f"{figures['made_again']} throttled calls made again in {len(figures['pauses'])} pauses"
    return f"{paused}; every unanswered case is an error ({reasons})"


def _write_job(install, cases):
    (install.folder / "cases.jsonl").write_text(cases_file(cases))
    (install.folder / "guard.json").write_text(json.dumps(DEFINITION))
    return ["cases.jsonl", "--definition", "guard.json"]
