from datetime import datetime

from judgments.purposes.models import Cohort, Receipt, Record
from judgments.purposes.pruning import Pruned, prune
from tests.judgments.purposes.guarded import clean_traffic, days_ago, failure, receipt, record

OLD = days_ago(20)
BEFORE = datetime.fromisoformat(days_ago(10))


def test_old_records_go_and_their_totals_stay(guard):
    guard.send(record(id="new"), record("deny", id="old", at=OLD, mode="ENFORCE"))
    guard.send(*[receipt("blocked", decision_id=id, at=OLD) for id in ("old", "new")])
    assert prune(BEFORE, "admin", dry_run=True) == prune(BEFORE, "admin") == Pruned(deleted=1)
    assert (Record.objects.get().key, Receipt.objects.get().decision_key) == ("new", "new")
    assert (guard.read()["records"], guard.read()["blocked"]) == (2, 1)
    assert guard.read("/audit-log")[-1]["action"] == "pruned"


def test_the_pool_of_a_running_attempt_is_left_whole(guard):
    guard.send(record(version="v0", at=OLD), *[record("allow", "deny", at=OLD)] * 3)
    guard.start()
    assert prune(BEFORE, "admin") == Pruned(deleted=1, kept_for_attempts=3)
    assert len(guard.review_all()) == 3


def test_what_a_sign_off_cites_stays_and_is_not_drawn_again(guard):
    guard.send(*clean_traffic(at=OLD))
    guard.start()
    guard.review_all()
    guard.enforce()
    guard.send(*[record(at=OLD)] * 5, record(id="new"))
    assert prune(BEFORE, "admin") == Pruned(deleted=5, kept_for_reviews=44)
    assert guard.gate["state"] == "open"
    guard.start(max_p95_ms=900)
    assert [each["decision_id"] for each in guard.review_all()] == ["new"]
    assert guard.gate["reviews"]["counted"] == 1


def test_the_command_reports_what_it_did(install):
    assert install.json("prune", "--older-than", 30) == {
        "deleted": 0,
        "kept_for_reviews": 0,
        "kept_for_attempts": 0,
    }


def test_it_frees_the_versions_and_models_that_it_empties(guard):
    guard.send(*(record(version=f"bug-{n}", at=OLD) for n in range(70)), record(id="new"))
    guard.send(*(record(model=f"bug-{n}", at=OLD) for n in range(5)), failure(model="alias", at=OLD))
    before = guard.read()
    prune(BEFORE, "admin")
    left = {(each.version, each.model, each.status) for each in Cohort.objects.all()}
    assert left == {
        ("(pruned)", "", "DECIDED"),
        ("v1", "(pruned)", "DECIDED"),
        ("v1", "m1", "DECIDED"),
        ("v1", "", "ERROR"),
    }
    assert [guard.read()[key] for key in ("records", "errors", "scenarios")] == [77, 1, before["scenarios"]]
    # The failure still counts against the model that is left, and the others' good calls do not count for it.
    guard.start()
    assert (guard.gate["pool"]["calls"], guard.gate["pool"]["failed_calls"]) == (2, 1)
