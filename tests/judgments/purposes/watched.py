"""A signed-off router, and a clock that tests can move on."""

import random
from datetime import timedelta

from django.utils import timezone

from judgments.purposes.models import Purpose
from judgments.purposes.reviews import labelling, queue
from tests.judgments.purposes.guarded import record, routing

ROUTES = ["billing", "cards", "loans", "other"]


def routes(count, days_ago=0, wrong=0.0, coverage=1.0, weights=None, score=0.9, seed=0, **fields):
    """Spread over the twenty hours up to that time. The wrong ones come evenly."""
    chance, end, lines = random.Random(f"{days_ago} {seed}"), timezone.now() - timedelta(days=days_ago), []
    for number in range(count):
        [said] = chance.choices(ROUTES, weights)
        is_wrong = int((number + 1) * wrong) > int(number * wrong)
        at = (end - timedelta(hours=20) * number / count).isoformat()
        line = record(said, "elsewhere" if is_wrong else said, at=at, reason="DECIDED", kind="choice")
        line["probability"] = min(max(chance.gauss(score, 0.08), 0), 1)
        if chance.random() >= coverage:
            line |= {"status": "INCONCLUSIVE", "reason": "ABSTAINED", "recommendation": None}
        lines.append(line | fields)
    return lines


def review(count, label=None):
    """Returns the draws. It goes past the API, which would assess the gate after each."""
    purpose, done = Purpose.objects.get(name="guard"), []
    while len(done) < count and (draws := queue.claim(purpose, "reviewer", min(count - len(done), 10))):
        for draw in draws:
            labelling.submit(purpose, draw, "reviewer", label or draw.record.input_value["right"])
        done += draws
    return done


def sign_off(router, lines, limit=0.25, **terms):
    router.send(*lines)
    router.start(**routing(limit))
    while router.gate["state"] != "open":
        assert review(router.gate["reviews"]["needed"])
    router.enforce(**terms)


def causes(router):
    router.read()
    return sorted(alert["cause"] for alert in router.read("/alerts") if not alert["acknowledged_at"])


def acknowledge_all(router):
    for alert in router.read("/alerts"):
        if not alert["acknowledged_at"]:
            router.call("POST", f"/alerts/{alert['id']}/acknowledge", reason="Looked into it.")
