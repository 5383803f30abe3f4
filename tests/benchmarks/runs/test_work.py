import threading
import time
from datetime import timedelta
from itertools import count
from unittest.mock import Mock

import pytest
from django.db import OperationalError, connection
from django.utils import timezone
from msgspec.structs import replace

from benchmarks.reports.report import report_of
from benchmarks.runs import control, ledger, work
from benchmarks.runs.free_work import runs_wanting_a_worker
from benchmarks.runs.ledger import Ledger
from benchmarks.runs.models import Batch, Run, RunRecord
from benchmarks.runs.sheets import Finished
from benchmarks.runs.work import work_on, work_to_the_end
from judgments.core.backends.specs import parse_spec
from tests.benchmarks.running import GUARD, ROUTING, decision, launch_cases, numbered_cases, run_cases
from tests.install import free_port, wait_for

pytestmark = pytest.mark.django_db(transaction=True)

FIVE_COUNTS = ("correct", "mistakes", "abstained", "skipped", "errors")


def in_thread(action, *args):
    def work_and_close():
        action(*args)
        connection.close()

    thread = threading.Thread(target=work_and_close)
    thread.start()
    return thread


def test_it_sends_every_case_to_every_backend_and_no_gold(stand_in):
    cases = numbered_cases([True] * 120, reason="the secret reason", scenario="the scenario")
    run = run_cases(cases, GUARD, "baseline", stand_in.spec("systemone"), stand_in.spec("chat"))
    assert run.is_complete
    assert RunRecord.objects.count() == 360
    assert len({request.raw for request in stand_in.requests}) == stand_in.count == 240
    assert not any(word in each.raw for each in stand_in.requests for word in (b"id-", b"secret", b"scenario"))


def test_the_five_counts_add_up_when_a_fifth_of_replies_are_faulty(stand_in):
    stand_in.fault_rate, stand_in.faults = 0.2, (*stand_in.faults, "hang")
    run = run_cases(numbered_cases([True, False] * 100), GUARD, stand_in.spec(), retries=0, budget_ms=1000)
    figures = report_of(run).backends["systemone"]
    assert run.is_complete
    assert sum(getattr(figures, name) for name in FIVE_COUNTS) == figures.labelled == figures.timed == 200
    assert 20 < figures.errors == sum(figures.failures.values()) < 60


def test_it_keeps_to_the_concurrency(stand_in):
    stand_in.delay_ms = 60
    run_cases(numbered_cases([True] * 30), GUARD, stand_in.spec(), concurrency=5)
    assert stand_in.most_in_flight == 5


def test_it_keeps_to_the_rate_limit_and_does_not_count_the_wait_as_latency(stand_in):
    limited, started = replace(parse_spec(stand_in.spec()), requests_per_minute=600), time.monotonic()
    run = run_cases(numbered_cases([True] * 21), GUARD, limited, budget_ms=900)
    assert time.monotonic() - started >= 2
    assert report_of(run).backends["systemone"].errors == 0


def test_a_fault_that_hits_every_case_stops_one_backend_until_a_resume(stand_in):
    stand_in.fault = lambda body: 402 if stand_in.count > 30 else None
    run = run_cases(numbered_cases([True] * 100), GUARD, stand_in.spec(), "offline", concurrency=1)
    stopped, other = report_of(run).backends.values()
    assert (run.status, other.labelled) == ("stopped", 100)
    assert (stopped.labelled, stopped.errors, stopped.pending) == (30, 0, 70)
    assert "credit" in stopped.stopped_because

    stand_in.fault = lambda body: None
    control.resume(run, in_process=True)
    work_to_the_end(run)
    assert run.is_complete
    assert (report_of(run).backends["systemone"].labelled, stand_in.count) == (100, 101)


def test_a_refused_connection_stops_the_backend():
    run = run_cases(numbered_cases([True] * 50), GUARD, f"systemone:m@http://127.0.0.1:{free_port()}")
    assert (run.status, RunRecord.objects.count()) == ("stopped", 0)


