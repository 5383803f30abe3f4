"""An application's bug puts a new purpose, version or model on every record."""

import pytest

from judgments.purposes import creating
from judgments.purposes.ingest import limits
from judgments.purposes.models import Cohort, Purpose
from tests.judgments.purposes.guarded import receipt, record


@pytest.mark.parametrize("field", ["purpose", "version", "model"])
def test_a_flood_leaves_nothing_behind_and_costs_no_other_line(guard, field):
    guard.send(record())
    answer = guard.send(
        *(record(**{field: f"new-{n}"}) for n in range(201)), record(), "{", receipt("executed", run_id="r")
    )
    assert (answer["accepted"], [each["line"] for each in answer["rejected"]]) == (2, [*range(1, 202), 203])
    assert "at most 200" in answer["rejected"][0]["reason"]
    assert (Purpose.objects.count(), Cohort.objects.count()) == (1, 1)
    assert guard.gate["pool"]["records"] == 0
    assert Purpose.objects.get().rejected == (0 if field == "purpose" else 201)


def test_a_purpose_takes_only_so_many_versions_and_models(guard, monkeypatch):
    monkeypatch.setattr(limits, "MAX_PURPOSE_PAIRS", 2)
    assert guard.send(record(), record(version="v2"))["accepted"] == 2
    answer = guard.send(record(status="ERROR"), record(model="m2"), record(model="m2", purpose="other"))
    assert (answer["accepted"], [each["line"] for each in answer["rejected"]]) == (2, [2])


def test_an_install_takes_only_so_many_purposes(guard, monkeypatch):
    for module in (limits, creating):
        monkeypatch.setattr(module, "MAX_PURPOSES", 1)
    guard.send(record())
    answer = guard.send(record(purpose="other"), receipt("executed", purpose="third", run_id="r"), record())
    assert (answer["accepted"], [each["line"] for each in answer["rejected"]]) == (1, [1, 2])
    assert guard.client.post("/api/v1/purposes", {"name": "other"}, "application/json").status_code == 422


def test_a_batch_reads_only_its_own_cohorts(guard, monkeypatch):
    guard.send(*(record(version=f"v{n}") for n in range(20)))
    read, from_db = [], Cohort.from_db
    monkeypatch.setattr(Cohort, "from_db", lambda *row: read.append(row) or from_db(*row))
    guard.send(record(id="a", run_id="r"), receipt("executed", run_id="r"))
    assert len(read) == 1
