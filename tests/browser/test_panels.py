import json

from playwright.sync_api import expect


def test_a_cascade_is_added_and_removed_on_the_comparison_page(page, site, tmp_path):
    probabilities = {"cheap": [0.9, 0.55, 0.1], "dear": [0.1, 0.1, 0.1]}
    rows = [
        {"id": f"panel-{at}", "backend": name, "expected": label, "probability": own[at]}
        for name, own in probabilities.items()
        for at, label in enumerate(["yes", "no", "no"])
    ]
    (tmp_path / "two.jsonl").write_text("\n".join(map(json.dumps, rows)))
    page.goto(f"/runs/{site.install.json('import-results', tmp_path / 'two.jsonl')['run']}/")

    page.get_by_text("Panels and cascades").click()
    page.get_by_label("No below").first.fill("0.2")
    page.get_by_role("button", name="Add to the comparison").click()
    expect(page.get_by_role("alert")).to_contain_text("needs both its cuts")
    page.get_by_label("Yes from").first.fill("0.8")
    page.get_by_role("button", name="Add to the comparison").click()
    cascade = page.locator("#overview tr", has_text="cascade")
    expect(cascade).to_contain_text("3/3")

    page.get_by_text("Panels and cascades").click()
    page.get_by_role("button", name="Remove cascade").click()
    expect(cascade).to_have_count(0)
