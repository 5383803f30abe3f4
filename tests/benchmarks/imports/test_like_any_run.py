"""Every page and export that reads a run can read an imported one."""

import pytest

from tests.benchmarks.imports.recordings import import_pair, small_recording

TABLES = {
    "choice": "expected,answer,score,status\na,a,0.9,\nb,a,0.6,\nb,b,0.8,\na,,,skipped\nb,,,abstained",
    "no scores": "expected,answer\na,a\nb,a",
    "probability": "expected,probability\nyes,0.9\nno,0.6\nno,",
    "yes or no with scores": "expected,answer,score\nyes,yes,0.9\nno,yes,0.6\nno,no,0.7",
    "one label": "expected,answer,score\na,a,0.9",
    "many labels": "expected,answer,score\n" + "".join(f"l{n},l{n // 2},0.5\n" for n in range(300)),
    "no answers": "expected,answer\na,\nb,",
    "awkward text": [{"expected": "<a>\0", "answer": "=b", "scenario": "x\0", "model": "m\0", "id": "\0"}],
}
PAGES = ["", "cases/", "cases/0/", "confusion/", "threshold/", "export.csv", "export.json"]


@pytest.mark.parametrize("name", [*TABLES, "agentscope"])
def test_every_page_of_an_imported_run_opens(imported, signed_in, name):
    run = (imported(TABLES[name]) if name in TABLES else import_pair(*small_recording())).run
    addresses = [run.get_absolute_url() + page for page in PAGES]
    addresses += [run.dataset.get_absolute_url(), run.definition.get_absolute_url(), "/definitions/"]
    client = signed_in("editor")
    for address in addresses:
        response = client.get(address)
        assert (response.status_code, bool(response.getvalue())) == (200, True), address
