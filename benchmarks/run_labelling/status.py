"""Where a run's labelling stands. It gives no error rate, since its labels are no uniform sample."""

from benchmarks.results import held_out
from benchmarks.results.models import Look
from benchmarks.run_labelling.documents import LabellingStatus
from benchmarks.run_labelling.session import Given, Session
from judgments.core.figures_as_text import counted, percent
from judgments.core.limits import Limits
from judgments.core.statistics.walk import Standing


def status_of(session: Session, *, hides_newest: bool = False) -> LabellingStatus:
    """While the newest label is hidden from the figures, its author can still take it back."""
    given = session.given()
    standing, shown = session.walk.standing(session.coded(given)), given
    if hides_newest and given and given[-1].id > session.labelling.shown_through and not standing.is_over:
        shown = given[:-1]
        standing = session.walk.standing(session.coded(shown))
    session.note_shown(shown)
    return described(session, standing, given)


def described(session: Session, standing: Standing, given: list[Given]) -> LabellingStatus:
    labelling, cases = session.labelling, len(session.pool.cases.scores)
    step = standing.passed[-1].step if standing.passed else None
    automated, finding = step.size if step else 0, "Nothing is certified yet."
    if step:
        finding = (
            f"Certified for {Limits(labelling.max_error)}: {labelling.backend} can decide "
            f"{percent(automated / cases)} of these cases, those with a score of {step.threshold:.10g} or more."
        )
    elif standing.is_over:
        finding = "Not certified."
    others = max(held_out.count(session.run, Look.At.CERTIFICATE) - len(labelling.goals), 0)
    if step and others:
        finding += (
            f" {counted(others, 'other certificate')} {'has' if others == 1 else 'have'} been tried on this "
            "dataset, and each try adds to the chance of a lucky one."
        )
    next_coverage = standing.current.step.size / cases if standing.current else None
    return LabellingStatus(
        backend=labelling.backend,
        max_error=labelling.max_error,
        labels=len({each.position for each in given}),
        cannot_tell=len({each.position for each in given if each.label is None}),
        certified=step is not None,
        threshold=step.threshold if step else None,
        coverage=automated / cases,
        automated=automated,
        cases=cases,
        outlook=standing.outlook,
        next_coverage=next_coverage,
        more_labels=standing.more_labels,
        delta=session.walk.delta,
        number_of_try=labelling.number_of_try,
        other_attempts=others,
        finding=finding,
        advice=_advice(standing, f"the surest {percent(next_coverage)}"),
        left_out=session.pool.left_out,
    )


def _advice(standing: Standing, tested: str) -> str:
    if standing.outlook == "more_labels":
        more = counted(standing.more_labels or 0, "more label")
        return f"At best, {more} will certify {tested}. Each mistake of the model adds to that."
    remedy = "" if standing.passed else " Try a stronger backend, clearer options or a looser limit."
    return {
        "unlikely": f"More labels are unlikely to help: among {tested}, the error is near or above the limit.",
        "too_many_mistakes": f"More labels would not help: {tested} are wrong too often.",
        "too_few_cases": f"More labels would not help: {tested} hold too few unrelated cases to settle it.",
        "complete": "More labels would not help: all that this backend can automate is certified.",
    }[standing.outlook] + remedy
