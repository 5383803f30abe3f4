import json
import random
from collections import Counter
from datetime import timedelta

import numpy as np
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from judgments.accounts.models import User
from judgments.core.statistics.redraws import score_bins
from judgments.notifications.models import Message
from judgments.purposes import standings
from judgments.purposes.gate import pool
from judgments.purposes.models import Alert, Cohort, Draw, Purpose, Record, Standing, Tally, Watch
from judgments.purposes.reviews import drawing
from judgments.purposes.reviews.source import Reviews
from judgments.purposes.totals import SCORE_BINS, score_bin
from judgments.purposes.watch.drift import drift
from tests.judgments.purposes.guarded import Guarded, failure, record, routing
from tests.judgments.purposes.watched import acknowledge_all, causes, review, routes, sign_off

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def seeded(monkeypatch):
    monkeypatch.setattr(drawing, "chance", random.Random(0))


@pytest.fixture
def later(monkeypatch):
    """The clock stands at 22:00, so that `routes` fills one day, until it is moved on."""
    now = [timezone.now().replace(hour=22)]
    monkeypatch.setattr(timezone, "now", lambda: now[0])
    return lambda **time: now.insert(0, now[0] + timedelta(**time))


@pytest.fixture
def router(guard, later):
    return guard


def state(router):
    return router.read()["watch"]["state"]


def a_month(each=60, **how):
    return [line for day in range(30) for line in routes(each, day, **how)]


def titles():
    for id in Purpose.objects.values_list("pk", flat=True):
        standings.check(id)
    return list(Message.objects.order_by("pk").values_list("title", flat=True))


def test_three_bad_days_after_thirty_good_ones_break_the_watch_for_good(router, later, signed_in):
    sign_off(router, a_month(coverage=0.73), limit=0.05)
    assert (state(router), causes(router)) == ("holding", [])
    later(days=3)
    for day in range(3):
        router.send(*routes(200, day, wrong=0.27, coverage=0.4, mode="ENFORCE"))
    assert (state(router), causes(router)) == ("holding", ["coverage"])
    drawn = review(50)
    assert all(draw.record.at >= timezone.now() - timedelta(days=1) for draw in drawn)
    assert state(router) == "broken"
    broken, coverage = router.read("/alerts")
    assert set(broken["records"]) <= {draw.record_id for draw in drawn if draw.is_error}
    assert len(broken["records"]) >= 4
    assert coverage["started_at"][:10] == f"{timezone.now() - timedelta(days=2):%Y-%m-%d}"
    assert {Record.objects.get(pk=pk).status for pk in coverage["records"]} == {"INCONCLUSIVE"}

    later(days=2)
    router.send(*routes(200, coverage=0.73, mode="ENFORCE"))
    assert not any(draw.is_error for draw in review(14))
    assert (state(router), causes(router)) == ("broken", ["coverage", "limit"])
    viewer = signed_in("viewer")
    assert "Broken: guard." in viewer.get("/").text
    assert 'id="watch-state">Broken' in (page := viewer.get(router.page).text)
    assert "Ready" not in page
    assert "Records behind it" in viewer.get(broken["url"]).text
    for chart in ("reviewed-error", "coverage", "picks", "score-quartiles"):
        assert viewer.get(f"{router.page}charts/{chart}/").json()["data"][0]["y"]

    router.call("PUT", "/mode", mode="SHADOW")
    assert (router.read()["watch"], len(router.read()["alerts"])) == (None, 2)
    router.call("POST", f"/alerts/{broken['id']}/acknowledge", 422, reason=" ")
    acknowledge_all(router)
    assert router.read()["alerts"] == []
    assert router.read("/audit-log")[-1]["summary"].endswith("Reason: Looked into it.")


@pytest.mark.parametrize("way", ["listing", "offset", "trial"])
def test_with_a_year_in_the_pool_every_action_of_the_latest_day_is_as_likely(router, monkeypatch, way):
    sign_off(router, [line for day in range(2, 365) for line in routes(2, day)])
    three = {"parts": [{"key": key, "label": "cards"} for key in "abc"]}
    router.send(*routes(3), *routes(1, **three), *routes(3, coverage=0), *routes(2, stand_in="example"))
    monkeypatch.setattr(pool, "FEW_RECORDS", 2000 if way == "listing" else 1)
    monkeypatch.setattr(drawing, "SMALL_SHARE", 0 if way == "trial" else 1)
    attempt, firsts = Purpose.objects.get().attempt, Counter()
    for _ in range(60):
        draw = drawing.draw_next(pool.Pool(attempt))
        assert draw.record.at > timezone.now() - timedelta(days=1)
        firsts[draw.record_id, draw.item] += 1
        draw.delete()
    assert len(firsts) >= 5
    in_batch = sum(count for (_, item), count in firsts.items() if item)
    assert 0.3 < in_batch / firsts.total() < 0.75


