"""Seeded trials of the real draws, labels and gate on traffic whose true error is known."""

import random

import pytest
from django.db import transaction

from benchmarks.datasets.models import DatasetVersion
from judgments.purposes.gate.assessment import assess_gate
from judgments.purposes.gate.pool import Pool
from judgments.purposes.models import Attempt, Draw, Purpose
from judgments.purposes.reviews import drawing, labelling, queue
from tests.judgments.purposes.guarded import record, routing

pytestmark = pytest.mark.slow

# It opens after 18 reviews without a mistake.
ROUTING = routing(0.25)


@pytest.fixture(autouse=True)
def seeded(monkeypatch):
    monkeypatch.setattr(drawing, "chance", random.Random(7))


def traffic(count, right="billing", **fields):
    return [record("billing", input={"right": right, "n": number}, **fields) for number in range(count)]


def reviews_in(gate):
    return {rate["scenario"]: rate["reviews"] for rate in gate["rates"]}


def ever_opens(most_reviews=30):
    """With a look after every review. Everything is undone afterwards."""
    with transaction.atomic():
        purpose, is_open = Purpose.objects.get(), False
        for _ in range(most_reviews):
            (draw,) = queue.claim(purpose, "reviewer")
            labelling.submit(purpose, draw, "reviewer", draw.record.input_value["right"])
            gate = assess_gate(purpose)
            if (is_open := gate.state == "open") or gate.counted + (gate.reviews_needed or 0) > most_reviews:
                break
        transaction.set_rollback(True)
    return is_open


@pytest.mark.parametrize(("wrong", "fewest", "most"), [(52, 0, 1), (2, 8, 10)])
def test_it_opens_on_good_traffic_and_hardly_ever_just_above_the_limit(guard, wrong, fewest, most):
    """Of 200 actions, the wrong ones come last, and all belong to one task."""
    guard.send(*traffic(200 - wrong), *traffic(wrong, "shipping", run_id="long"))
    guard.start(**ROUTING)
    assert fewest <= sum(ever_opens() for _ in range(10)) <= most


def test_a_rare_scenario_gets_extra_draws_that_count_for_it_alone(guard):
    rare = [record("billing", scenario="rare", input={"right": "billing", "rare": n}) for n in range(25)]
    guard.send(*traffic(2000), *rare)
    gate = guard.start(**ROUTING, scenarios=["rare"])
    while gate["state"] != "open":
        gate = guard.label(guard.next()[0])["gate"]
    assert reviews_in(gate) == {None: 18, "rare": 18}
    extras = sum(each["extra"] for each in guard.read("/reviews")["items"])
    assert extras == gate["reviews"]["counted"] - 18 > 15
    guard.call("POST", "/dataset", 201)
    assert DatasetVersion.objects.get().splits["extra"] == extras


def test_an_extra_draw_joins_the_main_sample_when_a_main_draw_picks_it_too(guard):
    guard.send(*traffic(30), *traffic(10, scenario="rare"))
    guard.start(**ROUTING, scenarios=["rare"])
    while drawing.draw_next(Pool(Attempt.objects.get()), "rare"):
        pass
    for item in guard.next(10):
        guard.label(item)
    assert reviews_in(guard.gate) == {None: 0, "rare": 10}
    assert len(guard.review_all()) == 30
    assert (reviews_in(guard.gate), Draw.objects.count()) == ({None: 40, "rare": 10}, 40)


def test_extra_draws_do_not_tilt_the_main_sample(guard):
    guard.send(*traffic(30, scenario="rare"), *traffic(30, "shipping"))
    guard.start(**ROUTING, scenarios=["rare"])
    while drawing.draw_next(Pool(Attempt.objects.get()), "rare"):
        pass
    for _ in range(4):
        for item in guard.next(10):
            guard.label(item)
    errors, reviews = guard.rates["enforced_error"]
    assert errors == 10
    assert 14 <= reviews <= 28
