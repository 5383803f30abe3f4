from playwright.sync_api import expect

from tests.stand_in import Canned

LABELS = ["billing", "shipping", "returns"]


def test_a_stopped_run_is_resumed_extended_and_rescored_without_paying_twice(page, site, stand_in):
    api, refusal = site.api(), Canned(403, {"error": {"message": "This gateway does not know you."}})

    def upload(labels):
        rows = "".join(f"reused text {at},{label}\n" for at, label in enumerate(labels))
        return api.post("/datasets", files={"file": ("reused.csv", f"input,expected\n{rows}")}).json()["id"]

    labels = LABELS * 10
    dataset = upload(labels)
    for wording in ("Which?", "Which topic?"):
        question = {"type": "choice", "instructions": wording, "criteria": dict.fromkeys(LABELS)}
        api.post("/definitions", json={"name": "reused", "questions": {"topic": question}}).raise_for_status()
    backend = {"name": "gateway", "protocol": "systemone", "url": stand_in.url, "model": "m"}
    api.post("/backends", json=backend).raise_for_status()
    stand_in.fault = lambda body: refusal

    page.goto(f"/runs/new/?dataset={dataset}&backends=gateway")
    expect(page.locator("[name=definition] option:checked")).to_have_text("reused v2")
    page.get_by_text("Compare several versions").click()
    page.get_by_role("checkbox", name="reused v1").check()
    page.get_by_role("button", name="Launch run").click()
    expect(page.get_by_text("gateway v1 stopped")).to_contain_text("This gateway does not know you.")
    stand_in.fault = lambda body: None
    page.get_by_role("button", name="Resume").click()
    page.get_by_role("link", name="Add a backend").wait_for()
    expect(page.get_by_role("button", name="Resume")).to_have_count(0)
    page.get_by_role("link", name="Add a backend").click()
    calls = stand_in.count
    page.get_by_role("checkbox", name="offline").check()
    expect(page.get_by_text(f"{2 * len(labels):,} requests")).to_be_visible()
    page.get_by_role("button", name="Launch run").click()
    expect(page.get_by_text("Replies reused from run")).to_be_visible()

    upload([LABELS[1], *labels[1:]])
    page.get_by_role("link", name="Score against a newer dataset version").click()
    expect(page.get_by_text("no backend is called")).to_be_visible()
    page.get_by_role("button", name="Score against reused v2").click()
    expect(page.get_by_text("1 case got another label")).to_be_visible()
    page.get_by_text("Every pause").click()
    page.get_by_role("button", name="Compare runs").click()
    expect(page.get_by_text("label differs between the runs")).to_be_visible()
    assert stand_in.count == calls
