"""A purpose's evidence as one HTML file: a first page to sign, and an appendix."""

from collections import Counter
from dataclasses import dataclass

from django.db.models import QuerySet
from django.http import HttpResponse
from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.http import content_disposition_header
from django.utils.text import slugify
from msgspec import to_builtins
from msgspec.structs import replace

from judgments.core.figures import Rate
from judgments.policies.models import PolicyVersion
from judgments.purposes import audit
from judgments.purposes.gate.documents import gate_document
from judgments.purposes.gate.pool import Pool
from judgments.purposes.models import CANNOT_TELL, Attempt, Draw, Purpose
from judgments.purposes.modes.serving import served_policy
from judgments.purposes.overview import overview_of
from judgments.purposes.reviews.queue import open_draws
from judgments.purposes.watch.profiles import Profile, days_of
from judgments.purposes.watch.reviewed import promise
from judgments.purposes.watch.starting import next_watch

WORST_CLASSES = 5
# Rates of scenarios beyond these are left to the appendix.
RATES_ON_FIRST_PAGE = 6


@dataclass(frozen=True)
class Classes:
    """The random sample's reviews, by the label that the reviewer gave."""

    # Those with a mistake, the most surely bad first.
    with_mistakes: list[tuple[str, Rate]]
    reviewed: int
    # Labels that are offered to reviewers, and that none has given.
    unseen: int

    @property
    def worst(self) -> list[tuple[str, Rate]]:
        return self.with_mistakes[:WORST_CLASSES]


def evidence_file(purpose: Purpose) -> HttpResponse:
    """Under ENFORCE it leads with what is in force, whatever has been attached or started since."""
    overview, enforcement = overview_of(purpose), purpose.enforcement
    in_force, today = enforcement or purpose, gate_document(overview.gate)
    attempt, withheld = in_force.attempt, set(open_draws(purpose).values_list("record", flat=True))
    draws = Draw.objects.filter(attempt__in=[each for each in (purpose.attempt, attempt) if each])
    draws = draws.exclude(state__in=(Draw.State.SET_ASIDE, Draw.State.UNDECIDED))
    gate = enforcement.evidence["gate"] if enforcement and enforcement.evidence else to_builtins(today)
    quota = overview.watch or next_watch(purpose)
    promised = overview.watch.promise if overview.watch else attempt and promise(attempt, quota.weekly_reviews)
    listed = draws.select_related("record", "attempt").defer("record__input").prefetch_related("reviews")
    context = {
        "overview": overview,
        "purpose": purpose,
        "attempt": attempt,
        "policy": in_force.policy,
        "rule": in_force.policy and _rule_in_short(in_force.policy),
        "served": served_policy(purpose),
        "today": today,
        "evidence": gate | {"rates": gate["rates"][:RATES_ON_FIRST_PAGE]},
        "has_more_rates": len(gate["rates"]) > RATES_ON_FIRST_PAGE,
        "coverage": attempt and _coverage(attempt),
        "classes": attempt and _classes(attempt, draws.exclude(record__in=withheld)),
        "quota": quota,
        "promise": promised,
        "draws": listed.order_by("attempt", "number", "pk"),
        "withheld": withheld,
        "events": purpose.audit_log.order_by("pk"),
        "taken_out": purpose.audit_log.filter(action__in=audit.TAKEN_OUT).count(),
        "now": timezone.now(),
    }
    name = f"{slugify(purpose.name) or 'purpose'}-evidence.html"
    headers = {"Content-Disposition": content_disposition_header(True, name)}
    return HttpResponse(render_to_string("purposes/evidence.html", context), headers=headers)


def _rule_in_short(policy: PolicyVersion) -> str:
    if len(policy.by_class) <= WORST_CLASSES:
        return policy.in_words
    common = replace(policy.thresholds, by_class=()).in_words()
    return (
        f"{common} The appendix names {len(policy.by_class)} classes that need more, or always go to a person."
    )


def _coverage(attempt: Attempt) -> Rate | None:
    """Of the recent actions, those that the model decides. Days from before picks were counted are left out."""
    from judgments.core.statistics.rates import rate

    pool = Pool(attempt)
    recent = Profile.of(days_of(pool.cohorts, pool.since).values())
    return rate(sum(recent.automated.values()), recent.actions) if recent.actions else None


def _classes(attempt: Attempt, draws: QuerySet[Draw]) -> Classes:
    from judgments.core.statistics.rates import rate

    sample = draws.filter(attempt=attempt, origin=Draw.Origin.MAIN).exclude(label="")
    # As in the limits, what a router hands to a person is in no denominator.
    sample = sample if attempt.judges_fallback else sample.exclude(answer=None)
    rows = list(sample.values_list("label", "is_error"))
    reviews = Counter(label for label, _ in rows)
    mistakes = Counter(label for label, is_error in rows if is_error)
    rates = [(label, rate(count, reviews[label])) for label, count in sorted(mistakes.items())]
    rates.sort(key=lambda each: each[1].interval or (0, 0), reverse=True)
    return Classes(rates, len(reviews.keys() - {CANNOT_TELL}), len(set(attempt.labels) - reviews.keys()))
