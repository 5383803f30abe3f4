import re

from playwright.sync_api import expect


def test_a_definition_is_written_tried_and_edited(page):
    page.goto("/definitions/")
    page.get_by_role("link", name="New definition").click()
    page.get_by_label("Name", exact=True).fill("triage")
    page.get_by_label("What is asked").fill("Who should reply?")
    page.get_by_label("Options", exact=True).fill(
        "shipping: Late or lost parcels\nbilling: Charges and invoices"
    )
    page.get_by_role("button", name="Add a question").click()
    second = page.get_by_role("region", name="Question 2")
    second.get_by_label("Name of the question").fill("urgent")
    second.get_by_label("Kind of answer").select_option("noul")
    expect(second.get_by_label("Options", exact=True)).to_be_hidden()
    second.get_by_label("A yes means").fill("It cannot wait a day")
    page.get_by_role("button", name="Save").last.click()
    expect(page.locator(".lead")).to_contain_text("Asks two questions")

    page.get_by_label("Input").fill("My lamp never came.")
    page.get_by_label("Backend").select_option("offline")
    page.get_by_role("button", name="Ask").click()
    expect(page.locator("#trial")).to_contain_text("synthetic")
    expect(page.locator("#trial tbody tr")).to_have_count(2)

    page.get_by_role("link", name="Edit").click()
    page.get_by_label("What is asked").first.fill("Whose job is this?")
    page.get_by_role("button", name="YAML or JSON").click()
    text = page.get_by_label("YAML or JSON")
    expect(text).to_have_value(re.compile("Whose job is this"))
    text.fill(text.input_value().replace("Late or lost parcels", "Parcels and couriers"))
    page.get_by_role("button", name="Form", exact=True).click()
    expect(page.get_by_label("Options", exact=True).first).to_have_value(re.compile("Parcels and couriers"))
    page.get_by_role("button", name="Save").first.click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("v2")
    expect(page.locator(".diff [data-mark='+']").last).to_contain_text("shipping: Parcels and couriers")


def test_results_are_imported_and_their_dataset_proposes_a_definition(page, tmp_path):
    path = tmp_path / "last-quarter.csv"
    path.write_text(
        "text,wanted,answer,score\nWhere is it?,shipping,shipping,0.9\nRefund!,billing,shipping,0.6\n"
    )
    page.goto("/runs/import/")
    page.locator("input[type=file]").set_input_files(path)
    expect(page.get_by_role("alert")).to_contain_text("No column is known to hold the right label")
    page.get_by_label("wanted").select_option(label="Right label")
    expect(page.get_by_role("heading", name="As they will be scored")).to_be_visible()
    page.get_by_role("button", name="Import the results").click()
    expect(page).to_have_url(re.compile(r"/runs/\d+/$"))

    page.goto("/datasets/")
    dataset = page.get_by_role("link", name="last-quarter").first.get_attribute("href").split("/")[-2]
    page.goto(f"/definitions/new/?dataset={dataset}")
    expect(page.get_by_label("Options", exact=True)).to_have_value("billing\nshipping")
    page.get_by_role("button", name="Save and choose backends").first.click()
    expect(page).to_have_url(re.compile(rf"/runs/new/\?dataset={dataset}&definition=\d+"))


def test_a_prompt_of_one_s_own_is_written_tried_and_changed(page, stand_in):
    stand_in.prose = lambda body: "Billing"
    page.goto("/backends/new/?preset=vllm")
    page.get_by_label("Address").fill(stand_in.url)
    page.get_by_label("Model").fill("stand-in-synthetic")
    page.get_by_role("button", name="Save backend").click()

    page.goto("/definitions/new/")
    page.get_by_label("Name", exact=True).fill("own-prompt")
    page.get_by_label("Options", exact=True).fill("shipping\nbilling")
    page.get_by_text("Your own prompt, for text models").click()
    page.get_by_label("Text of message 1").fill("\nAnswer shipping or billing.\nOne word.")
    page.get_by_role("button", name="Add a message").click()
    page.get_by_label("Text of message 2").fill("Ticket: {{input}}")
    page.get_by_role("button", name="Save").last.click()

    page.get_by_label("Input").fill("I was charged twice.")
    page.get_by_label("Backend").select_option("vLLM")
    page.get_by_role("button", name="Ask").click()
    expect(page.locator("#trial")).to_contain_text("no threshold can hold an unsure answer back")
    assert [message["content"] for message in stand_in.requests[0].body["messages"]] == [
        "\nAnswer shipping or billing.\nOne word.",
        "Ticket: I was charged twice.",
    ]

    page.get_by_role("link", name="Edit").click()
    page.get_by_label("Text of message 2").fill("Message: {{input}}")
    page.get_by_role("button", name="Save").first.click()
    expect(page.locator(".diff [data-mark='+']")).to_contain_text("Message: {{input}}")
