import time

import pytest
from msgspec.structs import replace

from benchmarks.reports.findings import cautions
from benchmarks.reports.report import report_of
from benchmarks.runs import control, pausing
from benchmarks.runs.models import RunRecord
from benchmarks.runs.reuse import rescore, start_over
from benchmarks.runs.work import work_on, work_to_the_end
from judgments.backends.models import SavedBackend
from judgments.core.errors import InputError
from tests.benchmarks.running import GUARD, launch_cases, numbered_cases, run_cases
from tests.benchmarks.runs.test_reuse import version
from tests.benchmarks.runs.test_work import in_thread
from tests.install import wait_for
from tests.stand_in import Canned

pytestmark = pytest.mark.django_db(transaction=True)

CASES = numbered_cases([True] * 80)


def refusal(status, message, **headers):
    return Canned(status, {"error": {"message": message}}, headers)


@pytest.fixture(autouse=True)
def perfect_and_quick(stand_in, monkeypatch):
    stand_in.answer = lambda *_: 0.9
    monkeypatch.setattr(pausing, "FIRST_WAIT_S", 0.01)


@pytest.fixture
def saved(stand_in):
    return SavedBackend.objects.create(name="saved", protocol="systemone", url=stand_in.url, model="m")


def figures(run):
    return next(iter(report_of(run).backends.values()))


def number_of(body):
    return int(body["state"].split()[1])


def resume(run):
    control.resume(run, in_process=True)
    work_to_the_end(run)


@pytest.mark.parametrize(
    ("fault", "answered_first"),
    [
        (refusal(400, "Nope, said the gateway."), 0),
        (refusal(403, "Nope, said the gateway."), 0),
        (refusal(400, "The team's allowance is used up."), 30),
        (refusal(400, "Budget has been exceeded!"), 30),
        (refusal(400, "Unsupported parameter: temperature"), 0),
        (refusal(407, "Who are you?"), 0),
        (refusal(302, "Elsewhere", Location="/other"), 0),
    ],
)
def test_a_lasting_fault_stops_the_backend_and_a_resume_finishes_it_perfectly(stand_in, fault, answered_first):
    stand_in.fault = lambda body: fault if stand_in.count > answered_first else None
    run = run_cases(CASES, GUARD, stand_in.spec(), concurrency=4)
    assert (run.status, figures(run).errors) == ("stopped", 0)
    assert fault.body["error"]["message"] in figures(run).stopped_because
    resume(run)
    assert (run.status, figures(run).errors) == ("stopped", 0)
    stand_in.fault = lambda body: None
    resume(run)
    done = figures(run)
    assert (run.status, done.correct, len(done.pauses)) == ("complete", 80, 2)
    assert stand_in.count == 80 + done.made_again + sum(pause.probes for pause in done.pauses)


@pytest.mark.parametrize("concurrency", [1, 16])
@pytest.mark.parametrize("fault", [refusal(429, "Slow down."), refusal(503, "Down."), "drop"], ids=str)
def test_a_throttle_or_a_short_outage_is_waited_out_and_stated(stand_in, fault, concurrency):
    def until_calls_were_made_again(body):
        repeated = stand_in.count - len({each.raw for each in stand_in.requests})
        return fault if stand_in.count > 30 and repeated < 3 else None

    stand_in.fault = until_calls_were_made_again
    run = run_cases(CASES, GUARD, stand_in.spec(), retries=0, concurrency=concurrency)
    done = figures(run)
    assert (run.status, done.correct) == ("complete", 80)
    assert stand_in.count == 80 + done.made_again + sum(pause.probes for pause in done.pauses)
    assert f"not in its figures: {done.made_again}." in " ".join(cautions(report_of(run)))
    assert figures(rescore(run, version(CASES[::-1]))).pauses == done.pauses != []


