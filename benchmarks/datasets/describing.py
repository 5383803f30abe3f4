"""A dataset version as the API and the command give it."""

from typing import Any

import msgspec

from benchmarks.datasets.checks import checks
from benchmarks.datasets.models import DatasetVersion


def describe(dataset: DatasetVersion) -> dict[str, Any]:
    return {
        "id": dataset.pk,
        "name": dataset.name,
        "version": dataset.number,
        "sha256": dataset.sha256,
        "cases_sha256": dataset.cases_sha256,
        "cases": dataset.case_count,
        "area": dataset.area,
        "is_example": dataset.is_example,
        "created_at": dataset.created_at,
        "has_leaks": dataset.has_leaks,
        "labels": dataset.labels,
        **msgspec.to_builtins(dataset.summary),
    }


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
