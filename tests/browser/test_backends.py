from playwright.sync_api import expect

KEY = "sk-pasted-in-the-browser"


def test_an_admin_saves_tests_moves_and_deletes_a_backend(page, stand_in):
    stand_in.key = KEY
    page.goto("/backends/")
    page.get_by_role("link", name="JEV TypeSafe's decision model").click()
    page.get_by_label("Name", exact=True).fill("browser-backend")
    page.get_by_label("Address").fill(stand_in.url)
    page.get_by_label("Paste a key").fill(KEY)
    page.get_by_role("button", name="Save backend").click()
    card = page.locator(".saved-backend", has_text="browser-backend")
    card.get_by_role("button", name="Test connection").click()
    expect(card).to_contain_text("stand-in-synthetic answered a test question")

    card.get_by_role("link", name="Edit").click()
    assert KEY not in page.content()
    page.get_by_label("Address").fill(f"{stand_in.url}/elsewhere/v1")
    page.get_by_role("button", name="Save backend").click()
    expect(page.get_by_text("its key was dropped")).to_be_visible()
    card.get_by_role("button", name="Test connection").click()
    expect(card).to_contain_text("The server refused the key.")

    page.on("dialog", lambda dialog: dialog.accept())
    card.get_by_role("button", name="Delete").click()
    expect(page.get_by_text("Deleted browser-backend.")).to_be_visible()
    expect(card).to_have_count(0)