def test_a_rate_limit_that_lets_some_calls_through_costs_no_case(stand_in):
    last = [0.0]

    def limited(body):
        if time.monotonic() - last[0] < 0.005:
            return 429
        last[0] = time.monotonic()
        return None

    stand_in.fault = limited
    assert figures(run_cases(CASES, GUARD, stand_in.spec(), retries=0)).correct == 80


@pytest.mark.parametrize("status", [429, 503])
def test_trouble_that_does_not_pass_stops_the_backend(stand_in, monkeypatch, status):
    monkeypatch.setattr(pausing, "PATIENCE_S", 0.2)
    stand_in.fault = lambda body: status
    run = run_cases(CASES, GUARD, stand_in.spec(), retries=0)
    assert (run.status, RunRecord.objects.count()) == ("stopped", 0)


@pytest.mark.parametrize(("fault", "first"), [(400, 0), (500, 0), (500, 60), ("garbage", 20)])
def test_neighbouring_cases_that_always_fail_stay_errors_and_the_run_ends(stand_in, fault, first):
    stand_in.fault = lambda body: fault if first <= number_of(body) < first + 20 else None
    run = run_cases(CASES, GUARD, stand_in.spec(), retries=0, concurrency=4)
    assert (run.status, figures(run).errors, figures(run).correct) == ("complete", 20, 60)


def test_scattered_failures_and_timeouts_stay_in_the_denominator(stand_in):
    stand_in.fault = lambda body: "hang" if number_of(body) >= 70 else 503 if number_of(body) % 3 == 0 else None
    done = figures(run_cases(CASES, GUARD, stand_in.spec(), retries=0, budget_ms=1500))
    assert (done.failures, done.pauses, stand_in.count) == ({"HTTP_503": 24, "TIMEOUT": 10}, [], 80)


def test_a_tiny_run_with_a_wrong_key_is_not_complete(stand_in):
    stand_in.fault = lambda body: 403
    assert run_cases(CASES[:3], GUARD, stand_in.spec()).status == "stopped"


def test_a_resume_takes_a_corrected_model_while_there_is_no_answer_to_mix_with(stand_in, saved):
    stand_in.fault = lambda body: "unknown_model" if body["model"] == "m" else None
    run = run_cases(CASES, GUARD, saved.spec)
    SavedBackend.objects.update(model="right", requests_per_minute=600_000)
    resume(run)
    assert (figures(run).correct, figures(run).requested_model) == (80, "right")
    assert run.backends.get().spec.requests_per_minute == 600_000


def test_another_model_is_refused_after_answers_and_starts_over_beside_the_others(stand_in, saved):
    stand_in.fault = lambda body: 402 if body["model"] == "m" and number_of(body) > 30 else None
    run = run_cases(CASES, GUARD, saved.spec, stand_in.spec(name="other"))
    SavedBackend.objects.update(model="cheaper")
    with pytest.raises(InputError, match="mix"):
        resume(run)
    calls, new = stand_in.count, start_over(run)
    work_to_the_end(new)
    assert [(each.correct, each.reused) for each in report_of(new).backends.values()] == [(80, 0), (80, 80)]
    assert stand_in.count == calls + 80


def test_reused_answers_are_not_joined_by_those_of_a_newer_model(stand_in):
    first = run_cases(CASES[:10], GUARD, stand_in.spec())
    stand_in.model = "newer"
    run = rescore(first, version(CASES), may_call=True)
    work_to_the_end(run)
    assert (run.status, figures(run).labelled, figures(run).model_changed) == ("stopped", 10, False)


def test_deleting_a_backend_stops_its_calls(stand_in, saved):
    stand_in.delay_ms = 20
    run = launch_cases(numbered_cases([True] * 3000), GUARD, replace(saved.spec, name="mine"), concurrency=2)
    worker = in_thread(work_on, run)
    wait_for(RunRecord.objects.exists)
    saved.delete()
    worker.join()
    assert (run.status, stand_in.count < 3000) == ("stopped", True)
    assert "deleted" in figures(run).stopped_because
