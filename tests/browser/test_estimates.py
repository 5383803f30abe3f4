from playwright.sync_api import expect

ESTIMATES = "**/runs/estimate/*/"


def test_a_slow_estimate_gives_way_to_that_of_the_latest_choice(page, site):
    with site.api() as api:
        dataset = api.post("/examples/refund-guard").json()["id"]
    page.route(ESTIMATES, lambda route: route.continue_() if "offline" in route.request.post_data else None)
    with page.expect_request(ESTIMATES) as never_answered:
        page.goto(f"/runs/new/?dataset={dataset}&backends=baseline")

    with page.expect_event("requestfailed") as cancelled:
        page.get_by_role("checkbox", name="offline").check()

    assert cancelled.value == never_answered.value
    expect(page.locator("#launch [aria-live]")).to_contain_text("offline")
    expect(page.locator("#request-failed")).to_be_hidden()
