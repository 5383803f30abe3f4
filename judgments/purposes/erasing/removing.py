"""Taking records out of a purpose's traffic. What reviewers found in them is not taken out with them."""

from django.db.models import F

from judgments.purposes.erasing.inputs import blank
from judgments.purposes.models import Attempt, Draw, Purpose, ReceiptFinding, Record, Review

# Up to this many lines are deleted within the request, and more by a worker.
FEW_LINES = 2_000


def remove_records(purpose: Purpose, ids: list[int], actor: str) -> None:
    """One that was drawn stays for its review, without input or ids. The purpose must be locked."""
    draws = Draw.objects.filter(record__in=ids)
    if drawn := set(draws.values_list("record", flat=True)):
        # A sample that has lost some of its pool no longer stands for the rest.
        Attempt.objects.filter(pk__in=draws.values("attempt")).update(is_closed=True)
        _veto_mistakes(list(draws.select_related("attempt")), actor)
        blank(purpose, [*drawn])
        ReceiptFinding.objects.filter(record__in=drawn).delete()
        kept = Record.objects.filter(pk__in=drawn)
        kept.update(position=-F("pk"), is_archived=True, key=None, run_id=None, upload=None)
    Record.objects.filter(pk__in=[pk for pk in ids if pk not in drawn]).only("pk").delete()


def _veto_mistakes(draws: list[Draw], actor: str) -> None:
    """No later attempt can draw these, so each mistake holds against its version and model instead."""
    by_action = {}
    for draw in sorted(draws, key=lambda draw: draw.is_hand_picked):
        if draw.is_error and draw.label:
            by_action[draw.record_id, draw.item, draw.attempt.judged] = draw
    for draw in by_action.values():
        if not draw.is_hand_picked:
            veto = Draw(attempt=draw.attempt, record_id=draw.record_id, item=draw.item, answer=draw.answer)
            veto.origin, veto.picked_by, veto.scenario = Draw.Origin.HAND_PICKED, actor, draw.scenario
            veto.take_label(draw.label)
            veto.save()
            reviewer = draw.reviews.filter(label=draw.label).latest("pk").reviewer
            veto.reviews.create(kind=Review.Kind.CARRIED, reviewer=reviewer, label=draw.label)
