"""Deleting a run or a dataset version: it is hidden at once, and its rows go in short transactions.

Such a model has a `remove_after` time, which hides the row. Whoever is removing it keeps moving that time
ahead, and so holds it; if they die, a worker finds it due.
"""

from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from django.db import models
from django.db.models.functions import Now

from judgments.jobs import Job, Turn, wake_workers
from judgments.long_writes import in_parts

# Up to so many cases and records are removed at once, with no worker.
FEW_ROWS = 5_000
_HOLD = timedelta(seconds=10)


def hide(rows: models.QuerySet[Any], *, with_parent: bool = False) -> None:
    """A parent's removal takes its rows along, so no other worker need start on them."""
    rows.update(remove_after=Now() + timedelta(days=1) if with_parent else Now())


def remove_hidden(row: models.Model, size: int) -> None:
    if size <= FEW_ROWS:
        finish_removing(type(row), row.pk)
    else:
        wake_workers()


def finish_removing(model: type[models.Model], pk: int, turn: Turn | None = None) -> None:
    row = model._base_manager.filter(pk=pk)
    if not row.filter(remove_after__lte=Now()).update(remove_after=Now() + _HOLD):
        return
    for rows in _from_the_leaves(row):
        for ids in in_parts(rows):
            if turn and turn.should_stop():
                hide(row)
                return
            rows.model._base_manager.filter(pk__in=ids).delete()
            row.update(remove_after=Now() + _HOLD)


def removals(model: type[models.Model]) -> Job:
    return Job(
        f"{model._meta.verbose_name} deletion",
        lambda: model._base_manager.filter(remove_after__lte=Now()).values_list("pk", flat=True),
        lambda pk, turn: finish_removing(model, pk, turn),
        slots=1,
    )


def referring_to(rows: models.QuerySet[Any]) -> Iterator[models.QuerySet[Any]]:
    """What goes with these rows. Found through the relations, because the apps above import those below."""
    for relation in rows.model._meta.related_objects:
        if relation.on_delete is models.CASCADE:
            yield relation.related_model._base_manager.filter(**{f"{relation.field.name}__in": rows})


def _from_the_leaves(rows: models.QuerySet[Any]) -> Iterator[models.QuerySet[Any]]:
    for dependent in referring_to(rows):
        yield from _from_the_leaves(dependent)
    yield rows
