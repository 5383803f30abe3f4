"""The gate. It is open only when nothing here finds a reason to keep it shut."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from django.db.models import Count, QuerySet

from judgments.core.figures_as_text import counted, duration, percent
from judgments.purposes.conflicts import Blocker
from judgments.purposes.gate.pool import pool, recent_outsider, reviewable, undrawn
from judgments.purposes.gate.rates import (
    ErrorRate,
    counted_reviews,
    error_rates,
    further_reviews,
    lagging_scenarios,
    reviews_before,
)
from judgments.purposes.models import Attempt, Cohort, Draw, Purpose
from judgments.purposes.traffic.totals import Figures

State = Literal["open", "failing", "collecting"]
TITLES = {"open": "Ready", "failing": "Not ready", "collecting": "Not enough evidence"}
TONES = {"open": "good", "failing": "bad", "collecting": "warn"}


@dataclass
class Gate:
    """`blockers` come most pressing first."""

    blockers: list[Blocker]
    attempt: Attempt | None = None
    rates: list[ErrorRate] = field(default_factory=list)
    pool: Figures = field(default_factory=Figures)
    # Reviews that count, and those that wait for an earlier draw to be labelled.
    counted: int = 0
    held_back: int = 0
    reviews_needed: int | None = None
    # True if more reviews are needed, and nothing is left to review.
    needs_traffic: bool = False
    # Reviews of an input that another review has had. A file without ids, sent twice, shows here.
    repeated_inputs: int = 0
    # The purpose's lines that never became records.
    dropped: int = 0
    rejected: int = 0

    @property
    def state(self) -> State:
        if any(blocker.is_failure for blocker in self.blockers):
            return "failing"
        return "collecting" if self.blockers else "open"

    @property
    def title(self) -> str:
        return TITLES[self.state]

    @property
    def tone(self) -> str:
        return TONES[self.state]

    def is_blocked_by(self, code: str) -> bool:
        return any(blocker.code == code for blocker in self.blockers)


def assess_gate(purpose: Purpose) -> Gate:
    if (attempt := purpose.attempt) is None:
        step = "Name the version and the model, and set the limits."
        return Gate([Blocker("no_attempt", "No limits have been set.", step)])
    cohorts = list(purpose.cohorts.all())
    reviews = counted_reviews(attempt)
    labelled = attempt.draws.exclude(number=None).exclude(label="")
    gate = Gate([], attempt, error_rates(attempt, reviews), Figures.of(pool(attempt, cohorts)))
    gate.counted = sum(row.draws for row in reviews)
    gate.held_back = max(labelled.count() - gate.counted, 0)
    repeats = Count("pk") - Count("input_hash", distinct=True)
    gate.repeated_inputs = labelled.filter(is_ready=True).aggregate(repeats=repeats)["repeats"]
    gate.dropped, gate.rejected = purpose.dropped, purpose.rejected
    gate.reviews_needed = further_reviews(gate.rates)
    gate.needs_traffic = bool(gate.reviews_needed) and not _has_more_to_review(attempt)
    gate.blockers = [
        *_staleness(purpose, attempt, cohorts),
        *_broken_error_limits(gate.rates),
        *broken_service_limits(attempt, gate.pool),
        *_vetoes(attempt),
        *_missing_evidence(attempt, gate),
    ]
    gate.blockers = gate.blockers or list(_unfinished_reviews(attempt, gate))
    return gate


def vetoes(attempt: Attempt) -> QuerySet[Draw]:
    """They hold for the version and model, so that starting again does not shake them off."""
    alike = Attempt.objects.filter(
        purpose=attempt.purpose_id,
        version=attempt.version,
        served_model=attempt.served_model,
        is_practice=attempt.is_practice,
    )
    return Draw.objects.filter(attempt__in=alike, number=None, is_error=True, is_veto_lifted=False)


def broken_service_limits(attempt: Attempt, figures: Figures) -> Iterator[Blocker]:
    """Every call is known, so these two need no sample and no bound."""
    if (p95 := figures.p95) is not None and p95 > attempt.max_p95_ms:
        text = f"P95 latency is {duration(p95)}, above the limit of {duration(attempt.max_p95_ms)}."
        yield Blocker("latency", text, "Use a faster backend or a shorter input.", is_failure=True)
    if (share := figures.failure_rate) is not None and share > attempt.max_failure_rate:
        text = f"{percent(share)} of calls fail, above the limit of {percent(attempt.max_failure_rate)}."
        yield Blocker("failure_rate", text, "Find the cause among the errors by reason.", is_failure=True)


def _staleness(purpose: Purpose, attempt: Attempt, cohorts: list[Cohort]) -> Iterator[Blocker]:
    if attempt.policy_id != purpose.policy_id:
        text = f"The evidence is stale: the policy is now {purpose.policy or 'none'}."
        yield Blocker("stale", text, "Start a new attempt under this policy.")
    elif other := recent_outsider(attempt, cohorts):
        text = f"The evidence is stale: recent records come from version {other}."
        yield Blocker("stale", text, "Start a new attempt for it, or go back to what was reviewed.")


def _broken_error_limits(rates: list[ErrorRate]) -> Iterator[Blocker]:
    for rate in rates:
        if (bound := rate.bound).state == "failing":
            where = "" if rate.scenario is None else f" in {rate.scenario}"
            text = (
                f"{rate.title}{where}: {bound.errors:,} in {bound.reviews:,} reviews, which is at least "
                f"{percent(bound.lower)} against a limit of {percent(bound.limit)}."
            )
            step = "Read the mistakes, change the definition or the threshold, and try that as a new version."
            yield Blocker(rate.name, text, step, is_failure=True)


def _vetoes(attempt: Attempt) -> Iterator[Blocker]:
    if count := vetoes(attempt).count():
        text = f"{counted(count, 'hand-picked record')} showed a mistake, which vetoes the gate."
        step = "Fix it in a new version, or have an admin lift the veto with a reason."
        yield Blocker("veto", text, step, is_failure=True)


def _missing_evidence(attempt: Attempt, gate: Gate) -> Iterator[Blocker]:
    counts, drawn_without_input = gate.pool.counts, attempt.draws_without_input().count()
    if attempt.is_practice:
        text = "This is practice on stand-in records, which never open a gate."
        yield Blocker("practice", text, "Try reviewing; then send real traffic and start an attempt on it.")
    if not counts["calls"]:
        text = f"No real call of {attempt.judged} is in."
        yield Blocker("no_records", text, "Send its records in SHADOW, or check the version and the model.")
    elif drawn_without_input or not counts["with_input"]:
        lacking = counted(drawn_without_input, "drawn record") if drawn_without_input else "the records"
        yield Blocker("missing_inputs", f"Inputs are missing for {lacking}.", "Send them by id.")
    # The count is None only where a rate is failing, which is a blocker already.
    if gate.reviews_needed is not None and any(rate.bound.state == "collecting" for rate in gate.rates):
        text = f"At least {counted(gate.reviews_needed, 'more review')} must show no mistake."
        step = "Send more traffic: no record is left to draw." if gate.needs_traffic else "Review the sample."
        yield Blocker("reviews", text, step)


def _has_more_to_review(attempt: Attempt) -> bool:
    if attempt.draws.filter(Draw.OPEN).exists():
        return True
    cohorts = reviewable(attempt)
    samples = [None, *lagging_scenarios(attempt)]
    return any(undrawn(attempt, scenario).filter(cohort__in=cohorts).exists() for scenario in samples)


def _unfinished_reviews(attempt: Attempt, gate: Gate) -> Iterator[Blocker]:
    """What does not count yet cannot open the gate, but a known doubt must not be signed past."""
    with_held_back = error_rates(attempt, reviews_before(attempt)) if gate.held_back else []
    if any(rate.bound.state != "open" for rate in with_held_back):
        text = "Reviews that wait for an earlier draw have found mistakes."
        yield Blocker("reviews", text, "Label the earlier draws, so that all of them count.")
    if waiting := attempt.draws.filter(number=None, label="").count():
        text = f"{counted(waiting, 'hand-picked item')} could still veto the gate."
        yield Blocker("hand_picked", text, "Review what was hand-picked.")
