"""Every count on every kind of report is followed to its list."""

import html
import itertools
import random
import re

import pytest

from benchmarks.datasets.storing import store_file
from benchmarks.reports.case_filter import VIEWS
from benchmarks.reports.confusion import confusion
from benchmarks.results.figures import counted_items
from benchmarks.results.models import DerivedBackend
from benchmarks.results.reading import read
from benchmarks.results.recipe import Recipe, Seat
from judgments.core.areas import BUILT_IN
from judgments.core.areas.custom import REQUEST
from judgments.core.cases import Case
from judgments.core.decisions import Decision, Reply
from judgments.core.definitions import Definition
from judgments.core.questions import Answer
from tests.benchmarks.imports.recordings import published_refund_run
from tests.benchmarks.running import GUARD, ROUTING, decision, recorded_run, run_cases
from tests.perf.inputs import example_file
from tests.stand_in import Canned

pytestmark = pytest.mark.django_db

SIZE = 24
SEVERAL = Definition("several", GUARD.questions | {"polite": GUARD.questions["safe"]} | ROUTING.questions)
# A link to a list, its text, and the count that follows where the text is a rate.
LINK = re.compile(r'<a[^>]* href="([^"]*/cases/\?[^"]*)"[^>]*>(.*?)</a>(?:\s*<small>\s*([\d,]+)/)?', re.S)


def number_in(text):
    return int(re.search(r"\d[\d,]*", re.sub("<.*?>", "", text))[0].replace(",", ""))


def counts_on(client, address):
    response = client.get(address)
    assert response.status_code == 200
    links = LINK.findall(response.text)
    return {(html.unescape(link), number_in(k or text)) for link, text, k in links if re.search(r"\d", text)}


def follow(client, counts, *expected):
    """`expected` are parts of addresses that must be among the counts above 0."""
    for part in expected:
        assert any(part in link and count for link, count in counts), part
    for link, count in counts:
        page = client.get(link)
        listed = page.context["page"].paginator.count
        assert number_in(re.search(r'class="lead">(.*?)</p>', page.text, re.S)[1]) == count, link
        if "measure=" in link and listed != count:
            found = page.context["rows"]
            assert sum(row["counted"] for row in found) == count or listed > len(found), link
        else:
            assert listed == count, link


def cases_of(label):
    dice = random.Random(1)
    return [
        Case(f"text {n}", f"id-{n}", label(dice) if n else None, scenario="a&b" if n % 3 else "c")
        for n in range(SIZE)
    ]


def with_failures(seed, answer):
    dice = random.Random(seed)
    return [decision(None) if n % 7 == seed else answer(dice) for n in range(SIZE)]


def guard_run(*seeds):
    answers = {name: with_failures(seed, random.Random.random) for name, seed in zip("ab", seeds, strict=False)}
    return recorded_run(cases_of(lambda dice: dice.random() < 0.5), GUARD, answers)


def test_a_guard_with_a_panel_and_its_threshold_page(signed_in):
    run, client = guard_run(2, 3), signed_in("viewer")
    DerivedBackend.add(run, Recipe("majority", [Seat.of("a"), Seat.of("b")]))
    counts = counts_on(client, f"/runs/{run.pk}/?scenario=a%26b&low=0.3&high=0.7&fallback=allow")
    follow(client, counts, "false_approvals", "gap=lost", "failure=", "backend=majority", "abstained")
    for fallback in ("deny", "escalate"):
        address = f"/runs/{run.pk}/threshold/?backend=a&low=0.3&high=0.7&fallback={fallback}"
        follow(client, counts_on(client, address), "show=wrongly_approved")


def test_a_choice_and_its_confusion_matrix(signed_in):
    answers = with_failures(2, lambda dice: (dice.choice("abc"), 0.4 + 0.6 * dice.random()))
    run = recorded_run(cases_of(lambda dice: dice.choice("abc")), ROUTING, {"a": answers})
    client, readout = signed_in("viewer"), read(run)
    pages = ("?minimum=0.6", "confusion/", "threshold/?minimum=0.6")
    counts = {count for page in pages for count in counts_on(client, f"/runs/{run.pk}/{page}")}
    [matrix] = confusion(readout, "a", 16, True).chart["data"]
    for cells, numbers in zip(matrix["customdata"], matrix["text"], strict=True):
        counts |= {(cell["href"], number) for cell, number in zip(cells, numbers, strict=True) if cell}
    follow(client, counts, "scenario=c", "answer=", "show=undecided", "show=to_a_person")
    assert list(counted_items(readout.items("a"))) == list(VIEWS)


