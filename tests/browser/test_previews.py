"""The previews keep what their user said."""

from playwright.sync_api import expect

from tests.browser.test_datasets import drop

ROWS = "text,label,checked\nLate,bill,ship\nTwice,ship,bill\n"


def choose(page, label, option):
    with page.expect_response(lambda response: "map=" in response.url):
        page.get_by_label(label, exact=True).select_option(label=option)
    expect(page.locator(".htmx-request")).to_have_count(0)


def test_the_columns_and_name_outlast_a_reload_a_corrected_file_and_a_new_version(page):
    page.goto("/datasets/new/")
    drop(page, "first.csv", ROWS + "a,b,c,d\n")
    expect(page.get_by_role("alert")).to_contain_text("there may be more")
    choose(page, "label", "Not used")
    choose(page, "checked", "Label")
    page.reload()
    expect(page.get_by_label("checked")).to_have_value("expected=checked")

    page.get_by_label("Name of the dataset").fill("kept")
    drop(page, "second.csv", ROWS)
    expect(page.get_by_role("heading", name="second.csv")).to_be_visible()
    expect(page.locator(".withheld").first).to_contain_text("label ship")
    page.get_by_role("button", name="Store the cases").click()
    expect(page.get_by_role("heading", name="kept v1")).to_be_visible()

    page.go_back()
    page.reload()
    expect(page.get_by_text("That file is stored already.")).to_be_visible()
    expect(page.get_by_text("Nothing was stored")).to_have_count(0)

    page.goto("/datasets/new/?name=kept")
    drop(page, "third.csv", ROWS + "Open,bill,ship\n")
    expect(page.get_by_text("as in the last version")).to_be_visible()
    expect(page.locator(".withheld").first).to_contain_text("label ship")


def test_an_import_asks_what_only_its_owner_knows_and_keeps_the_answers(page, tmp_path):
    path = tmp_path / "mail.csv"
    path.write_bytes("text,label,answer,x\nÉ,spam,ham,1\nb,ham,ham,2\nc,NA,spam,3\n".encode("cp1252"))
    page.goto("/runs/import/")
    page.locator("input[type=file]").set_input_files(path)
    expect(page.get_by_role("alert")).not_to_contain_text("--encoding")
    page.get_by_label("Encoding").select_option("cp1252")
    expect(page.get_by_role("cell", name="É")).to_be_visible()
    page.get_by_label("“NA” means that the case has no label").click()
    page.get_by_label("The label that counts as yes").fill("spam")
    page.get_by_label("Name of the backend").click()

    expect(page.get_by_role("radio")).to_have_count(2)
    expect(page.get_by_role("radio", checked=True)).to_have_count(0)
    page.get_by_role("radio", name="ham").check()
    choose(page, "x", "Latency in ms")
    expect(page.get_by_role("radio", name="ham")).to_be_checked()
    page.get_by_role("button", name="Import the results").click()
    expect(page.get_by_text("The action goes ahead when the answer is “ham”")).to_be_visible()
