import pytest

from tests.perf.figures import Figure


@pytest.mark.parametrize(
    ("reference", "must", "verdict"),
    [
        (5, {"at_least": 2}, "met"),
        (6, {"at_least": 2}, "MISSED"),
        (50, {"at_most": 0.2}, "met"),
        (49, {"at_most": 0.2}, "MISSED"),
        (None, {"at_most": 0.2}, "not measured"),
        (5, {}, ""),
    ],
)
def test_a_must_is_met_only_against_a_reference_that_was_measured(reference, must, verdict):
    assert Figure("work", "s", 10, "peer", reference, **must).verdict == verdict
