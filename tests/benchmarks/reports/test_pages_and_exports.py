import csv
import html
import io
import json
import re

import pytest

from benchmarks.reports.charts import CHARTS
from judgments.core.cases import Case
from tests.benchmarks.running import GUARD, ROUTING, numbered_cases, recorded_run

pytestmark = pytest.mark.django_db

MARKUP = "</script><b>bold</b>"


@pytest.fixture
def run():
    cases = [Case(f"text {n}", f"id-{n}", n % 2 == 0, scenario=MARKUP if n < 4 else "items") for n in range(12)]
    cases[0].input, cases[1].input, cases[2].expected = "=1+1", {"z": 1, "a": "退款"}, None
    return recorded_run(cases, GUARD, {"a": [0.9] * 10 + [None] * 2, "items": [0.9, 0.1] * 6})


def exported(client, run, extension, query=""):
    return b"".join(client.get(f"/runs/{run.pk}/export.{extension}?{query}").streaming_content).decode()


def test_every_count_opens_exactly_its_cases(signed_in, run):
    client = signed_in("viewer")
    page = client.get(run.get_absolute_url()).text
    counts = re.findall(r'href="([^"]+)">\s*<i class="\w+"></i>(\d+)', page)
    assert len(counts) > 8
    for address, count in counts:
        assert client.get(html.unescape(address)).context["page"].paginator.count == int(count)


@pytest.mark.parametrize(
    ("query", "ids"),
    [
        ("show=false_blocks", ["id-10"]),
        ("failure=TIMEOUT", ["id-10", "id-11"]),
        ("search=退款", ["id-1"]),
        ("show=mistakes&threshold=0.95", ["id-0", "id-4", "id-6", "id-8"]),
        ("versus=items&gold=yes", ["id-10"]),
    ],
)
def test_cases_are_filtered(api, run, query, ids):
    found = api("viewer").get(f"/api/v1/runs/{run.pk}/cases?backend=a&{query}").json()
    assert [item["id"] for item in found["items"]] == ids


def test_users_text_stays_text(signed_in, run):
    client, address = signed_in(), run.get_absolute_url()
    pages = [client.get(f"{address}{page}").text for page in ("", "cases/", "cases/0/")]
    for page in [*pages, exported(client, run, "html")]:
        assert html.escape(MARKUP) in page
        assert MARKUP not in page


@pytest.mark.parametrize("query", ["threshold=2", "threshold=x", "low=0.2", "kind=none", "scenario=none"])
def test_a_bad_filter_gets_a_message(signed_in, run, query):
    assert signed_in().get(f"{run.get_absolute_url()}?{query}").status_code == 400


@pytest.mark.parametrize("extension", ["csv", "jsonl"])
@pytest.mark.parametrize("query", ["scenario=none", "split=none", "kind=none", "low=0.2&high=0.8"])
def test_an_export_refuses_what_the_report_refuses(signed_in, extension, query):
    run = recorded_run(numbered_cases("a"), ROUTING, {"a": [("a", 0.9)]})
    assert signed_in().get(f"/runs/{run.pk}/export.{extension}?{query}").status_code == 400


def test_a_csv_has_a_row_an_item_and_no_formula(signed_in, run):
    text = exported(signed_in(), run, "csv")
    rows = list(csv.DictReader(io.StringIO(text[1:])))
    assert text[0] == "\N{BYTE ORDER MARK}"
    assert len(rows) == 24
    assert [row["input"] for row in rows[:3]] == ["'=1+1", '{"z":1,"a":"退款"}', "text 2"]
    assert [rows[n]["outcome"] for n in (0, 1, 2, 11)] == ["correct", "mistake", "unlabelled", "error"]
    assert rows[0]["dataset_sha256"] == run.dataset.sha256


def test_jsonl_holds_each_record_with_its_case_as_given(signed_in, run):
    lines = [json.loads(line) for line in exported(signed_in(), run, "jsonl", "threshold=0.95").splitlines()]
    assert (len(lines), lines[0]["input"], lines[0]["items"][0]["answer"]) == (24, "=1+1", "no")
    assert lines[0]["replies"]["questions"]["answers"] == {"safe": {"probability": 0.9}}


def test_neither_charts_nor_queries_grow_with_the_run(signed_in, django_assert_max_num_queries):
    client, sizes = signed_in(), []
    for cases in (600, 6000):
        answers = [("abc"[n % 3], 0.4 + 0.6 * n / cases) for n in range(cases)]
        address = recorded_run(numbered_cases("ab" * (cases // 2)), ROUTING, {"a": answers}).get_absolute_url()
        for page in ("", "cases/?page=3", "cases/5/", "confusion/"):
            with django_assert_max_num_queries(16):
                assert client.get(address + page).status_code == 200
        sizes.append(sum(len(client.get(f"{address}charts/{name}/").content) for name in CHARTS))
    assert sizes[1] < sizes[0] * 1.3


def test_the_html_export_holds_each_confusion_matrix_and_no_link_to_a_list(signed_in, run):
    page = exported(signed_in(), run, "html")
    assert re.findall(r"What (\w+) mixes up", page) == ["a", "items"]
    assert page.count('"type": "heatmap"') == 2
    assert "/cases/" not in page


@pytest.mark.parametrize("tab", ["", "threshold/", "cases/", "cases/5/"])
def test_the_scenario_is_kept_between_tabs(signed_in, run, tab):
    page = signed_in().get(f"/runs/{run.pk}/{tab}?scenario=items").text
    tabs = re.findall(r'href="([^"]+)"', re.search(r'aria-label="This run">(.*?)</nav>', page, re.S)[1])
    assert {address.partition("?")[2] for address in tabs} == {"scenario=items"}
