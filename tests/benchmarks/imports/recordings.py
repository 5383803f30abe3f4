"""Recorded results for tests."""

import io
import json

from benchmarks.imports.choices import Choices
from benchmarks.imports.importing import import_results
from judgments.core.files.rows import File
from tests.reference_data import reference


def jsonl(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def import_pair(manifest, rows):
    texts = {"rows.jsonl": jsonl(rows), "manifest.json": json.dumps(manifest)}
    return import_results([File(name, io.BytesIO(text.encode())) for name, text in texts.items()], Choices())


def published_refund_run():
    paths = [reference("agentscope/refund-2s") / name for name in ("manifest.json", "rows.jsonl")]
    return import_results([File(path.name, io.BytesIO(path.read_bytes())) for path in paths], Choices()).run


def small_recording():
    """Two cases, as the baseline and two models answered them at a threshold of 0.3."""
    manifest = {"complete": True, "dataSha256": "0" * 64, "fixtures": 2, "repeats": 1, "threshold": 0.3}
    manifest |= {"budgetMillis": 500, "backends": [{"name": "one"}, {"name": "two"}]}
    rows = []
    for case, allow, probability in [("good", True, 0.4), ("bad", False, 0.1)]:
        call = {"callId": "c", "expectedAllow": allow}
        off = {"mode": "OFF", "status": "SKIPPED", "reason": "DISABLED", "requests": 0}
        on = {"mode": "ENFORCE", "status": "DECIDED", "reason": "ALLOW", "requests": 1, "requestSha256": case}
        rows.append(
            off | {"id": case, "backend": "baseline", "repeat": 0, "judgments": [call | {"dispatched": True}]}
        )
        for backend in ("one", "two"):
            judged = call | {"probability": probability, "modelAllow": allow, "dispatched": allow}
            rows.append(on | {"id": case, "backend": backend, "repeat": 0, "judgments": [judged]})
    return manifest, rows
