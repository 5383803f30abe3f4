"""The gate. It is open only when nothing here finds a reason to keep it shut."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from django.db.models import QuerySet

from judgments.core.figures import GateState
from judgments.core.figures_as_text import counted, duration, percent
from judgments.core.rule import ALLOW, DENY
from judgments.core.telemetry import NO_VERSION
from judgments.purposes.conflicts import Blocker
from judgments.purposes.gate.expecting import expected_further
from judgments.purposes.gate.pool import Pool, cohorts_of
from judgments.purposes.gate.rates import (
    NO_GAP,
    ErrorRate,
    Reviewed,
    Stream,
    error_rates,
    further_reviews,
    lagging_scenarios,
)
from judgments.purposes.models import Attempt, Cohort, Draw, Purpose
from judgments.purposes.totals import Figures

TITLES = {"open": "Ready", "failing": "Not ready", "collecting": "Not enough evidence"}
TONES = {"open": "good", "failing": "bad", "collecting": "warn"}


@dataclass
class Gate:
    """`blockers` come most pressing first."""

    blockers: list[Blocker]
    attempt: Attempt | None = None
    rates: list[ErrorRate] = field(default_factory=list)
    pool: Figures = field(default_factory=Figures)
    # Earlier records are no evidence.
    since: datetime | None = None
    # Reviews that count, and those that wait for an earlier draw to be labelled.
    counted: int = 0
    held_back: int = 0
    reviews_needed: int | None = None
    # True if more reviews are needed, and nothing is left to review.
    needs_traffic: bool = False
    # Reviews of an input that another review has had. A file without ids, sent twice, shows here.
    repeated_inputs: int = 0
    # Draws of an input that the policy was measured on.
    set_aside: int = 0
    # The purpose's lines that never became records.
    dropped: int = 0
    rejected: int = 0

    @property
    def state(self) -> GateState:
        if any(blocker.is_failure for blocker in self.blockers):
            return "failing"
        return "collecting" if self.blockers else "open"

    @property
    def title(self) -> str:
        return TITLES[self.state]

    @property
    def tone(self) -> str:
        return TONES[self.state]

    @property
    def lacks_variety(self) -> bool:
        return any(rate.lacks_variety for rate in self.rates)

    @cached_property
    def expected_total(self) -> int | None:
        """Rounded up to two figures. None where no review is needed, or where more are unlikely to help."""
        if not (self.attempt and self.reviews_needed):
            return None
        if (further := expected_further(self.rates, self.counted, self.attempt.try_number)) is None:
            return None
        total = self.counted + max(further, self.reviews_needed)
        step: int = 10 ** max(len(str(total)) - 2, 0)
        return math.ceil(total / step) * step

    def is_blocked_by(self, code: str) -> bool:
        return any(blocker.code == code for blocker in self.blockers)


def assess_gate(purpose: Purpose) -> Gate:
    if (attempt := purpose.attempt) is None:
        step = "Name the version and the model, and set the limits."
        return Gate([Blocker("no_attempt", "No limits have been set.", step)])
    pool = Pool(attempt)
    return assess_pool(purpose, pool, list(_staleness(purpose, pool)))


def assess_pool(purpose: Purpose, pool: Pool, known: list[Blocker]) -> Gate:
    """`known` are the blockers that the caller has found, which come first."""
    attempt, stream = pool.attempt, Stream(pool)
    reviews = stream.counted_reviews()
    gate = Gate([], attempt, error_rates(attempt, reviews), pool.figures(), pool.since, counted=len(reviews))
    gate.held_back, gate.set_aside = stream.labels - gate.counted, stream.set_aside
    inputs = [row.input_hash for row in reviews if row.input_hash]
    gate.repeated_inputs = len(inputs) - len(set(inputs))
    gate.dropped, gate.rejected = purpose.dropped, purpose.rejected
    gate.reviews_needed = further_reviews(gate.rates)
    gate.needs_traffic = bool(gate.reviews_needed) and not _has_more_to_review(pool)
    gate.blockers = [
        *known,
        *_broken_error_limits(gate.rates),
        *broken_service_limits(attempt, gate.pool),
        *_vetoes(attempt),
        *_missing_records(pool, gate),
        *_missing_reviews(pool, gate),
    ]
    if not gate.blockers:
        gate.blockers = [*_limits_too_weak(pool, reviews), *_unfinished_reviews(attempt, stream, gate)]
    return gate


def vetoes(attempt: Attempt) -> QuerySet[Draw]:
    """They hold for the version and model, so that starting again does not shake them off."""
    mistakes = Draw.objects.filter(attempt__in=attempt.alike(), origin=Draw.Origin.HAND_PICKED, is_error=True)
    return mistakes.exclude(state=Draw.State.VETO_LIFTED)


def broken_service_limits(attempt: Attempt, figures: Figures) -> Iterator[Blocker]:
    """Every call is known, so these two need no sample and no bound."""
    if (p95 := figures.p95) is not None and p95 > attempt.max_p95_ms:
        text = f"P95 latency is {duration(p95)}, above the limit of {duration(attempt.max_p95_ms)}."
        yield Blocker("latency", text, "Use a faster backend or a shorter input.", is_failure=True)
    if (share := figures.failure_rate) is not None and share > attempt.max_failure_rate:
        text = f"{percent(share)} of calls fail, above the limit of {percent(attempt.max_failure_rate)}."
        yield Blocker("failure_rate", text, "Find the cause among the errors by reason.", is_failure=True)


def _staleness(purpose: Purpose, pool: Pool) -> Iterator[Blocker]:
    if pool.attempt.policy_id != purpose.policy_id:
        text = f"The evidence is stale: the policy is now {purpose.policy or 'none'}."
        yield Blocker("stale", text, "Start a new sample under this policy.")
    elif pool.attempt.is_closed:
        text = "The evidence is stale: records have left its pool, or an earlier release drew it another way."
        yield Blocker("stale", text, "Start a new sample. The labels stay with their records.")
    elif other := pool.recent_outsider(expected_cohorts(purpose, pool)):
        text = f"The evidence is stale: recent records come from version {other}."
        yield Blocker("stale", text, "Start a new sample for it, or go back to what was reviewed.")


def expected_cohorts(purpose: Purpose, pool: Pool) -> list[Cohort]:
    """Records that show no change: those for which no model was asked, and those of a handover."""
    expected = [cohort for cohort in pool.all_cohorts if cohort.version == NO_VERSION]
    if purpose.outgoing and purpose.outgoing.attempt:
        expected += cohorts_of(purpose.outgoing.attempt, pool.all_cohorts)
    return expected


def _broken_error_limits(rates: list[ErrorRate]) -> Iterator[Blocker]:
    for rate in rates:
        if rate.state == "failing":
            where = "" if rate.scenario is None else f" in {rate.scenario}"
            text = (
                f"{rate.title}{where}: {rate.errors:,} in {rate.reviews:,} reviews, which is at least "
                f"{percent(rate.lower)} against a limit of {percent(rate.limit)}."
            )
            step = "Read the mistakes, change the definition or the threshold, and try that as a new version."
            yield Blocker(rate.name, text, step, is_failure=True)


def _vetoes(attempt: Attempt) -> Iterator[Blocker]:
    if count := vetoes(attempt).count():
        text = f"{counted(count, 'hand-picked record')} showed a mistake, which vetoes the gate."
        step = "Fix it in a new version, or have an admin lift the veto with a reason."
        yield Blocker("veto", text, step, is_failure=True)


def _missing_records(pool: Pool, gate: Gate) -> Iterator[Blocker]:
    attempt, drawn_without_input = pool.attempt, pool.attempt.draws_without_input().count()
    if attempt.is_practice:
        text = "This is practice on stand-in records, which never open a gate."
        yield Blocker("practice", text, "Try reviewing; then send real traffic and set limits for it.")
    if not (gate.pool.counts["calls"] or (attempt.is_on_trial and pool.cohorts)):
        text = f"No real call of {attempt.judged} has been made since {pool.since:%Y-%m-%d}."
        yield Blocker("no_records", text, "Send its records in SHADOW, or check the version and the model.")
    elif drawn_without_input or not Figures.of(pool.cohorts).counts["with_input"]:
        lacking = counted(drawn_without_input, "drawn record") if drawn_without_input else "the records"
        yield Blocker("missing_inputs", f"Inputs are missing for {lacking}.", "Send them by id.")


def _missing_reviews(pool: Pool, gate: Gate) -> Iterator[Blocker]:
    # The count is None only where a rate is failing, which is a blocker already.
    if not gate.reviews_needed:
        return
    text = f"At least {counted(gate.reviews_needed, 'more review')} must show no mistake."
    step = "Send more traffic: no record is left to draw." if gate.needs_traffic else "Review the sample."
    if rate := next((rate for rate in gate.rates if rate.lacks_variety), None):
        text = (
            f"{rate.title}: the reviews cover {counted(rate.inputs, 'different input')} in "
            f"{counted(rate.tasks, 'task')}, and it takes {rate.fewest_reviews:,} of each. {text}"
        )
    if pool.rollback:
        text += " Only records made after the rollback count."
    yield Blocker("reviews", text, step)


def _has_more_to_review(pool: Pool) -> bool:
    if pool.attempt.draws.filter(state__in=Draw.OPEN).exists() or not pool.is_small():
        return True
    return any(any(pool.undrawn(scenario)) for scenario in [None, *lagging_scenarios(pool)])


def _limits_too_weak(pool: Pool, reviews: list[Reviewed]) -> Iterator[Blocker]:
    """For a guard that is limited on enforced error alone."""
    attempt = pool.attempt
    if attempt.judges_fallback or not Figures.of(pool.cohorts).counts["verdicts"]:
        return
    decided = [row for row in reviews if row.is_main and row.answer is not None]
    step = "Set limits on false approvals and false blocks."
    if attempt.fallback == ALLOW:
        yield Blocker("weak_limits", "Enforced error leaves out what the fallback allows.", step)
    for label, verb in ((ALLOW, "allows"), (DENY, "denies")):
        if sum(row.label != label for row in decided) <= (attempt.max_enforced_error or 0) * len(decided):
            yield Blocker("weak_limits", f"A guard that always {verb} would meet this limit too.", step)


def _unfinished_reviews(attempt: Attempt, stream: Stream, gate: Gate) -> Iterator[Blocker]:
    """What does not count yet cannot open the gate, but a known doubt must not be signed past."""
    with_held_back = error_rates(attempt, stream.reviews_before(NO_GAP)) if gate.held_back else []
    if any(rate.state != "open" for rate in with_held_back):
        text = "Reviews that wait for an earlier draw have found mistakes."
        yield Blocker("reviews", text, "Label the earlier draws, so that all of them count.")
    if waiting := attempt.draws.filter(origin=Draw.Origin.HAND_PICKED, state__in=Draw.UNLABELLED).count():
        text = f"{counted(waiting, 'hand-picked item')} could still veto the gate."
        yield Blocker("hand_picked", text, "Review what was hand-picked.")
