import msgspec

from benchmarks.examples import shadow
from judgments.core.telemetry import Record
from tests.judgments.purposes.guarded import Guarded, record


def test_a_visitor_can_review_the_demo_and_it_counts_for_no_gate(api):
    records = [msgspec.convert(record(team), Record) for team in ("billing", "shipping")]
    assert shadow.load(records) == shadow.load(records)
    demo = Guarded(api("reviewer"))
    assert [demo.read()[key] for key in ("mode", "records", "stand_in")] == ["SHADOW", 2, "example"]
    assert demo.next()[0]["labels"] == ["billing", "shipping", "cannot tell"]
    assert len(demo.review_all()) == 2
    assert demo.blockers[0] == "practice"