def test_the_watch_turns_overdue_without_its_reviews(router, later, signed_in):
    sign_off(router, routes(60), weekly_reviews=5)
    assert "5 reviews a week would typically catch a rise to 85%" in router.read()["watch"]["promise"]
    later(days=6, hours=1)
    router.send(*routes(60, mode="ENFORCE"))
    assert (state(router), titles()) == ("holding", ["guard: reviews are due"])
    later(days=1)
    assert standings.stored_glance(Standing.objects.get()).title == "Overdue"
    router.send(*routes(60, mode="ENFORCE"))
    assert (state(router), titles()[-1]) == ("overdue", "guard: reviews are overdue")
    skipped, *rest = router.next(6)
    for item in rest:
        router.label(item)
    assert state(router) == "overdue"
    router.label(skipped)
    assert state(router) == "holding"

    later(days=365)
    assert (state(router), causes(router), router.next()) == ("overdue", ["silence"], [])
    assert "Overdue: guard." in signed_in("viewer").get("/").text
    assert "Ready" not in signed_in("viewer").get(router.page).text


def test_signing_again_clears_nothing(router, later):
    sign_off(router, routes(300))
    later(days=8)
    router.send(*routes(60, wrong=1, mode="ENFORCE"))
    router.enforce(weekly_reviews=20)
    assert (state(router), router.read()["watch"]["weekly_reviews"]) == ("overdue", 20)
    review(8)
    assert state(router) == "broken"
    router.call("POST", "/override", reason="Trying my luck.")
    assert state(router) == "broken"


def test_a_broken_limit_cannot_be_signed_past(router, later):
    sign_off(router, routes(300))
    review(80)
    later(days=2)
    router.send(*routes(60, wrong=1, mode="ENFORCE"))
    review(7)
    assert router.gate["state"] == "open"
    assert [each["code"] for each in router.enforce(409)["blockers"]] == ["watch"]


def test_a_broken_limit_can_send_everything_to_the_fallback(router, later, api):
    sign_off(router, routes(60), falls_back=True)
    signed = router.read("/policy")
    later(days=2)
    router.send(*routes(60, wrong=1, mode="ENFORCE"))
    review(8)
    titles()
    served = router.read("/policy")
    assert (served["mode"], served["version"], served["suspended"]) == ("ENFORCE", "(fallback)", signed)
    router.send(*[failure(version="(fallback)", mode="ENFORCE")] * 200)
    assert causes(router) == ["limit"]
    Guarded(api("editor")).call("POST", f"/alerts/{Alert.objects.get().pk}/acknowledge", 409, reason="Fine.")
    acknowledge_all(router)
    assert (state(router), causes(router), router.read("/policy")) == ("holding", [], signed)
    review(8)
    assert router.read()["watch"]["is_falling_back"]
    router.call("PUT", "/watch", falls_back=False)
    assert (state(router), router.read("/policy")) == ("broken", signed)
    router.call("PUT", "/watch", 422, weekly_reviews=0)


def test_a_guard_is_watched_on_each_of_its_limits(guard, later):
    guard.open_the_gate()
    guard.enforce()
    later(days=2)
    guard.send(*[record("allow", "deny", mode="ENFORCE")] * 10, *[record(mode="ENFORCE")] * 10)
    guard.review_all()
    (alert,) = guard.read()["alerts"]
    assert alert.startswith("A limit is broken. False approvals: ")


def test_an_override_is_watched_and_its_recent_draws_do_not_open_the_gate(router):
    router.send(*routes(8, 10, wrong=0.5), *routes(8))
    router.call("POST", "/override", reason="Needed now.")
    router.call("PUT", "/watch", weekly_reviews=5)
    assert state(router) == "overdue"
    router.start(**routing(0.25))
    assert not any(draw.is_error for draw in review(5))
    assert (state(router), router.read()["watch"]["reviews"], router.rates) == (
        "holding",
        5,
        {"enforced_error": (0, 0)},
    )
    review(200)
    assert router.rates == {"enforced_error": (4, 16)}
    assert Draw.objects.count() == 16


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"coverage": 0.4}, ["coverage"]),
        ({"weights": [8, 1, 1, 1]}, ["picks"]),
        ({"score": 0.8}, ["scores"]),
        ({"coverage": 0.68, "weights": [1.2, 1, 0.9, 1], "score": 0.89}, []),
    ],
)
def test_traffic_that_moves_raises_one_alert_with_no_label(router, later, change, expected):
    sign_off(router, a_month(coverage=0.73))
    for still_open in (expected, []):
        later(days=1)
        router.send(*routes(500, mode="ENFORCE", **{"coverage": 0.73} | change))
        assert causes(router) == still_open
        acknowledge_all(router)


