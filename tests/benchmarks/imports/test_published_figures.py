"""Other people's recorded answers must give the figures that they published."""

import json
from collections import Counter

import pytest

from benchmarks.reports.report import report_of
from benchmarks.results.loading import frames_of
from tests.reference_data import reference


def rows_of(name):
    return [json.loads(line) for line in reference(name).read_text().splitlines()]


def test_it_reproduces_every_accuracy_of_conformal_llm(imported):
    rows = [
        case | {"probs": probabilities, "backend": f"prompt-{prompt}"}
        for case in rows_of("public/conformal-llm/answers.jsonl")
        for prompt, probabilities in enumerate(case["probs"])
    ]
    backends = list(report_of(imported(rows, {"scenario": "subject"}).run).backends.values())
    published = json.loads(reference("public/conformal-llm/published_accuracy.json").read_text())
    assert len(published) * len(backends) == 150
    for subject, accuracies in published.items():
        assert [round(each.scenarios[subject].accuracy, 3) for each in backends] == accuracies
    assert (sum(each.correct for each in backends), backends[0].correct) == (11_134, 1_112)
    scores = [getattr(backends[0].scores, name) for name in ("brier", "multiclass_brier", "ece", "auroc")]
    assert scores == pytest.approx([0.21124, 0.67880, 0.05480, 0.68321], abs=5e-6)


def test_it_reproduces_every_count_of_llmbar(imported):
    mapping = {"answer": "winner", "repeat": "swapped", "scenario": "subset"}
    run = imported(rows_of("public/llmbar/verdicts.jsonl"), mapping).run
    ours = Counter()
    for judge, results in frames_of(run).by_backend.items():
        items = results.items.astype({"answer": object, "gold": object}).fillna({"answer": "none"})
        plain, swapped = (
            items[items["repeat"] == repeat].sort_values("case").itertuples() for repeat in (0, 1)
        )
        for one, other in zip(plain, swapped, strict=True):
            ours[one.scenario, judge, "correct_False"] += one.answer == one.gold
            ours[one.scenario, judge, "correct_True"] += other.answer == other.gold
            ours[one.scenario, judge, "correct_both"] += one.answer == other.answer == one.gold
            ours[one.scenario, judge, "equal"] += one.answer == other.answer
    published = json.loads(reference("public/llmbar/published_statistics.json").read_text())
    assert len(ours) == 100
    for (subset, judge, figure), count in ours.items():
        assert count == int(published[subset][judge][figure].split()[0])

    report = report_of(run)
    counts = {name: (each.correct, each.errors, each.labelled) for name, each in report.backends.items()}
    assert counts == {
        "GPT-4": (708, 0, 838),
        "PaLM2": (585, 8, 838),
        "Falcon": (473, 0, 838),
        "LLaMA2": (370, 2, 838),
        "ChatGPT": (335, 0, 838),
    }
    assert report.backends["GPT-4"].scenarios["Natural"].accuracy == 0.955
    [pair] = [pair for pair in report.pairs if (pair.a, pair.b) == ("GPT-4", "PaLM2")]
    assert pair.difference == pytest.approx(0.1468, abs=1e-4)
    assert pair.interval == pytest.approx([0.1092, 0.1830], abs=0.005)
