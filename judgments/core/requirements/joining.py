"""Several judges' opinions on one requirement, joined by a cascade or by a panel's vote."""

from collections.abc import Sequence

from judgments.core.areas.requirements.opinion import Opinion, Status, tally
from judgments.core.requirements.panels import Panel

# These mean that Evalsite's own steps failed, not a judge, so they never count as a FAIL.
FRAMEWORK_ERRORS = {
    "returned_result_rejected",
    "not_applicable_refused",
    "aggregation_failed",
    "stage_failed",
    "no_tier_decided",
    "policy_failed",
    "protocol_unbound",
}


def adopt(tiers: Sequence[Opinion]) -> Opinion:
    """A cascade's opinion is that of the last judge that it asked."""
    last = tiers[-1]
    if len(tiers) > 1 and last.status == Status.ERROR:
        return Opinion.error("no_tier_decided", f"No tier decided. The last one: {last.reasoning}")
    return last


def vote(panel: Panel, opinions: Sequence[Opinion]) -> Opinion:
    """The panel's opinion. Its members' own are never altered."""
    panel.check(len(opinions))
    if len(opinions) == 1:
        return opinions[0]
    statuses = [opinion.status for opinion in opinions]
    reasoning = f"By the {panel.rule} rule, from {tally(statuses)}."
    if Status.NOT_APPLICABLE in statuses and panel.on_not_applicable == "refuse":
        return Opinion.error("not_applicable_refused", reasoning)
    if set(statuses) == {Status.NOT_APPLICABLE} and panel.on_not_applicable == "exclude":
        return Opinion(Status.NOT_APPLICABLE, reasoning)
    is_broken = any(opinion.reason_code in FRAMEWORK_ERRORS for opinion in opinions)
    status = Status.ERROR if is_broken and panel.on_error == "fail" else _count(panel, opinions)
    return Opinion(status, reasoning, "errors_propagated" if status == Status.ERROR else None)


def _count(panel: Panel, opinions: Sequence[Opinion]) -> Status:
    # Imported here, so that only those who convene a panel load NumPy.
    import numpy as np

    from judgments.core.requirements.voting import ABSTAINED, ERRED, count_votes

    passing, failing = 1, 0
    codes = {Status.PASS: passing, Status.FAIL: failing, Status.ABSTAIN: ABSTAINED, Status.ERROR: ERRED}
    inapplicable = failing if panel.on_not_applicable == "fail" else ABSTAINED
    ballots = np.array([[codes.get(opinion.status, inapplicable)] for opinion in opinions])
    scores = np.array([[opinion.probability] for opinion in opinions], dtype=float)
    [result] = count_votes(panel, ballots, scores, passing, failing)
    return next(status for status, code in codes.items() if code == result)