def test_ordinary_variation_on_a_million_records_raises_nothing(router, later):
    """Each day's totals are those of 33,000 records, with their coverage, picks and scores a little off."""
    router.send(*routes(1), *routes(1, 1))
    cohort, chance = Cohort.objects.get(), random.Random(0)
    Tally.objects.all().delete()

    def add_day(days_ago, coverage=0.73):
        automated = 33_000 * (coverage + chance.uniform(-0.04, 0.04))
        picks = {f"label {n}": int(automated / 77 * chance.uniform(0.7, 1.3)) for n in range(77)}
        scores = {n: int(3_300 * chance.uniform(0.8, 1.2)) for n in range(10, 20)}
        totals = json.dumps({"picks": picks | {"": int(33_000 - automated)}, "scores": scores})
        day = (timezone.now() - timedelta(days=days_ago)).date().isoformat()
        cohort.tally_set.create(by="day", value=day, totals=totals)

    for days_ago in range(30):
        add_day(days_ago)
    router.call("POST", "/override", reason="Needed now.")
    watch = Watch.objects.get()
    for _ in range(30):
        later(days=1)
        add_day(0)
        assert list(drift(watch, [cohort])) == []
    later(days=1)
    add_day(0, coverage=0.55)
    assert [finding.cause for finding in drift(watch, [cohort])] == ["coverage"]


def test_weekends_that_were_signed_are_neither_drift_nor_silence(router, later):
    def week(first_day, **fields):
        # Five days of work, the last of them unlike the others.
        coverages = enumerate([0.45, 0.8, 0.8, 0.8, 0.8], start=first_day)
        return [line for day, share in coverages for line in routes(300, day, coverage=share, **fields)]

    sign_off(router, week(0) + week(7) + week(14))
    later(days=2, hours=3)
    assert causes(router) == []
    later(days=4, hours=21)
    router.send(*week(0, mode="ENFORCE", seed=1))
    assert causes(router) == []
    later(days=4)
    assert causes(router) == ["silence"]


def test_another_model_stays_an_alert_once_the_old_one_is_back(router, later):
    sign_off(router, routes(60))
    later(days=1)
    router.send(*routes(3, model="m2", mode="ENFORCE"))
    later(days=0.9)
    router.send(*routes(500, mode="ENFORCE"))
    assert causes(router) == ["model"]
    later(days=1)
    router.send(*routes(60, mode="ENFORCE"))
    assert causes(router) == ["model"]
    assert router.read()["next_step"]["url"].endswith("/challenger/?version=v1&model=m2")


def test_a_few_failures_early_in_a_day_break_no_limit_but_an_outage_does(router, later):
    sign_off(router, a_month(100))
    later(days=1)
    router.send(*routes(88, mode="ENFORCE"), *[failure(mode="ENFORCE")] * 12)
    assert state(router) == "holding"
    router.send(*[failure(mode="ENFORCE")] * 30)
    assert state(router) == "broken"
    acknowledge_all(router)
    assert (state(router), causes(router)) == ("broken", [])
    later(days=1)
    router.send(*routes(500, mode="ENFORCE"))
    assert state(router) == "holding"


def test_a_purpose_that_was_enforced_before_there_were_watches_gets_one(router, later):
    sign_off(router, a_month(coverage=0.73))
    Watch.objects.all().delete()
    later(days=9)
    router.send(*routes(300, coverage=0.4, mode="ENFORCE"))
    assert titles() == ["guard: coverage has moved", "guard: reviews are overdue"]


def test_a_worker_checks_what_has_changed_and_tells_of_an_open_gate_once(guard, later):
    guard.open_the_gate()
    id = Purpose.objects.get().pk
    assert standings.CHECKS.waiting() == [id]
    assert titles() == titles() == ["guard: the gate is open"]
    later(seconds=20)
    assert standings.CHECKS.waiting() == []
    guard.send(record())
    assert standings.CHECKS.waiting() == [id]


def test_the_home_page_reads_no_more_for_many_purposes_than_for_a_few(guard, signed_in):
    viewer, queries = signed_in("viewer"), []
    for names in (range(9), range(9, 40)):
        guard.send(*[record(purpose=f"p{name}") for name in names])
        for name in names:
            address = f"/api/v1/purposes/p{name}/override"
            guard.client.post(address, {"reason": "Now."}, "application/json")
        titles()
        with CaptureQueriesContext(connection) as captured:
            page = viewer.get("/").text
        queries.append(len(captured))
    assert queries[0] == queries[1]
    assert "Overdue: 40 purposes." in page


def test_the_home_page_says_so_when_nothing_checks_the_purposes(guard, later, signed_in):
    guard.send(*[record(purpose=f"p{name}") for name in range(13)])
    later(minutes=2)
    assert "13 purposes have not been checked lately" in signed_in("viewer").get("/").text


def test_traffic_and_benchmark_scores_share_their_bins():
    scores = [*(number / 100 for number in range(101)), 0.1 + 0.2, 1 - 0.85]
    assert list(map(score_bin, scores)) == score_bins(np.array(scores), SCORE_BINS).tolist()


def test_the_review_screen_counts_towards_the_quota(router, rf):
    sign_off(router, routes(30), weekly_reviews=5)
    review(2)
    request = rf.get("/")
    request.user = User.objects.create(username="somebody", role="reviewer")
    progress = Reviews(request, Purpose.objects.get()).progress()
    assert "2 of the 5 reviews due" in progress
    assert "Ready" not in progress
