"""The five steps, on the home page and in the top bar."""

import re

import pytest

from evalsite.steps import place_of
from tests.judgments.purposes.guarded import Guarded, clean_traffic


def links_in(page):
    return set(re.findall(r'<a [^>]*href="(/[^"]*)"', page))


def done(client):
    return [each.step.title for each in client.get("/").context["steps"] if each.is_done]


def test_every_link_on_a_viewers_first_page_opens(signed_in):
    viewer = signed_in("viewer")
    page = viewer.get("/").text
    assert "ask an admin to make you an editor" in page
    assert {link: viewer.get(link).status_code for link in links_in(page)} == dict.fromkeys(links_in(page), 200)


def test_an_editors_first_page_offers_the_examples(signed_in):
    assert "/examples/refund-guard/" in signed_in("editor").get("/").text


def test_only_what_was_done_is_ticked_and_an_override_is_no_sign_off(signed_in, api):
    guard, viewer = Guarded(api("admin")), signed_in("viewer")
    guard.send(*clean_traffic())
    assert guard.page not in links_in(viewer.get("/purposes/?ready=1").text)

    guard.call("POST", "/override", reason="For a day.")
    assert done(viewer) == ["Watch in SHADOW"]
    assert viewer.get("/").context["next_step"].step.title == "Sign off"
    assert guard.page in links_in(viewer.get("/purposes/?ready=1").text)


def test_a_purpose_reaches_the_last_step_when_its_gate_opens(signed_in, api):
    guard, viewer = Guarded(api("admin")), signed_in("viewer")
    guard.open_the_gate()
    assert guard.page in links_in(viewer.get("/purposes/?ready=1").text)
    guard.enforce()
    assert done(viewer) == ["Watch in SHADOW", "Sign off"]
    assert re.search(r'aria-current="step">\s*<span[^>]*><b>(\d)', viewer.get(guard.page).text)[1] == "5"


@pytest.mark.parametrize(
    ("address", "title"),
    [
        ("/drafts/1/label/", "Bring cases"),
        ("/runs/1/cases/", "Compare backends"),
        ("/runs/1/threshold/cases/", "Choose a threshold"),
        ("/purposes/1/review/", "Watch in SHADOW"),
        ("/purposes/1/enforce/", "Sign off"),
        ("/verdicts/", None),
    ],
)
def test_a_page_knows_its_step(address, title):
    step, _ = place_of(address, is_signing=False)
    assert (step and step.title) == title
