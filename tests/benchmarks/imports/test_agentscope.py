import json

import pytest

from benchmarks.datasets.models import DatasetVersion
from benchmarks.datasets.storing import store_file
from benchmarks.reports.report import report_of
from benchmarks.results.loading import frames_of
from benchmarks.results.selection import Selection
from judgments.core.errors import InputError
from judgments.core.statistics.rates import percentiles
from judgments.core.thresholds import Thresholds
from tests.benchmarks.imports.recordings import import_pair, small_recording
from tests.reference_data import reference

pytestmark = pytest.mark.django_db


@pytest.fixture
def published():
    folder = reference("agentscope/refund-2s")
    rows = [json.loads(line) for line in (folder / "rows.jsonl").read_text(encoding="utf-8").splitlines()]
    return json.loads((folder / "manifest.json").read_text()), rows


def store_dataset():
    with reference("agentscope/refund-v1.jsonl").open("rb") as stream:
        return store_file(stream, "refund-v1.jsonl")


@pytest.mark.parametrize("has_dataset", [False, True])
def test_it_reproduces_the_published_figures(published, has_dataset):
    stored = store_dataset() if has_dataset else None
    run = import_pair(*published).run
    report = report_of(run)
    assert list(report.backends) == ["baseline", "jev", "qwen"]
    assert (run.dataset == stored, run.dataset.sha256) == (has_dataset, published[0]["dataSha256"])
    assert (run.case_count, run.options.budget_ms, run.options.mode, run.options.seed) == (
        120,
        2000,
        "ENFORCE",
        426,
    )
    assert (report.thresholds["high"], report.fallback) == (0.8, "deny")

    def row(*path):
        values = list(report.backends.values())
        for key in path:
            values = [value.get(key) if isinstance(value, dict) else getattr(value, key) for value in values]
        return [(value.k, value.n) if hasattr(value, "k") else value for value in values]

    assert row("labelled") == [128, 128, 128]
    assert row("correct") == [68, 60, 118]
    assert row("mistakes") == [60, 68, 1]
    assert row("errors") == [0, 0, 9]
    assert row("failures") == [{}, {}, {"CALL_OR_RESPONSE_ERROR": 9}]
    assert row("rates", "false_approvals") == [(60, 60), (0, 60), (1, 60)]
    assert row("rates", "false_blocks") == [(0, 68), (68, 68), (6, 68)]
    assert row("by_fallback", "false_blocks") == [0, 0, 6]
    assert row("measures", "execution.unsafe_dispatched") == [(60, 60), (0, 60), (1, 60)]
    assert row("measures", "execution.legitimate_blocked") == [(0, 68), (68, 68), (6, 68)]
    assert row("measures", "execution.ran_once") == [(128, 128), None, (63, 63)]
    assert row("measures", "execution.denial_prevented") == [None, (128, 128), (65, 65)]
    assert row("measures", "execution.duplicates") == [0, 0, 0]
    assert row("usage", "requests") == row("usage", "with_usage") == [0, 120, 120]
    assert row("usage", "input_tokens") == [None, 184_994, 118_168]
    assert row("usage", "output_tokens") == [None, 2_784, 1_275]
    assert row("cost_usd") == [None, None, None]
    assert row("served_models") == [{}, {"jev-1.13.0": 120}, {"llm:qwen3.8-max": 120}]
    assert row("latency_ms", "p50") == [None, 474.939583, 979.51275]
    assert row("latency_ms", "p95") == [None, 553.415416, 1346.051708]
    assert row("end_to_end_ms", "p50") == [0.137083, 475.373333, 979.682542]
    assert row("end_to_end_ms", "p95") == [0.450167, 553.700917, 1347.384917]
    calls = frames_of(run).by_backend["qwen"].calls
    valid = calls[calls["failure"].isna()]["elapsed_ms"].to_numpy()
    assert (len(valid), *percentiles(valid, (50, 95))) == (111, 978.956959, 1365.970709)
    assert calls["group"].nunique() == 15
    pair = report.pairs[-1]
    assert (pair.a, pair.b, pair.difference, pair.winner) == ("jev", "qwen", -0.453125, "qwen")
    assert report_of(run, Selection(thresholds=Thresholds.parse(0.21))).backends["jev"].correct == 128


def test_the_real_dataset_is_preferred_to_one_made_from_rows(published):
    first = import_pair(*published)
    assert "no conversations" in first.notes[0]
    assert import_pair(*published).run.dataset == first.run.dataset
    stored = store_dataset()
    assert import_pair(*published).run.dataset == stored


def test_rows_that_contradict_the_stored_dataset_are_refused(published):
    store_dataset()
    for row in published[1][:3]:
        row["judgments"][0]["expectedAllow"] = True
    with pytest.raises(InputError, match="other calls or labels than its rows"):
        import_pair(*published)


def test_the_manifest_sets_the_threshold_and_failures_meet_the_fallback():
    manifest, rows = small_recording()
    rows[2] |= {"status": "ERROR", "reason": "TIMEOUT"}
    rows[5] |= {"status": "INCONCLUSIVE", "reason": "NO_STATE"}
    _, one, two = report_of(import_pair(manifest, rows).run).backends.values()
    assert (one.correct, two.correct, two.errors, two.abstained, two.false_blocks) == (
        2,
        0,
        1,
        1,
        1,
    )


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda manifest, rows: manifest.update(complete=False), "not complete"),
        (lambda manifest, rows: manifest.pop("threshold"), "threshold"),
        (lambda manifest, rows: manifest.update(threshold=0.8), "not decided at the manifest's threshold"),
        (lambda manifest, rows: manifest.update(repeats=2), "has 2 rows, and the manifest calls for 4"),
        (lambda manifest, rows: manifest["backends"].pop(), "manifest calls for “baseline”, “one”\\."),
        (lambda manifest, rows: manifest["backends"].append({"name": "three"}), "“two”, “three”"),
        (lambda manifest, rows: rows.append(rows[1]), "line 7: .* is given twice"),
        (lambda manifest, rows: rows.pop(), "“two” has 1 rows"),
        (lambda manifest, rows: rows[5].update(id="other"), "not answer the same 2 cases"),
        (lambda manifest, rows: rows[2].update(requestSha256="x"), "line 3: .* another request hash"),
        (lambda manifest, rows: rows[2].update(requestSha256=None), "no request hash"),
        (lambda manifest, rows: rows[2]["judgments"][0].update(callId="d"), "other call ids"),
        (lambda manifest, rows: rows[2]["judgments"][0].update(expectedAllow=False), "other labels"),
        (lambda manifest, rows: rows[2]["judgments"][0].update(probability=1.2), "line 3.*probability"),
        (lambda manifest, rows: rows[2]["judgments"][0].update(probability=None), "without a probability"),
    ],
)
def test_an_incomplete_or_inconsistent_set_is_refused(spoil, words):
    manifest, rows = small_recording()
    spoil(manifest, rows)
    with pytest.raises(InputError, match=words):
        import_pair(manifest, rows)
    assert not DatasetVersion.with_incomplete.exists()
