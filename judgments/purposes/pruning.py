"""Deleting old production records. Totals, reviews and the audit log stay as they are."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from judgments.long_writes import delete_in_parts, in_parts
from judgments.purposes import audit
from judgments.purposes.gate.pool import cohorts_of
from judgments.purposes.ingest.tallying import Tallies
from judgments.purposes.models import SIDE_LINES, Cohort, Draw, Outcome, Purpose, Receipt, Record
from judgments.purposes.totals import FAILED

# The version or model under which the totals of those without any record left are kept together.
PRUNED = "(pruned)"

_IS_DRAWN = Exists(Draw.objects.filter(record=OuterRef("pk")))


@dataclass
class Pruned:
    deleted: int = 0
    # Old records that stay because they were drawn or picked for review.
    kept_for_reviews: int = 0
    # Old records that stay because an attempt is drawing from them.
    kept_for_attempts: int = 0


def prune(before: datetime, actor: str, *, dry_run: bool = False) -> Pruned:
    pruned = Pruned()
    for purpose in Purpose.objects.order_by("pk"):
        old, protected = Record.objects.filter(purpose=purpose, at__lt=before), _protected(purpose)
        pruned.kept_for_attempts += old.filter(protected).count()
        pruned.kept_for_reviews += old.filter(_IS_DRAWN).exclude(protected).count()
        if dry_run:
            pruned.deleted += old.filter(~_IS_DRAWN).exclude(protected).count()
        else:
            pruned.deleted += _prune_purpose(purpose, before, actor)
    if not dry_run:
        delete_in_parts(Outcome.objects.filter(at__lt=before))
    return pruned


def _prune_purpose(purpose: Purpose, before: datetime, actor: str) -> int:
    deleted = 0
    old = Record.objects.filter(~_IS_DRAWN, purpose=purpose, at__lt=before).exclude(_protected(purpose))
    for ids in in_parts(old):
        with purpose.locked():
            deleted += _delete_part(purpose, before, ids)
    if deleted:
        with purpose.locked():
            audit.log(
                purpose, audit.Action.PRUNED, actor, f"{deleted:,} records from before {before:%Y-%m-%d}."
            )
    _delete_other_lines(purpose, before)
    for ids in in_parts(purpose.cohorts.all()):
        with purpose.locked():
            _tidy_cohorts(purpose, ids)
    return deleted


def _delete_part(purpose: Purpose, before: datetime, ids: list[int]) -> int:
    protected = _protected(purpose)
    _, deleted = Record.objects.filter(~_IS_DRAWN, pk__in=ids).exclude(protected).only("pk").delete()
    if count := deleted.get(Record._meta.label, 0):
        # Reviewed records would otherwise be all that a later attempt could draw from those days.
        drawn = Draw.objects.filter(attempt__purpose=purpose).values("record")
        old = Record.objects.filter(pk__in=drawn, at__lt=before, is_archived=False)
        old.exclude(protected).update(is_archived=True)
        purpose.attempts.exclude(pk__in=[each.pk for each in purpose.reviewed_attempts]).update(is_closed=True)
    return count


def _protected(purpose: Purpose) -> Q:
    """The pool of an attempt that has yet to be signed off: pruning a bad week must not help it."""
    protected = Q(pk__lt=0)
    if purpose.attempt and not purpose.is_signed_off:
        cohorts = cohorts_of(purpose.attempt, purpose.cohorts.filter(version=purpose.attempt.version))
        protected |= Q(cohort__in=[cohort.pk for cohort in cohorts])
    if purpose.challenger:
        protected |= Q(at__gte=timezone.now() - timedelta(days=purpose.challenger.attempt.recent_days + 1))
    return protected


def _delete_other_lines(purpose: Purpose, before: datetime) -> None:
    """A receipt stays for as long as its record does."""
    has_record = Exists(Record.objects.filter(purpose=purpose, key=OuterRef("decision_key")))
    has_task = Exists(Record.objects.of_purpose(purpose).filter(run_id=OuterRef("run_id")))
    delete_in_parts(Receipt.objects.filter(~has_record, ~has_task, purpose=purpose, at__lt=before))
    for model in SIDE_LINES:
        delete_in_parts(model.objects.filter(purpose=purpose, at__lt=before))


def _tidy_cohorts(purpose: Purpose, ids: list[int]) -> None:
    """Those without records hand their totals on and go, so that they count against no limit."""
    tallies, freed = Tallies(purpose), []
    for cohort in Cohort.objects.filter(pk__in=ids):
        left = Record.objects.filter(cohort=cohort, position__gte=cohort.first_position, is_archived=False)
        first = left.order_by("position").values_list("position", flat=True).first()
        Cohort.objects.filter(pk=cohort.pk).update(first_position=cohort.size if first is None else first)
        if first is None and (heir := _heir(purpose, cohort)):
            freed.append((cohort, (*heir, cohort.mode, cohort.status, cohort.stand_in)))
    heirs = tallies.cohorts.of_keys([key for _, key in freed])
    for (cohort, _), heir_cohort in zip(freed, heirs, strict=True):
        tallies.take_over(cohort, heir_cohort)
    tallies.save()
    Cohort.objects.filter(pk__in=[cohort.pk for cohort, _ in freed]).delete()


def _heir(purpose: Purpose, cohort: Cohort) -> tuple[str, str] | None:
    """The version and model that take over its totals. None if a gate may still need them apart.

    Only a whole version or model goes: its failures must not go while its good calls stay.
    """
    version, model = cohort.version, cohort.model
    if version == PRUNED:
        return None
    of_version = Cohort.objects.filter(purpose=purpose, version=version)
    has_records = Exists(Record.objects.filter(cohort=OuterRef("pk")))
    attempts = purpose.attempts.filter(version=version)
    if not attempts.exists() and not of_version.filter(has_records).exists():
        return PRUNED, ""
    of_model = of_version.filter(model=model)
    if model in ("", PRUNED):
        return None
    if attempts.filter(served_model=model).exists() or of_model.filter(has_records).exists():
        return None
    # Calls that only ever failed under a name count against every model of their version.
    return version, PRUNED if of_model.exclude(status__in=FAILED).exists() else ""
