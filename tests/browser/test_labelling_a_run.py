import re

from playwright.sync_api import expect

TEAMS = ("billing", "shipping", "returns")
MESSAGES = "text\n" + "".join(f"message {number}\n" for number in range(200))


def sure_when_right(state, name, question):
    number = int(state.split()[1])
    pick, peak = (number, 0.99 - number / 1000) if number < 150 else (number + 1, 0.5)
    return {team: peak if team == TEAMS[pick % 3] else (1 - peak) / 2 for team in TEAMS}


def test_unlabelled_messages_reach_a_certified_policy_by_labelling_alone(page, site, stand_in, tmp_path):
    stand_in.answer = sure_when_right
    backend = {"name": "mailroom-model", "protocol": "systemone", "model": "stand-in", "url": stand_in.url}
    site.api().post("/backends", json=backend).raise_for_status()
    (tmp_path / "mailroom.csv").write_text(MESSAGES)

    page.goto("/datasets/new/")
    page.locator("input[type=file]").set_input_files(tmp_path / "mailroom.csv")
    page.get_by_role("button", name="Store the cases").click()
    expect(page.get_by_role("link", name="Next: write the question")).to_be_visible()
    page.get_by_role("link", name="Next: write the question").click()
    page.get_by_label("What is asked").fill("Which team should reply?")
    page.get_by_label("Options", exact=True).fill("\n".join(TEAMS))
    page.get_by_role("button", name="Save and choose backends").first.click()
    page.get_by_label("mailroom-model").check()
    page.get_by_label("local:").uncheck()
    expect(page.get_by_text("mailroom-model: 200 requests")).to_be_visible()
    page.get_by_role("button", name="Launch run").click()

    page.get_by_role("link", name="Next: label the cases that count").click()
    page.get_by_label("Highest error").fill("20")
    page.get_by_role("button", name="Start labelling").click()
    share, reading = page.locator("[data-certified]"), page.get_by_role("region", name="Input")
    expect(share).to_contain_text("0 of 200")
    for given in range(1, 31):
        number = int(reading.inner_text().split()[-1])
        page.get_by_role("option", name=TEAMS[number % 3]).click()
        expect(page.locator("[data-labels]")).to_have_text(str(given))
    expect(share).to_contain_text(re.compile(r"%\s*[1-9]\d of 200"))

    page.get_by_role("link", name="Stop and save a policy").click()
    expect(page.locator(".lead")).to_contain_text("Certified for at most 20% error")
    page.get_by_role("button", name="Save as policy").click()
    expect(page.locator(".lead")).to_contain_text("It is certified for at most 20% error")
    page.get_by_role("link", name="Watch it in SHADOW").click()
    page.goto(page.url.replace("/purposes/", "/purposes/new/"))
    page.get_by_label("Name").fill("mailroom-routing")
    page.get_by_role("button", name="Create purpose").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("mailroom-routing")
    assert stand_in.count == 200
