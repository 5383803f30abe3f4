import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from judgments.purposes.models import Attempt, Purpose, Record
from tests.judgments.purposes.guarded import CHECKLIST, clean_traffic, failure, make_policy, record, routing

MARKUP = "<img src=x>"


def words(page):
    return " ".join(re.sub(r"<[^>]+>", " ", page.text).split())


def test_the_purpose_page_tells_would_block_from_blocked(guard, signed_in):
    guard.send(*[record("deny", scenario="shipped")] * 30, *[record(input=None)] * 69, failure())
    page = words(signed_in("viewer").get(guard.page))
    assert "Not enough evidence No limits have been set." in page
    assert "Would block 30 30.0% of 100 in SHADOW" in page
    assert "Blocked 0 nothing in ENFORCE" in page
    assert "shipped 30 100.0% 30/30" in page
    assert "error TIMEOUT 1" in page
    assert "69 records have no input" in page
    assert "99 decisions have no probability" in page
    assert "Tokens unknown" in page


def test_the_whole_path_works_through_the_pages(guard, signed_in):
    guard.send(*clean_traffic())
    admin = signed_in()
    form = admin.get(f"{guard.page}attempts/new/").context["form"]
    terms = {field.name: field.value() or "" for field in form} | {
        "max_false_approvals": 25,
        "max_false_blocks": 25,
    }
    admin.post(f"{guard.page}attempts/new/", terms)
    assert (Attempt.objects.get().max_false_blocks, Attempt.objects.get().max_failure_rate) == (0.25, 0.02)
    assert "must show no mistake" in admin.post(f"{guard.page}enforce/", {"checklist": CHECKLIST}).text

    items = admin.post(f"{guard.page}review/").json()["items"]
    while items:
        right = re.search(r"right&quot;: &quot;(\w+)", items[0]["sections"])[1]
        answer = admin.post(f"{guard.page}review/", {"item": items[0]["id"], "label": right}).json()
        assert "Agrees" in answer["result"]
        items = answer["items"]
    page = admin.post(f"{guard.page}enforce/", {"checklist": CHECKLIST}, follow=True)
    assert "Signed off by admin" in page.text
    admin.post(f"{guard.page}shadow/")
    assert guard.read()["mode"] == "SHADOW"

    export = admin.get(f"{guard.page}evidence/")
    assert export["Content-Disposition"] == 'attachment; filename="guard-evidence.html"'
    assert "Signed off by admin" in words(export)
    assert "0/22 reviews" in export.text
    assert not re.search(r"<(script|link|img)|href=", export.text)


def test_users_text_stays_text_on_every_page(guard, signed_in):
    marked = dict.fromkeys(["id", "run_id", "scenario", "model", "version", "input"], MARKUP)
    guard.send(record(MARKUP, **marked), failure(reason=MARKUP, version=MARKUP))
    guard.start(version=MARKUP, served_model=MARKUP, **routing(0.1))
    admin = signed_in()
    (item,) = admin.post(f"{guard.page}review/").json()["items"]
    answer = admin.post(f"{guard.page}review/", {"item": item["id"], "label": MARKUP, "note": MARKUP}).json()
    parts = ["", "records/", f"records/{Record.objects.get(key=MARKUP).pk}/", "reviews/", "audit-log/"]
    parts += ["evidence/", "enforce/", "attempts/new/", f"../timeline/?run={MARKUP}"]
    pages = [admin.get(re.sub(r"\d+/\.\./", "", guard.page + part)).text for part in parts]
    for page in (*pages, item["sections"], answer["result"]):
        assert "&lt;img src=x&gt;" in page
        assert MARKUP not in page


def test_a_policy_can_be_attached_from_the_list_or_given_a_new_purpose(guard, signed_in):
    guard.send(record(probability=0.97))
    editor, policy = signed_in("editor"), make_policy(evidence={"score_histogram": [1, 3] + [0] * 18})
    assert "Attach refunds v1" in editor.get(f"/purposes/?policy={policy.pk}").text
    editor.post(f"{guard.page}policy/", {"policy": policy.pk})
    traffic, benchmark = editor.get(f"{guard.page}charts/scores/").json()["data"]
    assert (traffic["y"][19], benchmark["y"][:2]) == (1, [0.25, 0.75])

    page = editor.post("/purposes/new/", {"name": "by hand", "policy": policy.pk}, follow=True)
    assert "No decision has been recorded yet" in page.text
    assert Purpose.objects.get(name="by hand").policy == policy
    assert "already" in editor.post("/purposes/new/", {"name": "guard"}).text


@pytest.mark.parametrize(
    ("earlier", "periods"),
    [
        ("2026-03-10T07:30:00Z", ["2026-03-10T07:00", "2026-03-10T09:00"]),
        ("2026-03-01T07:30:00Z", ["2026-03-01", "2026-03-10"]),
    ],
)
def test_the_charts_go_by_hour_and_then_by_day(guard, signed_in, earlier, periods):
    guard.send(record("deny", at=earlier), failure(at="2026-03-10T09:00:00Z", elapsed_ms=2000))
    viewer = signed_in("viewer")
    bars = viewer.get(f"{guard.page}charts/traffic/").json()["data"]
    assert min(bar["width"] for bar in bars) > 60_000
    assert [(bar["name"], bar["x"], bar["y"]) for bar in bars] == [
        ("Would block", periods, [1, 0]),
        ("Errors", periods, [0, 1]),
    ]
    assert viewer.get(f"{guard.page}charts/latency/").json()["data"][1]["y"] == [100, 2000]


def test_the_purpose_page_asks_no_more_of_the_database_as_records_grow(guard, signed_in):
    viewer, queries = signed_in("viewer"), []
    guard.send(record(id="first"))
    guard.start()
    for size in (10, 2000):
        guard.send(*[record(scenario=f"s{number % 50}", run_id=number) for number in range(size)])
        with CaptureQueriesContext(connection) as captured:
            viewer.get(guard.page)
        queries.append(len(captured))
    assert queries[0] >= queries[1]