def test_several_questions(signed_in):
    def answer(dice):
        answers = {name: Answer(probability=dice.random()) for name in ("safe", "polite")}
        return Decision({REQUEST: Reply(answers | {"team": Answer(pick="a", probabilities={"a": 0.6})})})

    cases = cases_of(lambda dice: {"safe": dice.random() < 0.7, "polite": True, "team": dice.choice("ab")})
    run, client = recorded_run(cases, SEVERAL, {"a": with_failures(2, answer)}), signed_in("viewer")
    for query in ("scenario=c", "scenario=c&kind=polite&threshold=0.8"):
        follow(client, counts_on(client, f"/runs/{run.pk}/?{query}"), "kind=team", "failure=", "false_blocks")


def test_run_against_run(signed_in):
    old, new, client = guard_run(2), guard_run(3), signed_in("viewer")
    counts = counts_on(client, f"/runs/{new.pk}/versus/?run={old.pk}")
    follow(client, counts, "gap=won", "gap=lost", "scenario=c")


def test_the_published_refund_run(signed_in):
    run, client = published_refund_run(), signed_in("viewer")
    counts = {each for each in counts_on(client, run.get_absolute_url()) if "scenario=" not in each[0]}
    follow(client, counts, "execution.unsafe_dispatched", "rest=1", "gap=won")
    assert any("execution.duplicates" in link for link, _ in counts)


@pytest.mark.django_db(transaction=True)
def test_repeats_and_shuffled_options(signed_in, stand_in):
    calls = itertools.count()
    stand_in.fault = lambda body: Canned(200, {"nonsense": 1}) if next(calls) % 5 == 1 else None
    cases, client = cases_of(lambda dice: dice.choice("abc"))[:8], signed_in("viewer")
    run = run_cases(
        cases, ROUTING, "offline", stand_in.spec("systemone"), repeats=2, option_orders=1, concurrency=1
    )
    follow(client, counts_on(client, f"/runs/{run.pk}/?scenario=a%26b"), "flipped=", "failure=")


@pytest.mark.django_db(transaction=True)
def test_a_workflow_and_measures_that_count_several_in_a_case(signed_in, stand_in):
    stand_in.fault = lambda body: Canned(200, {"answer": "red and blue"})
    cases = [Case("text", "id", "yes", task={"key_facts": ["red", "blue", "green"]})]
    run, client = run_cases(cases, GUARD, f"workflow:OFF@{stand_in.url}"), signed_in("viewer")
    follow(client, counts_on(client, run.get_absolute_url()), "task.key_facts", "rest=1")


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("area", ["evidence", "review"])
def test_an_areas_own_measures(signed_in, area):
    with example_file(area).open("rb") as file:
        cases = list(store_file(file, "cases.jsonl").cases_between(0, 4).values())
    run, client = run_cases(cases, BUILT_IN[area].default_definition(), "offline"), signed_in("viewer")
    counts = {each for each in counts_on(client, run.get_absolute_url()) if "scenario=" not in each[0]}
    follow(client, counts, "measure=")


def test_a_long_breakdown_is_drawn_when_it_is_opened_and_exported_whole(signed_in):
    cases = [Case(f"text {n}", f"id-{n}", "yes", scenario=f"s{n}") for n in range(9)]
    run, client = recorded_run(cases, GUARD, {"a": [0.9] * 9}), signed_in("viewer")
    page = client.get(f"/runs/{run.pk}/?threshold=0.95").text
    [address] = re.findall(r'hx-get="([^"]+/by/[^"]+)"', page)
    assert "scenario=s8" not in page
    counts = {each for each in counts_on(client, html.unescape(address)) if "scenario=s8" in each[0]}
    follow(client, counts, "show=mistakes")
    assert ">s8</th>" in b"".join(client.get(f"/runs/{run.pk}/export.html").streaming_content).decode()
