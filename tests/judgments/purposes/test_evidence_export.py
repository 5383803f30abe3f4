"""The first page of the export is what a risk owner signs."""

import html
import re

from judgments.purposes.creating import attach_policy
from judgments.purposes.models import Purpose
from tests.judgments.purposes.guarded import clean_traffic, failure, make_policy, record, routing

VERSION = "refunds v1"


def first_page(guard):
    export = guard.client.get("/api/v1/purposes/guard/evidence").text
    sheet = export.partition('<section class="sheet">')[2].partition('<h1 class="appendix">')[0]
    return " ".join(html.unescape(re.sub(r"<[^>]+>", "", sheet)).split())


def test_it_states_what_was_signed_whatever_has_been_attached_since(guard):
    guard.send(
        *clean_traffic(24, version=VERSION), failure("deny", version=VERSION), failure("deny", version=VERSION)
    )
    policy = make_policy(evidence={"promise": "false approvals of at most 5%"})
    attach_policy(Purpose.objects.get(), policy, "editor")
    guard.start(version=VERSION)
    guard.review_all()
    assert "Not signed off. The gate says: Ready" in first_page(guard)
    guard.enforce()
    attach_policy(Purpose.objects.get(), make_policy(2, high=0.6), "editor")
    guard.start(version="refunds v2", max_false_blocks=0.5)
    page = first_page(guard)
    for words in (
        "Signed off: the model's decisions are enforced",
        "m1, under version refunds v1",
        "Yes means P(yes) ≥ 0.8, and no lies below 0.3.",
        "the fallback is deny",
        "decided 96.0% of recent actions: 48 of 50",
        "Certified for false approvals of at most 5%",
        "50 reviews a week",
        "0/26 reviews",
        "No review of the sample found a mistake.",
    ):
        assert words in page
    assert re.search(r"admin.* signed on \d+ \w+ \d{4}", page)
    assert "0.6" not in page.partition("Coverage")[0]


def test_it_names_the_worst_classes_and_does_not_pass_an_override_off_as_evidence(guard):
    guard.send(
        *(record("cards", right) for right in ["cards"] * 6 + ["fraud"] * 3 + ["loans"]),
        record("loans"),
        record("none"),
    )
    guard.start(**routing(0.25))
    guard.review_all()
    guard.call("POST", "/override", reason="The launch is today")
    page = first_page(guard)
    assert "Enforced by override, not on evidence" in page
    assert "Signed off" not in page
    assert "11 of 12" in page
    assert re.search("fraud 3 of 3 .* loans 1 of 2", page)


def test_a_purpose_without_limits_or_records_has_a_page_too(guard):
    guard.client.post("/api/v1/purposes", {"name": "guard"}, "application/json")
    assert "No limits have been set." in first_page(guard)
    guard.call("POST", "/override", reason="Now")
    assert "Enforced by override" in first_page(guard)
