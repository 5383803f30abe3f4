"""The labelling screen under hurried fingers and a failing network."""

import pytest
from playwright.sync_api import expect

from tests.browser.checks import PHONE, SIDEWAYS, violations
from tests.install import wait_for

TOPICS = ["card", "cash", "top_up", "transfer", "pin", "refund", "exchange"]
TROUBLES = [
    "arrival",
    "blocked",
    "declined",
    "failed",
    "fee",
    "limit",
    "lost",
    "pending",
    "swallowed",
    "twice",
    "x",
]
MANY = {f"{topic}_{trouble}": f"About a {topic}: {trouble}" for topic in TOPICS for trouble in TROUBLES}
URGENT = {"type": "noul", "instructions": "Is it urgent?"}


class Desk:
    def __init__(self, page, site, name, question, cases=12):
        self.page, self.api = page, site.api()
        rows = "text\n" + "".join(f"message {number}\n" for number in range(cases))
        dataset = self.api.post("/datasets", files={"file": (f"{name}.csv", rows.encode())}).json()["id"]
        self.draft = f"/drafts/{self.api.post(f'/datasets/{dataset}/draft').json()['id']}"
        definition = self.api.post("/definitions", json={"name": name, "questions": {"q": question}}).json()
        self.api.put(f"{self.draft}/definition", json={"definition": definition["id"]}).raise_for_status()
        page.goto(f"{self.draft}/label/")

    @property
    def shown(self):
        return int(self.page.locator("[data-input]:visible").inner_text().split()[-1])

    def changes(self):
        return [
            (each["position"], each["label"])
            for each in self.api.get(f"{self.draft}/changes").json()["changes"]
        ]

    def holds(self, changes):
        wait_for(lambda: len(self.changes()) >= len(changes))
        assert self.changes() == changes


@pytest.fixture
def yes_no(page, site, request):
    return Desk(page, site, request.node.name, URGENT)


@pytest.fixture
def many(page, site, request):
    return Desk(page, site, request.node.name, {"type": "choice", "instructions": "Which?", "criteria": MANY})


def test_undo_and_a_key_change_the_last_item_and_never_the_next(page, yes_no):
    first = yes_no.shown
    page.keyboard.type("uy")
    expect(page.get_by_text("There is no earlier label")).to_be_visible()
    page.keyboard.press("Escape")
    page.keyboard.type("yun")
    second = yes_no.shown
    page.keyboard.type("wnot sure, you know\n")
    assert yes_no.shown == second
    for _ in range(5):
        page.keyboard.down("y")
    page.keyboard.up("y")
    page.keyboard.press("0")
    third = wait_for(lambda: yes_no.changes()[3:])[0][0]
    yes_no.holds([(first, "yes"), (first, "no"), (second, "yes"), (third, None)])
    assert yes_no.api.get(f"{yes_no.draft}/changes").json()["changes"][2]["note"] == "not sure, you know"


def test_a_few_letters_and_enter_choose_among_many(page, many):
    given = []
    for typed, label in [("card arr", "card_arrival"), ("tul", "top_up_lost"), ("refundf", "refund_fee")]:
        given.append((many.shown, label))
        page.keyboard.type(f"{typed}\n\n")
    waiting = many.shown
    page.keyboard.type("ucard\n")
    page.keyboard.press("Escape")
    page.get_by_label("Why?").press("Enter")
    page.keyboard.press("Enter")
    page.keyboard.press("ArrowLeft")
    page.keyboard.type("pin lost\n")
    assert many.shown == waiting
    many.holds([*given, (given[-1][0], "pin_lost")])


def test_labels_outlast_lost_answers_and_a_reload(browser, site, admin_session):
    with browser.new_context(base_url=site.url, storage_state=admin_session) as context:
        page = context.new_page()
        page.on("dialog", lambda dialog: dialog.accept())
        desk, given = Desk(page, site, "offline", URGENT), []
        expect(page.get_by_role("option", name="yes")).to_be_visible()

        def lose_the_answer(route):
            if route.request.method == "GET":
                return route.continue_()
            if route.request.resource_type == "fetch":
                route.fetch()
            return route.abort()

        page.route("**/label/", lose_the_answer)
        for key, label in [("y", "yes"), ("n", "no")] * 2:
            given.append((desk.shown, label))
            page.keyboard.press(key)
        # No item is left on the screen, so these label nothing.
        page.keyboard.type("yyy")
        expect(page.locator("[data-failure]")).to_contain_text("4 labels are kept")
        page.reload()
        page.unroute_all(behavior="ignoreErrors")
        expect(page.locator("[data-progress] dd")).to_contain_text("4of 12")
        assert sorted(desk.changes()) == sorted(given)


def test_the_input_stays_in_view_on_a_phone_and_the_screen_is_accessible(page, many):
    page.set_viewport_size(PHONE)
    expect(page.get_by_role("option", name="card_arrival")).to_contain_text("About a card: arrival")
    page.get_by_role("option", name="exchange_x").scroll_into_view_if_needed()
    expect(page.locator("[data-input]")).to_be_in_viewport(ratio=1)
    assert page.evaluate(SIDEWAYS) == 0
    assert violations(page) == []
    page.emulate_media(color_scheme="dark")
    page.get_by_role("option", name="exchange_x").dblclick()
    page.keyboard.press("ArrowLeft")
    page.keyboard.type("fee")
    assert violations(page) == []
    assert [label for _, label in wait_for(many.changes)] == ["exchange_x"]


def test_a_file_without_labels_leads_to_a_question_and_a_labelled_version(page, site):
    dataset = site.api().post("/datasets", files={"file": ("inbox.csv", b"text\nwhere is it\npay me back\n")})
    page.goto(f"/datasets/{dataset.json()['id']}/")
    page.get_by_role("button", name="Label cases").click()
    if "/question/" not in page.url:
        page.get_by_role("link", name="Write the question").click()
    page.goto(f"{page.url}?as=text")
    page.locator("textarea").fill(
        "questions: {team: {type: choice, criteria: {shipping: Parcels, billing: Money}}}"
    )
    page.get_by_role("button", name="Save and label").last.click()
    for _ in range(2):
        page.keyboard.press("2" if "pay" in page.locator("[data-input]:visible").inner_text() else "1")
    page.locator("[data-finished]").get_by_role("link", name="See the draft").click()
    page.get_by_role("button", name="Publish as the next version").click()
    expect(page.get_by_text("Published inbox v2")).to_be_visible()
    expect(page.get_by_text("2 labels: labelled in random order")).to_be_visible()
