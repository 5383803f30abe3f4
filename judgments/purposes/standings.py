"""Checking purposes while nobody looks, and storing how each stands for pages that show many."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import timedelta

import msgspec
from django.db.models import Case, F, Q, QuerySet, When
from django.urls import get_script_prefix, reverse
from django.utils import timezone

from judgments.core.decisions import Mode
from judgments.jobs import Job, Turn
from judgments.links import within_site
from judgments.notifications.telling import tell
from judgments.purposes.models import Purpose, Standing
from judgments.purposes.next_step import Step
from judgments.purposes.overview import Overview, overview_of
from judgments.purposes.watch.assessment import TONES

# How long a standing lasts: after a change, under ENFORCE with no change, and otherwise.
AFTER_A_CHANGE, WHILE_ENFORCED, AT_REST = timedelta(seconds=15), timedelta(minutes=5), timedelta(hours=1)
# A page checks this many purposes itself. If more are out of date, it leaves them to the workers.
CHECKED_BY_A_PAGE = 12
ALERTS_SHOWN = 3


@dataclass(frozen=True)
class Glance:
    """A purpose in a list."""

    title: str
    tone: str
    text: str
    records: int
    stand_in: str
    alerts: list[str]
    more_alerts: int
    next_step: Step


def glance_at(overview: Overview) -> Glance:
    leading, alerts = overview.watch or overview.gate, overview.alerts
    text = overview.watch.text if overview.watch else "".join(each.text for each in overview.gate.blockers[:1])
    return Glance(
        title=leading.title,
        tone="warn" if alerts and leading.tone == "good" else leading.tone,
        text="" if text in alerts else text,
        records=overview.traffic.counts["records"],
        stand_in=overview.stand_in,
        alerts=alerts[:ALERTS_SHOWN],
        more_alerts=len(alerts[ALERTS_SHOWN:]),
        next_step=overview.next_step,
    )


def glances_at(purposes: Collection[Purpose]) -> list[tuple[Purpose, Glance]]:
    """As they are stored, unless the workers have fallen behind."""
    current = Standing.objects.filter(purpose__in=list(purposes)).exclude(purpose__in=out_of_date())
    stored = {standing.pk: stored_glance(standing) for standing in current}
    return [(each, stored.get(each.pk) or glance_at(overview_of(each))) for each in purposes]


def stored_glance(standing: Standing) -> Glance:
    glance = msgspec.json.decode(standing.glance, type=Glance)
    if standing.watch_state == "holding" and watch_state(standing) == "overdue":
        glance = replace(glance, title="Overdue", tone=TONES["overdue"], text="The week's reviews are missing.")
    url = get_script_prefix() + glance.next_step.url.removeprefix("/")
    return replace(glance, next_step=replace(glance.next_step, url=url))


def watch_state(standing: Standing) -> str:
    has_lapsed = standing.overdue_at is not None and standing.overdue_at <= timezone.now()
    return "overdue" if standing.watch_state == "holding" and has_lapsed else standing.watch_state


def is_overdue() -> Q:
    return Q(watch_state__in=("holding", "overdue"), overdue_at__lte=timezone.now())


def standings() -> QuerySet[Standing]:
    """The most pressing first."""
    urgency = Case(
        When(watch_state="broken", then=0),
        When(open_alerts__gt=0, then=1),
        When(is_overdue(), then=2),
        When(watch_state="", gate_state="open", then=3),
        When(watch_state="holding", then=4),
        When(purpose__attempt__isnull=False, then=5),
        default=6,
    )
    return Standing.objects.filter(purpose__state=Purpose.State.IN_USE).order_by(urgency, "purpose__name")


def check(id: int) -> None:
    """Workers that check a purpose at the same moment raise each alert and message once all the same."""
    started = timezone.now()
    # Before reading, so that whatever happens during the check asks for another.
    Purpose.objects.filter(pk=id, has_changed=True).update(has_changed=False)
    if (purpose := Purpose.objects.filter(pk=id).prefetch_related("cohorts").first()) is None:
        return
    try:
        overview = overview_of(purpose)
        _tell_what_is_due(overview)
    except Exception:
        Purpose.objects.filter(pk=id).update(has_changed=True)
        raise
    watch, glance = overview.watch, glance_at(overview)
    step = replace(glance.next_step, url=within_site(glance.next_step.url))
    fields = {
        "gate_state": overview.gate.state,
        "watch_state": watch.state if watch else "",
        "overdue_at": watch and watch.overdue_at,
        "open_alerts": len(overview.alerts),
        "is_stand_in": bool(overview.stand_in),
        "glance": msgspec.json.encode(replace(glance, next_step=step)).decode(),
        "checked_at": started,
    }
    if not Standing.objects.filter(purpose=purpose, checked_at__lte=started).update(**fields):
        Standing.objects.get_or_create(purpose=purpose, defaults=fields)


def catch_up() -> None:
    """For a page: with few purposes it shows this very moment, even if no worker is running."""
    ids = list(out_of_date(after_a_change=timedelta()).values_list("pk", flat=True)[: CHECKED_BY_A_PAGE + 1])
    if len(ids) <= CHECKED_BY_A_PAGE:
        for id in ids:
            check(id)


def out_of_date(after_a_change: timedelta = AFTER_A_CHANGE, by: timedelta = timedelta()) -> QuerySet[Purpose]:
    now = timezone.now() - by
    return Purpose.objects.filter(
        Q(standing=None, created_at__lte=now)
        | Q(has_changed=True, standing__checked_at__lte=now - after_a_change)
        | Q(mode=Mode.ENFORCE, standing__checked_at__lte=now - WHILE_ENFORCED)
        | Q(standing__checked_at__lte=now - AT_REST)
    )


def _tell_what_is_due(overview: Overview) -> None:
    purpose, gate, watch = overview.purpose, overview.gate, overview.watch
    if watch and watch.is_due:
        word = "overdue" if watch.is_late else "due"
        # At most once a week each.
        key = f"{word}:{purpose.enforcement_id}:{timezone.now():%G-%V}"
        text = f"The last seven days have {watch.reviews:,} reviews, and the quota is {watch.weekly_reviews:,}."
        tell(key, f"{purpose}: reviews are {word}", text, reverse("review", args=[purpose.pk]))
    if gate.state == "open" and gate.attempt and not purpose.is_signed_off:
        key = f"gate:{gate.attempt.pk}:{purpose.mode_set_at}"
        text = f"{gate.counted:,} reviews show that {gate.attempt.judged} meets its limits."
        tell(key, f"{purpose}: the gate is open", text, reverse("enforce", args=[purpose.pk]))


def _waiting() -> list[int]:
    is_enforced = Case(When(mode=Mode.ENFORCE, then=0), default=1)
    longest_first = out_of_date().order_by(is_enforced, F("standing__checked_at").asc(nulls_first=True))
    return list(longest_first.values_list("pk", flat=True)[:20])


def _work(id: int, turn: Turn) -> None:
    if out_of_date().filter(pk=id).exists():
        check(id)


# Two slots, so that one purpose whose check always fails cannot keep the others waiting.
CHECKS = Job("purpose", _waiting, _work, slots=2)