def test_cancelling_starts_no_further_call_and_keeps_what_is_finished(stand_in):
    stand_in.delay_ms = 20
    run = launch_cases(numbered_cases([True] * 2000), GUARD, stand_in.spec(), concurrency=2)
    other = launch_cases(numbered_cases([True] * 5), GUARD, "offline")
    worker = in_thread(work_on, run)
    wait_for(RunRecord.objects.exists)
    control.cancel(run)
    worker.join()
    report = report_of(run)
    assert (report.status, report.complete) == ("cancelled", False)
    assert stand_in.count - 2 <= report.decisions.done == RunRecord.objects.count() < 2000
    other.refresh_from_db()
    assert other.state == "running"


def test_two_workers_share_a_run_and_make_each_call_once(stand_in):
    stand_in.delay_ms = 5
    run = launch_cases(numbered_cases([True] * 600), GUARD, stand_in.spec(), concurrency=4)
    for worker in [in_thread(work_on, type(run).objects.get()) for _ in range(2)]:
        worker.join()
    assert (stand_in.count, RunRecord.objects.count(), stand_in.most_in_flight > 4) == (600, 600, True)


def test_a_worker_that_lost_its_lease_stores_nothing():
    run = launch_cases(numbered_cases([True] * 3), GUARD, "offline")
    slow = Ledger(run)
    claim = slow.claim(run.backends.get())
    slow.store(claim, [Finished(0, claim.cases[0], decision(0.9))])
    assert Ledger(run).claim(run.backends.get()) is None
    Batch.objects.update(leased_until=timezone.now() - timedelta(seconds=1))
    work_to_the_end(run)
    slow.store(claim, [Finished(1, claim.cases[1], decision(0.9))])
    assert claim.is_lost
    assert RunRecord.objects.count() == report_of(run).backends["offline"].labelled == 3


def test_decisions_are_held_while_the_database_is_away(stand_in, monkeypatch):
    write, attempts = ledger.write_records, count()

    def fail_once(*args):
        if next(attempts) == 0:
            raise OperationalError("database or disk is full")
        write(*args)

    monkeypatch.setattr(ledger, "write_records", fail_once)
    assert run_cases(numbered_cases([True] * 40), GUARD, stand_in.spec()).is_complete
    assert stand_in.count == RunRecord.objects.count() == 40


def test_calls_pause_while_the_database_keeps_a_worker_waiting(stand_in, monkeypatch):
    write, calls_while_waiting = ledger.write_records, []

    def wait_once(*args):
        if not calls_while_waiting:
            time.sleep(0.3)
            before = stand_in.count
            time.sleep(0.3)
            calls_while_waiting.append(stand_in.count - before)
        write(*args)

    monkeypatch.setattr(ledger, "write_records", wait_once)
    monkeypatch.setattr(work, "SLOW_DATABASE_S", 0.05)
    stand_in.delay_ms = 20
    assert run_cases(numbered_cases([True] * 40), GUARD, stand_in.spec(), concurrency=1).is_complete
    assert calls_while_waiting == [0]


def test_a_run_says_that_it_stopped_because_nothing_could_be_stored(monkeypatch):
    monkeypatch.setattr(ledger, "write_records", Mock(side_effect=OperationalError("disk is full")))
    monkeypatch.setattr(work, "DATABASE_PATIENCE_S", 0.1)
    run = run_cases(numbered_cases([True] * 40), GUARD, "offline")
    assert run.status == "stopped"
    assert run.backends.get().stopped_because == "Results could not be stored: disk is full"


def test_a_worker_that_shuts_down_does_not_wait_for_the_database_or_stop_the_run(monkeypatch):
    write = Mock(side_effect=OperationalError("away"))
    monkeypatch.setattr(ledger, "write_records", write)
    run = launch_cases(numbered_cases([True] * 40), GUARD, "offline")
    work_on(run, should_stop=lambda: write.called)
    assert write.call_count <= 2
    assert (run.state, run.backends.get().stopped_because) == ("running", "")


