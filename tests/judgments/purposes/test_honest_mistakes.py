"""Ordinary slips that must neither open the gate nor flatter a page."""

from tests.judgments.purposes.guarded import clean_traffic, failure, person, record


def test_failures_that_name_the_alias_asked_for_stay_in_the_pool(guard):
    guard.send(record(model="m0"), failure(model="m0"), *[failure(model="latest")] * 11, *clean_traffic())
    gate = guard.start()
    assert (gate["pool"]["failure_rate"], gate["blockers"][0]["code"]) == (11 / 55, "failure_rate")
    assert guard.read("?model=m1")["errors"] == 11


def test_rejected_and_dropped_lines_show_beside_the_gate(guard, signed_in):
    guard.open_the_gate()
    guard.send(failure(status="TIMEOUT"), failure(elapsed_ms=None), failure(purpose="other", status="TIMEOUT"))
    guard.send({"type": "dropped", "purpose": "guard", "count": 7})
    assert (guard.gate["pool"]["rejected"], guard.gate["pool"]["dropped"]) == (2, 7)
    for address in (guard.page, f"{guard.page}evidence/"):
        page = signed_in("viewer").get(address).text
        assert "2 lines were rejected" in page
        assert "dropped 7 lines" in page


def test_a_file_without_ids_that_is_sent_again_shows_as_repeated_inputs(guard, signed_in):
    for _ in range(3):
        guard.send(*[record(input={"right": "allow", "order": order}) for order in range(2)])
    guard.start()
    guard.review_all()
    assert guard.gate["reviews"]["repeated_inputs"] == 4
    assert "4 reviews repeat the input" in signed_in("viewer").get(f"{guard.page}evidence/").text


def test_an_unfinished_item_does_not_keep_the_gate_open_over_later_mistakes(guard, colleague):
    guard.open_the_gate()
    guard.send(*[record("allow", "deny")] * 6)
    colleague.next()
    assert guard.gate["state"] == "open"
    guard.review_all()
    assert (guard.gate["reviews"]["held_back"], guard.rates["false_approvals"]) == (5, (0, 22))
    assert guard.enforce(409)["blockers"][0]["code"] == "reviews"


def test_a_complaint_must_be_reviewed_before_a_sign_off(guard):
    guard.open_the_gate()
    guard.send(record(id="complaint"))
    guard.hand_pick("complaint")
    assert guard.blockers == ["hand_picked"]
    guard.label(guard.next()[0])
    assert guard.gate["state"] == "open"


def test_going_back_to_an_earlier_attempt_does_not_wash_a_mistake_out(guard):
    guard.send(record())
    guard.start()
    guard.review_all()
    guard.start(max_p95_ms=900)
    guard.review_all()
    guard.correct(guard.read("/reviews")["items"][0], "deny")
    guard.start()
    assert guard.rates == {"false_approvals": (1, 1), "false_blocks": (0, 0)}


def test_a_mistake_found_by_hand_in_a_drawn_record_counts_in_the_sample(guard):
    guard.send(record(id="a"))
    guard.start()
    guard.review_all()
    guard.hand_pick("a")
    guard.label(guard.next()[0], "deny")
    assert guard.rates["false_approvals"] == (1, 1)


def test_a_guard_that_allows_when_unsure_cannot_be_judged_on_its_decisions_alone(guard):
    guard.send(record())
    terms = {"max_false_approvals": None, "max_false_blocks": None, "max_enforced_error": 0.05}
    guard.start(422, fallback="allow", **terms)
    guard.start(fallback="deny", **terms)


def test_a_token_without_an_owner_cannot_confirm_a_persons_correction(guard):
    guard.send(record("allow", "deny"))
    guard.start()
    (item,) = (first := person("first", "reviewer")).review_all()
    first.correct(item, "allow")
    assert guard.next() == []
    guard.label(item, "allow", status=409)
    person("second", "reviewer").label(item, "allow")
    assert guard.rates["false_approvals"] == (0, 0)


def test_a_generation_call_does_not_give_a_waiting_route_away(guard, signed_in):
    call = record(purpose="routing-call", run_id="r", recommendation={"suggestedModel": "the-big-one"})
    guard.send(record("big", purpose="phase-routing", run_id="r"), call)
    routing = "/api/v1/purposes/phase-routing"
    terms = {"version": "v1", "served_model": "m1", "max_p95_ms": 1, "max_failure_rate": 0}
    guard.client.post(f"{routing}/attempts", terms | {"max_enforced_error": 0.1}, "application/json")
    assert "the-big-one" in signed_in("viewer").get("/purposes/timeline/?run=r").text
    guard.client.post(f"{routing}/reviews/next")
    assert "the-big-one" not in signed_in("viewer").get("/purposes/timeline/?run=r").text


def test_the_evidence_of_a_sign_off_withholds_a_record_that_waits_for_a_second_review(guard, signed_in):
    guard.send(record(id="disputed"))
    guard.open_the_gate()
    guard.enforce()
    guard.start(max_p95_ms=900)
    guard.review_all()
    item = next(each for each in guard.read("/reviews")["items"] if each["decision_id"] == "disputed")
    guard.correct(item, "deny")
    assert "disputed" in signed_in("viewer").get(f"{guard.page}evidence/").text
    guard.correct(item, "allow")
    assert "disputed" not in signed_in("viewer").get(f"{guard.page}evidence/").text
