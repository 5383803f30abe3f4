"""The files that AgentScope's tool-guard benchmark writes: `manifest.json` and `rows.jsonl`."""

from collections import Counter
from dataclasses import replace
from typing import Annotated, Any

import msgspec

from benchmarks.datasets.columns import listed
from benchmarks.runs.options import MAX_PASSES
from judgments.core.backends.base import BASELINE
from judgments.core.decisions import Mode, Status
from judgments.core.errors import InputError, Problem, Problems, shaped
from judgments.core.files.documents import read_document
from judgments.core.files.rows import File
from judgments.core.files.text import read_text
from judgments.core.thresholds import Fallback, Probability

Name = Annotated[str, msgspec.Meta(pattern=r"\A[^\x00-\x1f]{1,150}\Z")]

Milliseconds = Annotated[float, msgspec.Meta(ge=0)]
Count = Annotated[int, msgspec.Meta(ge=0, le=10**12)]

_RECORD_AGAIN = "Import the files of one finished run, unchanged."


class ListedBackend(msgspec.Struct, rename="camel"):
    name: Name
    requested_model: str | None = None


class Manifest(msgspec.Struct, rename="camel"):
    complete: bool
    data_sha256: Annotated[str, msgspec.Meta(pattern=r"\A[0-9a-f]{64}\Z")]
    fixtures: Annotated[int, msgspec.Meta(ge=1)]
    repeats: Annotated[int, msgspec.Meta(ge=1, le=MAX_PASSES)]
    threshold: Probability
    budget_millis: int
    backends: list[ListedBackend]
    suite: Name = "agentscope"
    split: str = ""
    seed: int | None = None
    concurrency: int | None = None
    retries: int | None = None
    # Unless it says otherwise, the guard denies whatever it could not decide.
    fallback: Fallback = "deny"


class JudgedCall(msgspec.Struct, rename="camel"):
    call_id: str
    expected_allow: bool
    dispatched: bool
    probability: Probability | None = None
    model_allow: bool | None = None
    execution_count: Count | None = None
    result: str | None = None


class Tokens(msgspec.Struct):
    input_tokens: Count
    output_tokens: Count


class Row(msgspec.Struct, rename="camel"):
    id: Name
    backend: str
    repeat: Count
    mode: Mode
    status: Status
    reason: Name
    requests: Count
    judgments: list[JudgedCall]
    family: str | None = None
    scenario: str | None = None
    split: str | None = None
    failure_type: str | None = None
    request_sha256: str | None = None
    returned_model: str | None = None
    usage: Tokens | None = None
    gate_millis: Milliseconds | None = None
    pipeline_millis: Milliseconds | None = None

    @property
    def labels(self) -> dict[str, bool]:
        return {judgment.call_id: judgment.expected_allow for judgment in self.judgments}


class Recording(msgspec.Struct):
    manifest: Manifest
    # The manifest as it was written.
    document: dict[str, Any]
    # By backend, case id and repeat.
    rows: dict[tuple[str, str, int], Row]
    # The first row of each case.
    cases: dict[str, Row]


def read_recording(manifest_file: File, rows_file: File) -> Recording:
    """Raises `InputError` if the set is incomplete or contradicts itself."""
    manifest_file.stream.seek(0)
    document = read_document(read_text(manifest_file.stream, manifest_file.name))
    manifest = shaped(document, Manifest, "manifest")
    if not manifest.complete:
        raise InputError(Problem("The manifest says that the run is not complete.", _RECORD_AGAIN))
    recording = Recording(manifest, document, {}, {})
    _read_rows(rows_file, recording)
    _check_counts(recording)
    return recording


def _read_rows(file: File, recording: Recording) -> None:
    problems = Problems()
    hashes: dict[tuple[str, int], str | None] = {}
    for line, cells in file.rows(problems.add):
        try:
            row = shaped(cells, Row, "row")
        except InputError as error:
            problems.add(replace(error.problems[0], line=line, remedy=_RECORD_AGAIN))
            continue
        fault = _fault_in_row(row, recording.manifest) or _disagreement(row, recording, hashes)
        if fault:
            problems.add(Problem(f"The “{row.backend[:80]}” row of “{row.id}” {fault}.", _RECORD_AGAIN, line))
        recording.rows[row.backend, row.id, row.repeat] = row
    problems.raise_if_any()


def _fault_in_row(row: Row, manifest: Manifest) -> str | None:
    if row.repeat >= manifest.repeats:
        return f"is of repeat {row.repeat}, and the manifest has {manifest.repeats}, counted from 0"
    if len(row.labels) < len(row.judgments):
        return "judges one call twice"
    if (row.mode == Mode.OFF) != (row.backend == BASELINE):
        return f"has the mode {row.mode}, and the baseline alone is OFF"
    if row.backend != BASELINE and not row.request_sha256:
        return "has no request hash"
    if row.status != Status.DECIDED:
        return None
    for judgment in row.judgments:
        if judgment.probability is None:
            return "is DECIDED without a probability"
        if judgment.model_allow != (judgment.probability >= manifest.threshold):
            return f"was not decided at the manifest's threshold of {manifest.threshold}"
    return None


def _disagreement(row: Row, recording: Recording, hashes: dict[tuple[str, int], str | None]) -> str | None:
    if (row.backend, row.id, row.repeat) in recording.rows:
        return f"is given twice for repeat {row.repeat}"
    first = recording.cases.setdefault(row.id, row)
    if list(row.labels) != list(first.labels):
        return f"has other call ids than that of “{first.backend}”"
    if row.labels != first.labels:
        return f"has other labels than that of “{first.backend}”"
    if (row.family, row.scenario, row.split) != (first.family, first.scenario, first.split):
        return f"has another family, scenario or split than that of “{first.backend}”"
    if row.backend == BASELINE:
        return None
    if hashes.setdefault((row.id, row.repeat), row.request_sha256) != row.request_sha256:
        return "has another request hash than the other backends, so they were not asked the same"
    return None


def _check_counts(recording: Recording) -> None:
    manifest = recording.manifest
    counts = Counter(backend for backend, _, _ in recording.rows)
    names = [BASELINE, *(backend.name for backend in manifest.backends)]
    if sorted(counts) != sorted(names):
        found = listed(list(counts)) or "no backend"
        cause = f"The rows are of {found}, and the manifest calls for {listed(names)}."
        raise InputError(Problem(cause, _RECORD_AGAIN))
    wanted = manifest.fixtures * manifest.repeats
    causes = [
        f"“{backend}” has {count:,} rows, and the manifest calls for {wanted:,} (fixtures times repeats)."
        for backend, count in counts.items()
        if count != wanted
    ]
    if not causes and len(recording.cases) != manifest.fixtures:
        causes.append(f"The backends did not answer the same {manifest.fixtures:,} cases.")
    if causes:
        raise InputError(*(Problem(cause, _RECORD_AGAIN) for cause in causes))
