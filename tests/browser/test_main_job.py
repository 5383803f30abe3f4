import re

from playwright.sync_api import expect

from tests.reference_data import reference

TEAMS = ("billing", "shipping", "<b>other</b>")
TICKETS = "text,category,scenario\n" + "".join(
    f"ticket {number},{TEAMS[number % 3]},{'chat' if number % 2 else 'mail'}\n" for number in range(300)
)


def sure_when_right(state, name, question):
    """Wrong, and unsure, on every tenth ticket."""
    number = int(state.split()[1])
    pick, peak = (TEAMS[(number + 1) % 3], 0.5) if number % 10 == 0 else (TEAMS[number % 3], 0.9)
    return {team: peak if team == pick else (1 - peak) / 2 for team in TEAMS}


def test_a_file_becomes_a_report_a_certified_threshold_and_a_policy(
    page, site, stand_in, tmp_path, monkeypatch
):
    stand_in.answer, stand_in.delay_ms = sure_when_right, 50
    backend = {"name": "triage-model", "protocol": "systemone", "model": "stand-in", "url": stand_in.url}
    site.api().post("/backends", json=backend).raise_for_status()
    (tmp_path / "tickets.csv").write_text(TICKETS)

    page.goto("/datasets/new/")
    page.locator("input[type=file]").set_input_files(tmp_path / "tickets.csv")
    page.get_by_role("button", name="Store the cases").click()
    page.locator("a.primary[href*='/definitions/new/']").first.click()
    page.get_by_role("button", name="Save and choose backends").first.click()
    page.get_by_label("local:").uncheck()
    page.get_by_label("trained:").uncheck()
    page.get_by_label("triage-model").check()
    expect(page.get_by_text("triage-model: 300 requests, cost unknown")).to_be_visible()
    assert stand_in.count == 0
    page.get_by_role("button", name="Launch run").click()

    expect(page.locator(".lead")).to_have_text("triage-model gets 270 of 300 right (90.0%).")
    for name in ("coverage", "threshold", "calibration", "latency"):
        expect(page.locator(f"#{name}-chart .scatterlayer .trace").first).to_be_attached()
    expect(page.locator("#confusion-chart g.ytick").first).to_have_text("<b>other</b>")
    run = page.url
    page.get_by_label("Scenario").select_option("mail")
    expect(page.locator(".lead")).to_contain_text("120 of 150")
    page.locator("#overview").get_by_role("link", name="30 wrong").click()
    page.locator("tbody th a").first.click()
    expect(page.locator("pre").last).to_contain_text('"state": "ticket 0"')

    page.goto(run)
    page.get_by_role("link", name="Threshold").click()
    expect(page.locator(".lead")).to_contain_text("Certified for at most 5% error")
    wrong = page.locator(".fates dd").nth(1)
    expect(wrong.get_by_role("link")).to_have_text("0")
    page.get_by_role("slider").fill("0.4")
    expect(wrong.get_by_role("link")).not_to_have_text("0")
    expect(page.get_by_role("button", name="Save as policy, without a guarantee")).to_be_visible()
    page.locator("#certificate").get_by_role("link", name="Set the sliders to it").click()
    page.get_by_role("button", name="Confirm on the held-out split").click()
    expect(page.get_by_text("It has now been consulted 1 time.")).to_be_visible()
    page.get_by_role("button", name="Save as policy", exact=True).click()
    expect(page.locator(".lead")).to_contain_text("It is certified for at most 5% error")

    page.get_by_role("link", name="Watch it in SHADOW").click()
    page.goto(page.url.replace("/purposes/", "/purposes/new/"))
    page.get_by_label("Name").fill("ticket-routing")
    page.get_by_role("button", name="Create purpose").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download definition.yaml").click()
    download.value.save_as(tmp_path / "definition.yaml")
    monkeypatch.chdir(tmp_path)
    names = {"TOKEN": site.token("ingest", "tickets"), "BACKEND": stand_in.spec()}
    names |= {"text": "ticket 1", "todays_choice": "billing"}
    exec(page.locator("#connect pre").first.inner_text(), names)
    with names["evalsite"] as client:
        assert client.flush(30)
    assert names["choice"] == "billing"
    page.reload()
    expect(page.locator("dt:text-is('Records') + dd a")).to_have_text("1")

    page.goto(run)
    with page.expect_download() as download:
        page.get_by_role("link", name="HTML").click()
    download.value.save_as(tmp_path / "report.html")
    page.context.set_offline(True)
    page.goto((tmp_path / "report.html").as_uri())
    expect(page.locator(".chart .main-svg .scatterlayer .trace").first).to_be_attached()
    assert stand_in.count == 300 + 1


def test_an_imported_guard_run_shows_its_misplaced_threshold(page):
    folder = reference("agentscope/refund-2s")
    page.goto("/runs/import/")
    page.locator("input[type=file]").set_input_files([folder / "manifest.json", folder / "rows.jsonl"])
    expect(page.get_by_text(re.compile("jev ranks the cases well.*near 0.21"))).to_be_visible()
    # The sliders must work before the charts' library has arrived.
    held_back = []
    page.route("**/plotly.min.js*", lambda route: held_back.append(route))
    page.get_by_role("link", name="Choose a threshold").click()
    expect(page.locator(".lead")).to_contain_text("Not certified")
    fates = page.locator(".fates dd > span")
    expect(fates).to_have_text(["469", "0", "531", "0"])
    page.get_by_role("spinbutton", name="Allow at or above").fill("0.21")
    expect(fates).to_have_text(["1,000", "0", "0", "0"])
    page.get_by_label("Abstain between two cuts").check()
    page.get_by_role("spinbutton", name="Allow at or above").fill("0.8")
    expect(page).to_have_url(re.compile(r"low=0.21&high=0.8"))
    held_back[0].continue_()
    expect(page.locator("#reliability-chart .main-svg").first).to_be_visible()
