"""The model against today's way: how often they agree, and which was right where a reviewer has said."""

from collections import defaultdict
from typing import TypedDict

from msgspec.json import decode

from judgments.purposes.actions import baseline_for
from judgments.purposes.models import CANNOT_TELL, Draw, Record
from judgments.purposes.reviews.queue import open_draws
from judgments.purposes.totals import Figures
from judgments.purposes.traffic.selection import Selection

# By whether the model was right, and whether today's way was.
_OUTCOMES = {
    (True, True): "both_right",
    (True, False): "only_model_right",
    (False, True): "only_today_right",
    (False, False): "neither_right",
}


class AgainstToday(TypedDict):
    # Records that say what today's way does, those of them that the model decided, and where it was the same.
    with_baseline: int
    compared: int
    agreed: int
    # Reviewed actions of the random sample, by which was right.
    reviewed: dict[str, int]


def against_today(selection: Selection, figures: Figures) -> AgainstToday | None:
    if not (counts := figures.counts)["with_baseline"]:
        return None
    reviewed = reviewed_against_today(selection)
    return {
        "with_baseline": counts["with_baseline"],
        "compared": counts["compared"],
        "agreed": counts["agreed"],
        "reviewed": {outcome: len(reviewed[outcome]) for outcome in (*_OUTCOMES.values(), "cannot_tell")},
    }


def reviewed_against_today(selection: Selection) -> defaultdict[str, list[int]]:
    """By outcome, the record of each action on which both gave an answer. Hand-picked ones are no sample."""
    purpose, cohorts = selection.purpose, {cohort.pk for cohort in selection.cohorts}
    draws = Draw.objects.filter(attempt__purpose=purpose, origin=Draw.Origin.MAIN, state__in=Draw.REVIEWED)
    draws = draws.exclude(record__in=open_draws(purpose).values("record"))
    draws = draws.filter(record__position__gte=0)
    columns = ("record", "item", "label", "record__cohort", "record__actions", "record__baseline")
    # An action may have been drawn by several attempts. Where they differ, a mistake that was found stands.
    latest = {row[:2]: row for row in draws.order_by("is_error", "pk").values_list(*columns)}
    outcomes = defaultdict(list)
    for pk, item, label, cohort, actions, baseline in latest.values():
        if baseline is None or cohort not in cohorts:
            continue
        model, today = Record.decode_actions(actions).get(item), baseline_for(decode(baseline), item)
        if model is not None and today is not None:
            outcome = "cannot_tell" if label == CANNOT_TELL else _OUTCOMES[model == label, today == label]
            outcomes[outcome].append(pk)
    return outcomes
