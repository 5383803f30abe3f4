"""A cascade asks its tiers in order, and adopts the judgment of the first whose rule stops it."""

from collections.abc import Sequence
from enum import StrEnum

from judgments.core.requirements.judgment import Judgment, Status


class Stop(StrEnum):
    ON_CONCLUSIVE = "STOP_ON_CONCLUSIVE"
    ON_CONCLUSION_PASS = "STOP_ON_CONCLUSION_PASS"
    ON_CONCLUSION_FAIL = "STOP_ON_CONCLUSION_FAIL"
    ON_ANY_OPINION_FAIL = "STOP_ON_ANY_OPINION_FAIL"
    ON_ALL_OPINIONS_PASS = "STOP_ON_ALL_OPINIONS_PASS"
    FINAL_TIER = "FINAL_TIER"

    def stops(self, status: Status, opinions: Sequence[Status] = ()) -> bool:
        """Whether a tier with this collective status and these single votes ends the cascade."""
        return {
            Stop.ON_CONCLUSIVE: status in (Status.PASS, Status.FAIL),
            Stop.ON_CONCLUSION_PASS: status == Status.PASS,
            Stop.ON_CONCLUSION_FAIL: status == Status.FAIL,
            Stop.ON_ANY_OPINION_FAIL: Status.FAIL in opinions,
            Stop.ON_ALL_OPINIONS_PASS: set(opinions) == {Status.PASS},
            Stop.FINAL_TIER: True,
        }[self]


def adopt(tiers: Sequence[Judgment]) -> Judgment:
    """The judgment of a cascade, given that of each tier that it reached."""
    last = tiers[-1]
    if len(tiers) > 1 and last.status == Status.ERROR:
        return Judgment.error("no_tier_decided", f"No tier decided. The last one: {last.reasoning}")
    return last
