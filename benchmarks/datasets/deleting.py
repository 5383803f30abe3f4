"""Deleting a dataset version, with whatever was measured on it."""

from collections import Counter
from collections.abc import Iterable

from django.db import DEFAULT_DB_ALIAS, models, transaction
from django.db.models.deletion import Collector

from benchmarks.datasets.models import DatasetVersion, StoredCase
from benchmarks.datasets.storing import discard
from judgments.core.errors import InputError, Problem


def dependents(dataset: DatasetVersion) -> list[str]:
    """What goes with it, such as “3 runs”. Raises `InputError` if something must not."""
    try:
        Collector(using=DEFAULT_DB_ALIAS).collect([dataset])
    except models.ProtectedError as error:
        needing = " and ".join(_counted(Counter(map(type, error.protected_objects)).items()))
        cause = f"{dataset} cannot be deleted, because it is evidence for {needing}."
        raise InputError(Problem(cause, "Upload a corrected file as a new version instead.")) from None
    referring = _referring_rows(dataset)
    if active := next((row for rows in referring for row in rows if getattr(row, "is_active", False)), None):
        raise InputError(Problem(f"{active} is still working on {dataset}.", "Cancel it first."))
    return _counted((rows.model, len(rows)) for rows in referring)


def delete_version(dataset: DatasetVersion) -> None:
    with transaction.atomic():
        dependents(dataset)
        for rows in _referring_rows(dataset):
            rows.delete()
        DatasetVersion.objects.filter(pk=dataset.pk).update(is_complete=False, number=None)
    discard(dataset)


def _referring_rows(dataset: DatasetVersion) -> list[models.QuerySet[models.Model]]:
    """Found through the relations, because the apps that use datasets import this one."""
    return [
        relation.field.model._base_manager.filter(**{relation.field.name: dataset})
        for relation in DatasetVersion._meta.related_objects
        if relation.on_delete is models.CASCADE and relation.related_model is not StoredCase
    ]


def _counted(counts: Iterable[tuple[type[models.Model], int]]) -> list[str]:
    return [
        f"{count:,} {model._meta.verbose_name if count == 1 else model._meta.verbose_name_plural}"
        for model, count in counts
        if count
    ]
