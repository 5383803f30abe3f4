"""What the API and the command give, and the page shows."""

from typing import Literal

import msgspec

from judgments.core.charts import Figure
from judgments.core.figures import Rate
from judgments.core.thresholds import Fallback
from judgments.policies.evidence import Grounds


class CrossValidated(msgspec.Struct, omit_defaults=True):
    """`accuracy` for a yes/no cut; the other two rates for a least score."""

    correct: int
    labelled: int
    accuracy: Rate | None = None
    coverage: Rate | None = None
    enforced_error: Rate | None = None


class BestInHindsight(msgspec.Struct, omit_defaults=True):
    threshold: float
    folds: int
    cross_validated: CrossValidated | None
    best_range: tuple[float, float] | None = None


class CalibratedDataset(msgspec.Struct):
    name: str
    version: int | None
    sha256: str


class Calibration(Grounds, kw_only=True):
    dataset: CalibratedDataset
    kind: str
    stand_in: bool
    fallback: Fallback
    finding: str
    certified: bool
    band: list[float | None] | None
    threshold: float | None
    minimum: float | None
    report_options: list[str] | None
    more_labels: int | None
    outlook: Literal["more_labels", "too_few_to_tell", "out_of_reach"] | None
    why_not: str | None
    floor: int
    empirical: BestInHindsight | None


class ReliabilityFigures(msgspec.Struct):
    labelled: int
    of: Literal["answer", "yes"]
    scored: int
    brier: float | None
    miscalibration: float | None
    discrimination: float | None
    uncertainty: float | None
    multiclass_brier: float | None
    ece: float | None
    ece_noise_floor: dict[str, float]
    auroc: float | None
    augrc: float | None
    chart: Figure
