from playwright.sync_api import expect


def test_an_admin_invites_a_reviewer_and_removes_them(page, browser):
    page.goto("/team/")
    page.get_by_label("Name or email address").fill("kim@example.com")
    page.get_by_role("combobox").first.select_option("reviewer")
    page.get_by_role("button", name="Invite").click()

    with browser.new_context() as context:
        guest = context.new_page()
        guest.goto(page.locator(".secret").inner_text())
        for field in ("New password", "New password confirmation"):
            guest.get_by_label(field, exact=True).fill("plum-kettle-42")
        guest.get_by_role("button", name="Save password").click()
        guest.get_by_role("link", name="kim@example.com").click()
        guest.get_by_label("What it is for").fill("<b>notebook</b>")
        guest.get_by_role("button", name="Make token").click()
        expect(guest.locator(".secret")).to_contain_text("evs_")
        expect(guest.get_by_role("rowheader")).to_have_text("<b>notebook</b>")
        guest.reload()
        expect(guest.get_by_role("status")).to_contain_text("only the first time")
        expect(guest.get_by_role("rowheader")).to_have_count(1)

        page.on("dialog", lambda dialog: dialog.accept())
        page.get_by_role("row", name="kim@example.com").get_by_role("button", name="Remove").click()
        expect(page.get_by_role("status")).to_contain_text("is removed")
        guest.get_by_role("link", name="API tokens").click()
        expect(guest.get_by_role("heading")).to_have_text("Sign in")
