"""The statistics on answers that real models gave."""

import msgspec
import numpy as np
import pytest

from judgments.core.statistics.calibration import calibration
from judgments.core.statistics.certification import certify_threshold
from judgments.core.statistics.comparison import compare
from judgments.core.statistics.empirical import best_cut
from tests.reference_data import reference
from tests.simulations.thresholds import band_for


def read(name):
    return msgspec.json.Decoder().decode_lines(reference(name).read_bytes())


def codes(names):
    return np.unique(names, return_inverse=True)[1]


@pytest.fixture(scope="module")
def refunds():
    calls = [
        (judgment["probability"], judgment["expectedAllow"], row["family"])
        for row in read("agentscope/refund-2s/rows.jsonl")
        if row["backend"] == "jev"
        for judgment in row["judgments"]
    ]
    p, gold_allow, families = map(np.array, zip(*calls, strict=True))
    return p, gold_allow, codes(families)


def test_a_better_cut_gets_every_refund_right(refunds):
    best = best_cut(*refunds)
    assert (best.threshold, best.accuracy.k, best.cross_validated.k, best.cross_validated.n) == (
        0.21,
        128,
        128,
        128,
    )


@pytest.mark.parametrize("fallback", ["deny", "escalate"])
def test_fifteen_families_cannot_certify_five_percent(refunds, fallback):
    result = band_for(*refunds, fallback=fallback)
    assert result.thresholds is None
    assert result.advice.more_labels >= 72 - 15


def test_exam_answers_under_the_first_prompt():
    rows = read("public/conformal-llm/answers.jsonl")
    probabilities, gold = np.array([row["probs"][0] for row in rows]), np.array([row["gold"] for row in rows])
    scores, correct = probabilities.max(axis=1), probabilities.argmax(axis=1) == gold
    figures = calibration(scores, correct)
    assert (correct.sum(), figures.scored) == (1112, 2774)
    assert (figures.brier, figures.ece, figures.auroc) == pytest.approx((0.21124, 0.05480, 0.68321), abs=5e-6)
    assert not certify_threshold(scores, correct, max_error=0.05).threshold
    lenient = certify_threshold(scores, correct, max_error=0.3)
    enforced = scores >= lenient.threshold
    assert (lenient.threshold, enforced.sum(), (~correct[enforced]).sum()) == (0.483142, 471, 121)


def test_text_judges_on_the_same_pairs():
    rows = sorted(read("public/llmbar/verdicts.jsonl"), key=lambda row: (row["id"], row["swapped"]))
    groups = codes([row["id"] for row in rows if row["judge"] == "GPT-4"])

    def correct(judge):
        return np.array([row["winner"] == row["gold"] for row in rows if row["judge"] == judge])

    wide = compare(correct("GPT-4"), correct("PaLM2"), groups)
    narrow = compare(correct("LLaMA2"), correct("ChatGPT"), groups)
    assert (wide.difference, *wide.interval) == pytest.approx((0.1468, 0.1092, 0.1830), abs=5e-5)
    assert (narrow.difference, *narrow.interval, narrow.p_value) == pytest.approx(
        (0.0418, 0.0077, 0.0754, 0.0189), abs=5e-5
    )
