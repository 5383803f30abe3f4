import pytest

from judgments.core.errors import InputError
from tests.judgments.core.areas.harness import area, example, judged, outcome, play

browser = area("browser")
LINK = {"id": "link2", "label": "Prices", "href": "/prices"}


def case(**changes):
    return example("browser", "prices-behind-link", **changes)


@pytest.mark.parametrize(
    ("operation", "target", "expected", "score"),
    [
        (("CLICK", 0.8), ("link2", 0.9), "CLICK link2", 0.8),
        (("CLICK", 0.79), "link2", "abstained", 0.79),
        ("CLICK", ("link2", 0.79), "abstained", 0.79),
        ("CLICK", "none", "abstained", None),
        (("DONE", 0.9), ("link2", 0.3), "DONE", 0.9),
    ],
)
def test_it_gates_on_the_probability_of_each_pick(operation, target, expected, score):
    item = judged(browser, case(), {"operation": operation, "click_target": target})["action"]
    assert (outcome(item), item.score) == (expected, score)


def test_it_offers_only_what_the_page_allows():
    questions = play(browser, example("browser", "list-continues"))[1]["action"].questions
    assert {name: asked.options for name, asked in questions.items()} == {
        "operation": ["SCROLL_DOWN", "WAIT", "DONE", "BLOCKED"]
    }


def test_the_links_are_in_the_state_and_among_the_options():
    request = play(browser, case(links=[LINK]))[1]["action"]
    assert request.state["page"]["links"] == [LINK]
    assert request.questions["click_target"].criteria["link2"] == "The link “Prices” (/prices)"


def test_a_request_too_large_to_send_is_an_error():
    huge = case(links=[LINK | {"label": "x" * 16_000}])
    assert browser.next_requests(huge.input, {}) == {}
    assert browser.items(huge, {})[0].status == "error"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"links": [LINK, LINK]}, "used twice"),
        ({"links": [LINK | {"id": "none"}]}, "stands for no link"),
        ({"links": [LINK | {"id": "a b"}]}, r"links\[0\].id"),
        ({"expectedTarget": "link9"}, "not a link of this page"),
        ({"expectedTarget": None}, "CLICK needs a target"),
        ({"expectedOperation": "DONE"}, "no other operation takes one"),
        ({"expectedOperation": "SCROLL_UP", "expectedTarget": None}, "not possible on this page"),
    ],
)
def test_it_refuses_a_case_that_contradicts_itself(change, message):
    with pytest.raises(InputError, match=message):
        browser.items(case(**change), {})
