"""A dataset version as the API and the command give it."""

from datetime import datetime

import msgspec

from benchmarks.datasets.checks import checks
from benchmarks.datasets.models import DatasetVersion
from benchmarks.datasets.summary import Summary
from judgments.core.structures import filled_from


class DatasetDocument(Summary, kw_only=True):
    id: int
    name: str
    version: int | None
    sha256: str
    cases_sha256: str
    cases: int
    area: str
    is_example: bool
    created_at: datetime
    has_leaks: bool
    labels: dict[str, int]


def describe(dataset: DatasetVersion) -> DatasetDocument:
    summary = msgspec.structs.asdict(dataset.summary)
    return filled_from(dataset, DatasetDocument, version=dataset.number, cases=dataset.case_count, **summary)


def describe_in_words(dataset: DatasetVersion) -> str:
    summary = dataset.summary
    facts = {
        "SHA-256": dataset.sha256,
        "Cases": f"{dataset.case_count:,}, of which {summary.unlabelled:,} unlabelled",
        "Area": dataset.area,
        "Columns": "; ".join(f"{field}={','.join(columns)}" for field, columns in summary.mapping.items()),
        "Not used": ", ".join(summary.unused_columns),
        "Splits": ", ".join(f"{split} {count:,}" for split, count in summary.splits.items()),
    }
    lines = [f"Dataset {dataset.pk}: {dataset}"]
    lines += [f"  {name:<10}{value}" for name, value in facts.items() if value]
    lines += [f"! {check.text}" for check in checks(dataset) if check.level != "good"]
    return "\n".join(lines)
