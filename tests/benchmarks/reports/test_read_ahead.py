import pytest

from benchmarks.reports import read_ahead, report
from benchmarks.reports.frames import frames_of
from benchmarks.reports.selection import Selection
from tests.benchmarks.running import GUARD, numbered_cases, recorded_run


@pytest.mark.django_db(transaction=True)
def test_a_large_scenario_is_ready_before_it_is_asked_for(signed_in, monkeypatch):
    monkeypatch.setattr(read_ahead, "LARGE_DECISIONS", 3)
    monkeypatch.setattr(read_ahead, "PAUSE_S", 0)
    cases = numbered_cases(["yes"] * 4, scenario="large")
    cases[0].scenario = "small"
    run = recorded_run(cases, GUARD, {"a": [0.9, 0.9, 0.1, None]})
    assert signed_in("viewer").get(run.get_absolute_url()).status_code == 200
    read_ahead.read_ahead(frames_of(run)).join()

    monkeypatch.delattr(report, "judged")
    figures = report.report_of(run, Selection("large"))["backends"]["a"]
    assert (figures["correct"], figures["mistakes"], figures["errors"]) == (1, 1, 1)
    with pytest.raises(NameError):
        report.report_of(run, Selection("small"))
