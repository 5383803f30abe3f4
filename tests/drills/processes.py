"""Drills in which Evalsite's own processes die or race."""

import random
import time

import psutil

from tests.drills.sender import Sender
from tests.drills.set_ups import WORKERS
from tests.drills.stage import AT_RISK, CONCURRENCY
from tests.install import wait_for


def kill_worker(stage):
    kills, dice = 2 if stage.is_short else 20, random.Random(0)
    run = stage.start_run()
    for turn in range(kills):
        stage.backend.wait_for_calls(dice.randrange(10, 120))
        run.note_what_is_stored()
        with stage.backend.holding():
            stage.set_up.kill_worker(turn)
            wait_for(lambda: len(stage.backend.held) <= CONCURRENCY)
            stage.wait_for_both_workers()
    return f"{kills} kills; {run.finish_unharmed(kills * AT_RISK)}"


def kill_web(stage):
    """In turn the process that answers requests, which `serve` replaces, and `serve` with it."""
    kills, dice, set_up = 2 if stage.is_short else 6, random.Random(0), stage.set_up
    with Sender(stage, pause_s=0) as sender:
        for turn in range(kills):
            sender.wait_for_a_batch()
            time.sleep(dice.uniform(0, 0.1))
            children, failures = set_up.servers_children(), sender.failures.total()
            if turn % 2:
                set_up.site.process.kill()
            for child in children:
                if "worker" not in child.cmdline():
                    child.kill()
            wait_for(lambda failures=failures: sender.failures.total() > failures)
            if turn % 2:
                _wait_until_gone(children)
                set_up.site.process.wait()
                set_up.start_server()
    return f"{kills} kills; {sender}"


def terminate(stage):
    """SIGTERM to every process, as in an upgrade. Only calls in flight may be made again."""
    run, set_up = stage.start_run(), stage.set_up
    children, processes = set_up.servers_children(), [set_up.site.process, *set_up.workers.values()]
    started = time.monotonic()
    for process in processes:
        process.terminate()
    assert [process.wait(timeout=20) for process in processes] == [0] * len(processes)
    _wait_until_gone(children)
    seconds = time.monotonic() - started
    run.note_what_is_stored()
    assert len(run.records()) < stage.cases, "the run ended before the signal"
    for install in set_up.workers:
        set_up.start_worker(install)
    set_up.start_server()
    return f"all gone in {seconds:.1f} s; {run.finish_unharmed(WORKERS * CONCURRENCY)}"


def deliver_twice(stage):
    run = stage.start_run()
    with stage.backend.holding():
        send_messages(stage)
    outcome = run.finish_unharmed(0)
    send_messages(stage)
    assert run.finish_unharmed(0) == outcome
    return f"10 more messages during the run and 10 after it; {outcome}"


def cancel_race(stage):
    """Every other resume follows its cancel at once, while the workers still hold their batches."""
    cancels, run = 2 if stage.is_short else 10, stage.start_run()
    for turn in range(cancels):
        assert stage.post(f"/runs/{run.number}/cancel")["status"] == "cancelled"
        if turn % 2 == 0:
            cancelled_at = time.monotonic()
            stage.backend.wait_for_silence()
            assert stage.backend.calls[-1].at - cancelled_at < 2, "calls went on after the cancel"
            standing = stage.get(f"/runs/{run.number}")
            assert (standing["status"], standing["decisions"]["done"]) == ("cancelled", len(run.records()))
        run.note_what_is_stored()
        stage.post(f"/runs/{run.number}/resume")
        stage.backend.wait_for_calls(100)
    return f"{cancels} cancels; {run.finish_unharmed(cancels * WORKERS * CONCURRENCY)}"


def send_messages(stage):
    """Returns once the workers have taken them all."""
    imports = "import evalsite.celery\nfrom judgments.jobs import look_for_work"
    stage.set_up.install.shell(f"{imports}\nfor _ in range(10): look_for_work.delay()")
    wait_for(lambda: not stage.set_up.messages_waiting())


def _wait_until_gone(processes):
    def is_gone(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_for(lambda: all(map(is_gone, processes)), seconds=10)
