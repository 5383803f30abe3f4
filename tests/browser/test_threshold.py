import re

from playwright.sync_api import expect

RUN = """
from tests.benchmarks.calibration.test_fixes import BAD_CLASS, run_of
print(run_of(BAD_CLASS).pk)
"""


def test_from_a_refusal_to_a_policy_that_is_what_was_shown(page, site):
    page.goto(f"/runs/{site.install.shell(RUN)}/threshold/")
    expect(page.locator(".lead")).to_contain_text("Not certified")
    page.locator("#ways").get_by_role("link", name="Never automate it").click()
    expect(page.locator(".lead")).to_contain_text("about 83.3% of cases")
    expect(page.locator("#classes tr", has_text="left to people").locator("th")).to_have_text("c")

    for label, amount in [("Cases a month", "480"), ("A person handling one", "2"), ("One mistake", "9")]:
        page.get_by_label(label).fill(amount)
    page.get_by_role("button", name="Work it out").click()
    expect(page.get_by_text("saves about $800.00 a month")).to_be_visible()
    expect(page.locator("#savings-chart .point")).to_have_count(1)

    box, save = page.locator("#minimum"), page.get_by_role("button", name="Save as policy")
    box.fill("7")
    expect(save).to_be_disabled()
    expect(page.get_by_text("A threshold is a number from 0 to 1.")).to_be_visible()
    slow = []
    page.route(re.compile("/threshold/setting/"), lambda route: slow.append(route))
    with page.expect_request(re.compile("/threshold/setting/")):
        box.fill("0.55")
    page.get_by_label("Name of the policy").press("Enter")
    expect(save).to_be_disabled()
    slow[0].continue_()
    save.click()
    expect(page.locator(".lead")).to_contain_text(
        "score of 0.55 or more. A pick of “c” always goes to a person."
    )
    page.get_by_role("link", name=re.compile(r"^run \d+")).click()
    expect(box).to_have_value("0.55")
