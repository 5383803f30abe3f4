"""What a page does when a click is doubled, the network is cut or the sign-in has ended."""

import re
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from playwright.sync_api import expect

from tests.browser.checks import errors_of


@pytest.fixture
def page(browser, site, admin_session):
    """Without the check for console errors, which a failed request causes."""
    with browser.new_context(base_url=site.url, storage_state=admin_session) as context:
        yield context.new_page()


@pytest.fixture
def slow_run(site, stand_in, request):
    stand_in.delay_ms = 500
    with site.api() as api:
        name = request.node.name[-40:]
        backend = {"name": name, "protocol": "systemone", "model": "stand-in", "url": stand_in.url}
        api.post("/backends", json=backend).raise_for_status()
        job = {"dataset": api.post("/examples/refund-guard").json()["id"], "definition": "tool-guard"}
        run = api.post("/runs", json=job | {"backends": [name], "concurrency": 1}).json()["run"]
        yield f"/runs/{run}/"
        api.post(f"/runs/{run}/cancel")


def test_a_failed_poll_says_so_and_goes_on_by_itself(page, slow_run):
    errors = errors_of(page)
    page.goto(slow_run)
    page.context.set_offline(True)
    expect(page.locator("#request-failed")).to_contain_text("could not be reached")
    expect(page.locator(".out-of-date")).to_contain_text("decisions are")
    page.context.set_offline(False)
    expect(page.locator("#request-failed")).to_be_hidden()
    expect(page.locator(".out-of-date")).to_have_count(0)
    shown = page.locator(".lead").inner_text()
    expect(page.locator(".lead")).not_to_have_text(shown)
    assert any(error.startswith("htmx:sendError") for error in errors)


def test_an_ended_sign_in_leads_to_the_sign_in_page(page, slow_run):
    page.goto(slow_run)
    page.context.clear_cookies()
    expect(page).to_have_url(re.compile(f"/sign-in/\\?next=.*{slow_run}$"))
    expect(page.locator("header")).to_have_count(1)


def test_a_form_that_is_sent_three_times_at_once_launches_one_run(page, site):
    with site.api() as api:
        dataset = api.post("/examples/refund-guard").json()["id"]
        page.goto(f"/runs/new/?dataset={dataset}")
        page.get_by_label("offline").check()
        fields = page.locator("#launch").evaluate("form => new URLSearchParams(new FormData(form)).toString()")
        cookies = {cookie["name"]: cookie["value"] for cookie in page.context.cookies()}
        form = {"content": fields, "headers": {"Content-Type": "application/x-www-form-urlencoded"}}
        before = len(api.get("/runs").json())
        with httpx.Client(cookies=cookies, timeout=60) as browser, ThreadPoolExecutor(3) as clicks:
            replies = list(clicks.map(lambda _: browser.post(page.url, **form), range(3)))
        assert len({reply.headers["Location"] for reply in replies}) == 1
        assert len(api.get("/runs").json()) == before + 1
