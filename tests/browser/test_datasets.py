from playwright.sync_api import expect

from tests.install import wait_for
from tests.perf.inputs import write_cases

TICKETS = "Betreff;Anliegen;Team\n" + "".join(f"Paket {n};Wo ist es, bitte?;versand\n" for n in range(30))


def drop(page, name, text):
    files = page.evaluate_handle(
        """([name, text]) => {
            const files = new DataTransfer();
            files.items.add(new File([text], name));
            return files;
        }""",
        [name, text],
    )
    page.locator(".drop-zone").dispatch_event("drop", {"dataTransfer": files})


def test_a_dropped_file_is_mapped_previewed_stored_searched_and_deleted(page):
    page.goto("/datasets/new/")
    drop(page, "anfragen.csv", TICKETS)
    expect(page.get_by_text("No column is known to hold the input")).to_be_visible()

    page.get_by_label("Betreff").select_option(label="Input (is sent)")
    expect(page.locator(".excerpt").first).to_have_text("Paket 0")
    page.get_by_label("Team").select_option(label="Label")
    expect(page.locator(".withheld").first).to_contain_text("label versand")
    page.get_by_label("Anliegen").select_option(label="Input (is sent)")
    expect(page.locator(".excerpt").first).to_contain_text('"Anliegen": "Wo ist es, bitte?"')
    page.get_by_role("button", name="Store the cases").click()

    expect(page.get_by_role("heading", name="anfragen v1")).to_be_visible()
    expect(page.get_by_role("region", name="Splits")).to_contain_text("calibration")
    page.get_by_label("Search").fill("paket 29")
    page.keyboard.press("Enter")
    expect(page.get_by_text("1 of 30")).to_be_visible()

    page.get_by_role("link", name="Delete this version").click()
    page.get_by_role("button", name="Delete for good").click()
    expect(page.get_by_text("Deleted anfragen v1.")).to_be_visible()


def test_a_bad_file_names_its_lines_and_takes_a_corrected_one(page):
    page.goto("/datasets/new/")
    drop(page, "fehler.jsonl", '{"input": "a"}\n{"input": \n')
    expect(page.get_by_role("alert")).to_contain_text("line 2: This is not valid JSON")

    drop(page, "fehler.jsonl", '{"input": "a"}\n{"input": "b"}\n')
    expect(page.locator(".excerpt")).to_have_text(["a", "b"])


def test_a_large_file_is_stored_by_a_worker_though_its_tab_is_closed(page, site, tmp_path):
    cases = write_cases(tmp_path / "archive.jsonl", 5_000)
    page.goto("/datasets/new/")
    page.locator("input[type=file]").set_input_files(cases)
    with page.expect_response("**/datasets/imports/*/") as progress:
        page.get_by_role("button", name="Store the cases").click()
    page.close()

    with site.api() as api:
        wait_for(lambda: any(each["name"] == "archive" for each in api.get("/datasets").json()))
    later = page.context.new_page()
    later.goto(progress.value.url)
    expect(later.get_by_role("heading", name="archive v1")).to_be_visible()
    expect(later.locator(".lead")).to_contain_text("5,000")
