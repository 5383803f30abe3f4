import io
import json
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from judgments import long_writes
from judgments.accounts.models import Role, Token
from judgments.long_writes import _Turns, in_parts, senders_turn, write_step
from judgments.purposes.ingest import batches
from tests.drills.sender import RECORD
from tests.install import wait_for


@pytest.fixture
def database(monkeypatch):
    """Turns are taken on SQLite alone, and the suite also runs on PostgreSQL."""
    connection = SimpleNamespace(vendor="sqlite", in_atomic_block=False)
    monkeypatch.setattr(long_writes, "connection", connection)
    return connection


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=1000.0, pauses=[])
    clock.monotonic, clock.sleep = lambda: clock.now, clock.pauses.append
    monkeypatch.setattr(long_writes, "time", clock)
    return clock


def test_writers_go_one_at_a_time_in_the_order_they_came(database):
    turns, events = _Turns(pause_after_s=60), []

    def write(number):
        with turns.take():
            events.append(number)
            time.sleep(0.01)
            events.append(number)

    with ThreadPoolExecutor(5) as threads:
        with turns.take():
            for number in range(5):
                threads.submit(write, number)
                wait_for(lambda number=number: len(turns._queue) == number + 2, every_s=0.001)
            assert events == []
        write("again")
    assert events == [0, 0, 1, 1, 2, 2, 3, 3, 4, 4, "again", "again"]


def test_a_write_that_fails_gives_up_its_turn(database):
    turns = _Turns(pause_after_s=60)
    with pytest.raises(ZeroDivisionError), turns.take():
        raise ZeroDivisionError
    assert turns._queue == []


def test_a_writer_that_is_stuck_does_not_hold_the_others_for_good(database, monkeypatch):
    monkeypatch.setattr(long_writes, "LONGEST_QUEUE_S", 0.01)
    turns = _Turns(pause_after_s=60)
    with turns.take(), turns.take():
        assert len(turns._queue) == 2
    assert turns._queue == []


@pytest.mark.parametrize("state", [{"vendor": "postgresql"}, {"in_atomic_block": True}])
def test_no_turn_is_taken_on_postgresql_or_inside_a_transaction(database, state):
    vars(database).update(state)
    turns = _Turns(pause_after_s=60)
    with turns.take():
        assert turns._queue == []


@pytest.mark.parametrize(("between_s", "pauses"), [(0, 3), (0.4, 0)])
def test_only_unbroken_writing_is_paused(database, clock, between_s, pauses):
    turns = _Turns(pause_after_s=1)
    for _ in range(10):
        with turns.take():
            clock.now += 0.4
        clock.now += between_s
    assert clock.pauses == [long_writes.PAUSE_S] * pauses


def test_a_sender_does_not_queue_behind_a_long_job(database):
    with write_step():
        assert senders_turn.__self__._queue == []


@pytest.mark.parametrize(("lines", "queued"), [(2_000, (1, 0)), (2_001, (0, 1))])
def test_a_batch_is_stored_in_a_senders_turn_unless_it_is_large(db, database, monkeypatch, lines, queued):
    store, seen = batches.store, []

    def watched_store(*arguments):
        seen.append((len(senders_turn.__self__._queue), len(write_step.__self__._queue)))
        return store(*arguments)

    monkeypatch.setattr(batches, "store", watched_store)
    body = json.dumps([RECORD | {"purpose": "guard", "recommendation": "allow"}] * lines)
    assert batches.ingest_batch(io.BytesIO(body.encode()), "test").accepted == lines
    assert seen == [queued]


def test_parts_hold_each_row_once_and_leaving_them_early_gives_up_the_turn(db, database):
    for number in range(120):
        Token.issue(f"token {number}", Role.VIEWER)
    tokens = sorted(Token.objects.values_list("pk", flat=True))
    assert [pk for part in in_parts(Token.objects.all()) for pk in part] == tokens
    for _ in in_parts(Token.objects.all()):
        assert len(write_step.__self__._queue) == 1
        break
    assert write_step.__self__._queue == []
