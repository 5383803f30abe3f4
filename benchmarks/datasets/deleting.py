"""Deleting a dataset version, with whatever was measured on it."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from django.db import DEFAULT_DB_ALIAS, models, transaction
from django.db.models.deletion import Collector

from benchmarks.datasets.models import DatasetVersion, DeletedVersion, StoredCase
from benchmarks.removing import hide, referring_to, removals, remove_hidden
from judgments.core.errors import InputError, Problem

DATASET_DELETIONS = removals(DatasetVersion)


def dependents(dataset: DatasetVersion) -> list[str]:
    """What goes with it, such as “3 runs”. Raises `InputError` if something must not."""
    try:
        Collector(using=DEFAULT_DB_ALIAS).collect([dataset])
    except models.ProtectedError as error:
        needing = " and ".join(_counted(Counter(map(type, error.protected_objects)).items()))
        cause = f"{dataset} cannot be deleted, because it is evidence for {needing}."
        raise InputError(Problem(cause, "Upload a corrected file as a new version instead.")) from None
    return _counted((rows.model, len(rows)) for rows in _idle_users(dataset))


def delete_version(dataset: DatasetVersion) -> None:
    dependents(dataset)
    size = dataset.case_count
    with transaction.atomic():
        for rows in _idle_users(dataset):
            if hasattr(rows.model, "remove_after"):
                size += sum(row.size for row in rows)
                hide(rows, with_parent=True)
            else:
                rows.delete()
        version = DatasetVersion.with_incomplete.filter(pk=dataset.pk)
        if dataset.number:
            DeletedVersion.objects.create(name=dataset.name, number=dataset.number)
        version.update(is_complete=False, number=None)
        hide(version)
    remove_hidden(dataset, size)


def being_deleted() -> list[tuple[str, int]]:
    """Each version's name, and how many of its cases are left."""
    hidden = DatasetVersion.with_incomplete.exclude(remove_after=None).only("name")
    return [(version.name, version.stored_cases().count()) for version in hidden]


def _idle_users(dataset: DatasetVersion) -> list[models.QuerySet[Any]]:
    """Raises `InputError` if one is still at work."""
    users = [
        rows.model._default_manager.filter(pk__in=rows)
        for rows in referring_to(DatasetVersion.with_incomplete.filter(pk=dataset.pk))
        if rows.model is not StoredCase
    ]
    if active := next((row for rows in users for row in rows if getattr(row, "is_active", False)), None):
        raise InputError(Problem(f"{active} is still working on {dataset}.", "Cancel it first."))
    return users


def _counted(counts: Iterable[tuple[type[models.Model], int]]) -> list[str]:
    return [
        f"{count:,} {model._meta.verbose_name if count == 1 else model._meta.verbose_name_plural}"
        for model, count in counts
        if count
    ]
