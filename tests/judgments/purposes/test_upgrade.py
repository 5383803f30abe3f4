from importlib import import_module

import pytest

from judgments.purposes.models import Purpose
from tests.judgments.purposes.guarded import record

migration = import_module("judgments.purposes.migrations.0003_fill_actions_and_states")


@pytest.mark.parametrize(
    ("traffic", "is_stale"),
    [
        ([record(run_id="a"), record(run_id="b")], False),
        ([record(run_id="a"), record(run_id="a")], True),
        ([record(recommendation={"c1": "allow", "c2": "allow"})], True),
    ],
)
def test_a_sample_of_tasks_stands_only_where_each_has_one_action(guard, traffic, is_stale):
    guard.send(*traffic)
    guard.start()
    guard.review_all()
    migration._close_attempts(Purpose.objects.get())
    assert ("stale" in guard.blockers) == is_stale
    guard.start()
    assert (guard.next(), guard.blockers, guard.gate["reviews"]["counted"]) == ([], ["reviews"], 2)
