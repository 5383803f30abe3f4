import threading

import pytest

from judgments import jobs
from tests.install import wait_for


@pytest.fixture
def start(monkeypatch):
    monkeypatch.setattr(jobs, "close_old_connections", lambda: None)
    shutting_down, threads = threading.Event(), []

    def start(*kinds):
        threads.append(threading.Thread(target=jobs.work_until, args=(shutting_down, kinds)))
        threads[-1].start()

    yield start
    shutting_down.set()
    jobs.look_for_work()
    threads[0].join()


def test_work_waits_for_a_slot_of_its_own_job_and_is_started_once(start):
    started, done, other, may_end = [], [], [], threading.Event()

    def work(id, turn):
        started.append(id)
        may_end.wait(30)
        done.append(id)

    slow = jobs.Job("slow", lambda: [id for id in range(5) if id not in done], work, slots=2)
    start(slow, jobs.Job("other", lambda: [] if other else [1], lambda id, turn: other.append(id)))
    wait_for(lambda: other and len(started) >= 2)
    assert sorted(started) == [0, 1]
    may_end.set()
    wait_for(lambda: len(done) >= 5)
    assert sorted(started) == [0, 1, 2, 3, 4]


def test_a_job_that_breaks_stops_neither_itself_nor_another(start, monkeypatch):
    monkeypatch.setattr(jobs, "LOOK_EVERY_S", 0.01)
    tries = []
    start(
        jobs.Job("blind", lambda: 1 / 0, print),
        jobs.Job("failing", lambda: [1], lambda *_: tries.append(1) + 1),
    )
    wait_for(lambda: len(tries) >= 2)
