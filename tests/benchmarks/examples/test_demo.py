import csv

import numpy as np
import pytest

from benchmarks.examples import sets
from benchmarks.examples.demo import ROUTING, VECTORS, load_demo
from benchmarks.reports.report import report_of
from benchmarks.runs.models import Run
from benchmarks.runs.training.embedding import ROW
from judgments.core.backends.local import option_texts
from judgments.core.backends.similarity import load_model
from judgments.core.cases import digest, fingerprint
from judgments.core.errors import InputError
from judgments.purposes.models import Purpose
from tests.install import need


def inputs():
    return [stored.case.input for stored in sets.load(ROUTING).stored_cases()]


@pytest.mark.django_db(transaction=True)
def test_the_demo_loads_once_without_the_model_and_its_main_button_leads_to_a_yes(monkeypatch, signed_in):
    monkeypatch.delattr("benchmarks.runs.training.in_run.load_model")
    load_demo()
    load_demo()
    run, visitor = Run.objects.get(), signed_in("viewer")
    report = report_of(run)
    assert (report.example, run.is_complete, Purpose.objects.count()) == (True, True, 1)
    assert [each.correct for each in report.backends.values()] == [421, 590, pytest.approx(721, abs=4)]
    threshold = f"{run.get_absolute_url()}threshold/"
    assert f'class="button primary" href="{threshold}"' in visitor.get(run.get_absolute_url()).text
    assert "Certified for at most 5% error on enforced cases: trained can" in visitor.get(threshold).text
    assert "Not certified for at most 5%" in visitor.get(threshold, {"backend": "local"}).text


@pytest.mark.django_db
def test_the_demo_s_vectors_are_those_of_the_local_model():
    try:
        model = load_model(print)
    except InputError as error:
        need(False, f"the local model: {error}")
    texts = [*option_texts(sets.definition_of(ROUTING).questions["team"]), *inputs()]
    rows = np.frombuffer(VECTORS.read_bytes(), ROW)
    assert rows["key"].tolist() == list(map(digest, texts))
    assert rows["vector"][::8] == pytest.approx(model.embed_all(texts[::8]), abs=1e-4)


@pytest.mark.django_db
def test_the_tutorial_s_traffic_is_new_and_has_no_copies():
    with (sets.DATA / "support-traffic.csv").open(encoding="utf-8") as file:
        traffic = {fingerprint(row["text"]) for row in csv.DictReader(file)}
    assert len(traffic - set(map(fingerprint, inputs()))) == 296
