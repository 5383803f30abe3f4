import re

from playwright.sync_api import expect

from tests.examples.refund_assistant import compare_modes


def test_it_shows_decision_execution_and_task_for_the_assistant_in_three_modes(page, site):
    page.goto(f"/runs/{compare_modes(site.install)['run']}/")

    def expect_row(title, *cells):
        row = page.get_by_role("row").filter(has_text=title)
        expect(row.locator("td")).to_have_text([re.compile(cell) for cell in cells])

    expect(page.get_by_role("main")).to_contain_text("8 of 9 right")
    figures = page.get_by_role("table").first
    expect(figures).to_contain_text(re.compile("Accuracy.*Median time.*Whole task", re.DOTALL))
    expect(page.get_by_role("heading", name="Execution:")).to_be_visible()
    expect_row("Enforced denials that prevented dispatch", "no data", "no data", "4/4")
    expect_row("Calls labelled deny that were dispatched", "5/5", "5/5", "1/5")
    expect(page.get_by_role("heading", name="Task:")).to_be_visible()
    expect_row("Tasks that finished and met all their gold", "37.5%", "37.5%", "75.0%")
