"""From an empty store and one CSV file to a certified policy, with every default left as it is."""

import csv
import json
from pathlib import Path

from playwright.sync_api import expect

from benchmarks.examples.sets import DATA
from tests.browser.conftest import SHOW_ONCE_READY
from tests.enforcing import LEFT, enforced_picks, reported_picks
from tests.install import Install, need


def save_a_certified_policy(page, file):
    page.goto("/datasets/new/")
    page.locator("input[type=file]").set_input_files(file)
    page.get_by_role("button", name="Store the cases").click()
    page.locator("a.primary[href*='/definitions/new/']").first.click()
    page.get_by_role("button", name="Save and choose backends").first.click()
    expect(page.get_by_label("trained:")).to_be_checked()
    page.get_by_role("button", name="Launch run").click()
    onwards = page.get_by_role("link", name="Next: how much can be automated?")
    expect(onwards).to_be_visible(timeout=600_000)
    need("could not be downloaded" not in page.content(), "the local model")
    onwards.click()
    expect(page.locator(".lead")).to_contain_text("Certified for at most 5% error on enforced cases: trained")
    page.get_by_role("button", name="Save as policy", exact=True).click()
    expect(page.locator(".lead")).to_contain_text("It is certified for at most 5% error")


def test_one_file_reaches_a_policy_that_a_client_enforces_with_the_report_s_picks(browser, tmp_path):
    cases = map(json.loads, Path(DATA / "support-routing.jsonl").read_text(encoding="utf-8").splitlines())
    plain = [(case["input"], case["expected"]) for case in cases if case["scenario"] == "plain request"]
    with (tmp_path / "messages.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("text", "team"), *plain])

    with Install(tmp_path).serve() as site, browser.new_context(base_url=site.url) as context:
        context.add_init_script(SHOW_ONCE_READY)
        page = context.new_page()
        page.goto(site.welcome_link)
        save_a_certified_policy(page, tmp_path / "messages.csv")
        expect(page.get_by_text("This policy carries its weights.")).to_be_visible()

        api = site.api()
        [policy] = api.get("/policies").json()
        api.post("/purposes", json={"name": "routing", "policy": policy["id"]}).raise_for_status()
        api.post("/purposes/routing/override", json={"reason": "A test."}).raise_for_status()
        definition = api.get("/purposes/routing/policy").json()["definition"]
        reported = reported_picks(api, policy)
        assert len(set(reported.values()) - {LEFT}) == 7
        assert enforced_picks(site.url, site.token("ingest"), "routing", definition, reported) == reported