def test_a_worker_does_not_take_over_its_own_batch_after_a_long_wait():
    run = launch_cases(numbered_cases([True] * 60), GUARD, "offline")
    books = Ledger(run)
    first = books.claim(run.backends.get())
    Batch.objects.exclude(lease=None).update(leased_until=timezone.now() - timedelta(seconds=1))
    assert books.claim(run.backends.get()).batch != first.batch


def test_a_worker_from_before_a_resume_cannot_stop_the_run_again():
    run = launch_cases(numbered_cases([True]), GUARD, "offline")
    late = Ledger(Run.objects.get())
    control.cancel(run)
    control.resume(run, in_process=True)
    late.note(run.backends.get(), stopped_because="The old key is wrong.")
    assert not late.check_in()
    assert run.backends.get().stopped_because == ""


def test_resuming_a_run_that_is_going_well_disturbs_no_worker():
    run = launch_cases(numbered_cases([True]), GUARD, "offline")
    working = Ledger(Run.objects.get())
    control.resume(run)
    assert working.check_in()


def test_a_run_gives_way_in_the_middle_of_a_batch_and_repeats_no_call(stand_in):
    stand_in.delay_ms = 30
    run = launch_cases(numbered_cases([True] * 50), GUARD, stand_in.spec(), concurrency=1)
    work_on(run, should_yield=lambda: stand_in.count > 0)
    assert 0 < stand_in.count == RunRecord.objects.count() < 50
    stand_in.delay_ms = 0
    work_to_the_end(run)
    assert stand_in.count == RunRecord.objects.count() == 50


def test_the_api_asks_for_a_retry_while_the_database_is_away(api, monkeypatch):
    monkeypatch.setattr("benchmarks.runs.api.listed_runs", Mock(side_effect=OperationalError("away")))
    assert api("viewer").get("/api/v1/runs").status_code == 503


def test_the_sweeper_leaves_a_command_s_run_alone():
    launch_cases(numbered_cases([True]), GUARD, "offline", in_process=True)
    queued = launch_cases(numbered_cases([True]), GUARD, "offline", in_process=False)
    assert list(runs_wanting_a_worker()) == [queued.pk]


def test_each_repeat_is_a_call_of_its_own_and_flips_are_counted(stand_in):
    wavering = iter([0.9, 0.9, 0.2, 0.9, 0.9])
    stand_in.answer = lambda state, name, question: next(wavering) if state == "text 0" else 0.8
    run = run_cases(numbered_cases([True] * 4), GUARD, stand_in.spec(), repeats=5)
    repeat = report_of(run).backends["systemone"].stability["repeat"]
    assert stand_in.count == 20
    assert (repeat.flips.k, repeat.flips.n, repeat.largest_move) == (1, 4, 0.7)


@pytest.mark.parametrize(
    ("pick", "order_flips", "name_flips"),
    [
        (lambda criteria: next(iter(criteria)), 6, 0),
        (lambda criteria: next(name for name, text in criteria.items() if "a" in (name, text)), 0, 0),
        (lambda criteria: "a" if "a" in criteria else list(criteria)[-1], 0, 6),
    ],
    ids=["takes the first", "reads the meaning", "needs the name"],
)
def test_permuted_options_measure_stability_and_leave_accuracy_alone(stand_in, pick, order_flips, name_flips):
    stand_in.answer = lambda state, name, question: pick(question["criteria"])
    run = run_cases(numbered_cases("aaaaaa"), ROUTING, stand_in.spec(), option_orders=4, option_names=1)
    figures = report_of(run).backends["systemone"]
    assert (figures.labelled, figures.correct, figures.usage.requests) == (6, 6, 36)
    assert [figures.stability[each].flips.k for each in ("order", "names")] == [order_flips, name_flips]


def test_it_flags_a_model_that_changed_during_the_run(stand_in):
    stand_in.fault = lambda body: setattr(stand_in, "model", "old" if stand_in.count < 4 else "new")
    run = run_cases(numbered_cases([True] * 6), GUARD, stand_in.spec(), concurrency=1)
    figures = report_of(run).backends["systemone"]
    assert (figures.model_changed, figures.served_models) == (True, {"old": 3, "new": 3})
