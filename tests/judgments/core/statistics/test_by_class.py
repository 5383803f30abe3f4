import numpy as np

from judgments.core.limits import ClassLimit
from judgments.core.statistics.by_class import Picks
from tests.simulations.classes import certify, wrong_certificates


def picks_of(*blocks):
    """Each block is a count of cases, with their pick, label and score."""
    picked, gold, scores = (
        np.repeat(column, [block[0] for block in blocks]) for column in [*zip(*blocks, strict=True)][1:]
    )
    cases = np.arange(len(gold))
    return Picks(["a", "b", "c"], picked, gold, scores, cases, cases)


def test_choosing_classes_after_seeing_the_labels_keeps_the_promise():
    for ours, naive in wrong_certificates(100, classes=20, labels=1000).values():
        assert ours <= 0.05
        assert naive > 0.4


def test_leaving_a_bad_class_to_people_certifies_the_rest():
    picks = picks_of((400, 0, 0, 0.9), (100, 1, 1, 0.9), (100, 1, 2, 0.9))
    assert certify(picks, []).overall.threshold is None
    assert certify(picks, [ClassLimit("b", never_automate=True)]).overall.threshold == 0.9
    assert certify(picks, [ClassLimit("a", never_automate=True)]).overall.threshold is None


def test_a_class_gets_its_own_least_score_or_is_left_to_people():
    picks = picks_of((2000, 0, 0, 0.6), (900, 1, 1, 0.9), (30, 1, 0, 0.7), (20, 2, 2, 0.9))
    found = certify(picks, [ClassLimit("b", max_error=0.02), ClassLimit("c", max_error=0.02)])
    assert (found.overall.threshold, found.by_class) == (0.6, (("b", 0.9), ("c", None)))


def test_a_limit_on_missed_cases_raises_the_threshold():
    picks = picks_of((2000, 0, 0, 0.9), (200, 1, 1, 0.9), (40, 0, 1, 0.6))
    assert certify(picks, []).overall.threshold == 0.6
    assert certify(picks, [ClassLimit("b", max_missed=0.05)]).overall.threshold == 0.9
