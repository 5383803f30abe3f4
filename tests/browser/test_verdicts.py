from playwright.sync_api import expect

DOCUMENT = """\
### RULE-1
**MUST NOT** refund an order that has shipped.
**Reason:** shipped goods go through returns.

### RULE-2
**MAY** thank the customer.
{reason}

### UC1-AC1: Explain a refusal
If a refund is refused, then the assistant shall say why.
"""


def test_pasted_requirements_lead_to_a_verdict(page, site, stand_in):
    stand_in.delay_ms = 800
    stand_in.answer = lambda state, name, question: 0.95 if name == "RULE-1" else 0.5
    saved = {"name": "merge-judge", "protocol": "systemone", "model": stand_in.model, "url": stand_in.url}
    site.api().post("/backends", json=saved).raise_for_status()

    page.goto("/verdicts/")
    page.get_by_role("link", name="Add requirements").click()
    page.get_by_label("Requirements in Markdown").fill(DOCUMENT.format(reason=""))
    page.get_by_role("button", name="Read the requirements").click()
    expect(page.get_by_role("alert")).to_contain_text("line 5: RULE-2 has no reason")
    page.get_by_label("Requirements in Markdown").fill(DOCUMENT.format(reason="**Reason:** manners."))
    page.get_by_role("button", name="Read the requirements").click()
    page.get_by_role("checkbox", name="RULE-2").uncheck()
    page.get_by_role("button", name="Save the requirements").click()

    page.get_by_label("Evidence").fill("if order.shipped: return Refused()")
    page.get_by_label("merge-judge", exact=True).check()
    page.get_by_role("button", name="Ask for a verdict").click()
    expect(page.get_by_role("progressbar")).to_be_visible()
    expect(page.get_by_role("region", name="Conclusion")).to_contain_text("INCONCLUSIVE")
    expect(page.get_by_role("region", name="Reliance")).to_contain_text("ESCALATE")
    expect(page.locator(".members h3")).to_have_text(["UC1-AC1", "RULE-1"])

    page.get_by_text("Decide for yourself").click()
    page.get_by_label("Your reason").fill("I read the diff.")
    page.get_by_label("Your reason").press("Enter")
    page.get_by_role("button", name="Rely on it").click()
    expect(page.get_by_role("region", name="Reliance")).to_contain_text("I read the diff.")
    expect(page.get_by_role("heading", level=1)).to_contain_text("not approved")
    expect(page.get_by_role("region", name="Reliance").locator(".badge").first).to_have_text("RELY")
    assert stand_in.count == 2
