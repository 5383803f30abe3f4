"""Apart from the changes of schema, which PostgreSQL refuses in a transaction that has changed rows."""

from itertools import islice
from typing import Any

import msgspec
from django.db import migrations
from django.db.models import Count, Max

from judgments.purposes.actions import pending_calls
from judgments.purposes.ingest.guessing import Guesser
from judgments.storage import in_pages


def fill(apps: Any, editor: Any) -> None:
    for purpose in apps.get_model("purposes", "Purpose").objects.all():
        _fill_actions(purpose, editor.connection)
        _fill_mode(purpose)
        for attempt in purpose.attempts.all():
            _fill_draws(attempt)
        _close_attempts(purpose)


def _fill_actions(purpose: Any, connection: Any) -> None:
    guesser = Guesser(purpose.name)
    for cohort in purpose.cohorts.all():
        records = cohort.record_set.values_list("pk", "reason", "recommendation", "input")
        rows, sizes = in_pages(records, by="position"), {1}
        while page := list(islice(rows, 2000)):
            changes = []
            for pk, reason, recommendation, input in page:
                actions = guesser.actions(cohort.status, reason, _decoded(recommendation), _decoded(input))
                sizes.add(len(actions))
                changes.append((msgspec.json.encode(actions).decode(), pk))
            with connection.cursor() as cursor:
                cursor.executemany("UPDATE purposes_record SET actions = %s WHERE id = %s", changes)
        purpose.cohorts.filter(pk=cohort.pk).update(most_actions=max(sizes))


def _fill_mode(purpose: Any) -> None:
    changes = purpose.audit_log.filter(action__in=["sign-off", "override", "rollback", "mode"])
    purpose.mode_set_at = changes.aggregate(last=Max("at"))["last"]
    records = purpose.record_set.filter(cohort__stand_in="").exclude(cohort__mode=purpose.mode)
    purpose.in_other_mode = (records.filter(at__gte=purpose.mode_set_at) if changes else records).count()
    purpose.save()


def _fill_draws(attempt: Any) -> None:
    for draw in in_pages(attempt.draws.select_related("record")):
        draw.origin = "hand-picked" if draw.number is None else "extra" if draw.main_from is None else "main"
        draw.main_from = draw.main_from or 0
        if not draw.is_ready:
            draw.state = "input-lost" if draw.label else "waits-for-input"
        elif draw.is_veto_lifted and not draw.proposed_label:
            draw.state = "veto-lifted"
        else:
            draw.state = "disputed" if draw.proposed_label else "labelled" if draw.label else "waits-for-label"
        items = list(_decoded(draw.record.actions))
        if draw.state == "waits-for-input" or items == pending_calls(_decoded(draw.record.input)) == items[:1]:
            draw.item = items[0]
        draw.save()


def _close_attempts(purpose: Any) -> None:
    """They drew one record a task. That is a sample of actions only where each task has one action."""
    tasks = purpose.record_set.exclude(run_id=None).values("run_id").annotate(size=Count("pk"))
    drawn = purpose.attempts.filter(draws__number__isnull=False)
    if not (tasks.filter(size__gt=1).exists() or purpose.cohorts.filter(most_actions__gt=1).exists()):
        # These counted a hand-off as automated.
        drawn = drawn.filter(draws__answer="none")
    purpose.attempts.filter(pk__in=drawn.values("pk")).update(is_closed=True)


def _decoded(text: str | None) -> Any:
    return msgspec.json.decode(text or "null")


class Migration(migrations.Migration):
    dependencies = [("purposes", "0002_draw_by_action")]

    operations = [migrations.RunPython(fill)]
