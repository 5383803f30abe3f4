"""What the API and the command give, and the page shows."""

from dataclasses import dataclass
from typing import Any, Literal

import msgspec

from judgments.core.charts import Figure
from judgments.core.errors import InputError, Problem
from judgments.core.figures import Rate, ScoreFigures
from judgments.core.thresholds import Fallback
from judgments.policies.evidence import Grounds

LARGEST_AMOUNT = 1e12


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
    # Each named class's least score, or null where it is never automated.
    by_class: dict[str, float | None]
    report_options: list[str] | None
    more_labels: int | None
    outlook: Literal["more_labels", "too_few_to_tell", "out_of_reach"] | None
    why_not: str | None
    floor: int
    empirical: BestInHindsight | None


class ClassFigures(msgspec.Struct):
    name: str
    # Of its picks that are automated, those that are wrong.
    error_when_picked: Rate
    # Of the cases that belong to it, those that are automated as another class.
    missed: Rate


class Way(msgspec.Struct, kw_only=True):
    """`share` estimates what would be certified once this is done, and `gain` how much more that is."""

    kind: Literal[
        "more_labels", "trained", "other_backend", "leave_classes", "limit_class", "mixed_up", "suspect_labels"
    ]
    title: str
    text: str
    share: float | None
    gain: float | None = None
    classes: list[str] = []
    button: str
    url: str
    # Where the button sends a form to that page: its fields.
    form: dict[str, str] | None = None


class Opinion(msgspec.Struct):
    backend: str
    pick: str
    # The probability that it gave to the case's label.
    probability_of_label: float


class SuspectLabel(msgspec.Struct):
    position: int
    id: str
    input: Any
    split: str | None
    key: str
    label: str
    opinions: list[Opinion]


class SuspectLabels(msgspec.Struct):
    # The labels that some backend disputes.
    count: int
    items: list[SuspectLabel]


@dataclass(frozen=True)
class Costs:
    """In dollars. `volume` counts decisions, over whatever period the savings are wanted for."""

    volume: float | None = None
    # Of a person's handling of one case.
    person_cost: float | None = None
    mistake_cost: float | None = None
    false_approval_cost: float | None = None
    false_block_cost: float | None = None
    # Of the backend's answer to one case; by default what the run paid.
    call_cost: float | None = None

    def __post_init__(self) -> None:
        for name, amount in vars(self).items():
            if amount is not None and not 0 <= amount <= LARGEST_AMOUNT:
                raise InputError(Problem("It must be a number from 0 to a trillion.", field=name))


class SavingsAt(msgspec.Struct):
    """`net` is `handling` less the two costs, against people handling every case without a mistake."""

    threshold: float
    net: float
    handling: float
    mistakes: float
    calls: float


class Savings(msgspec.Struct):
    # None where the price is unknown, and so left out.
    call_cost: float | None
    curve: list[SavingsAt]
    certified: SavingsAt | None
    # The net savings at the certified setting, were its mistakes as frequent as the limits allow.
    net_at_the_limits: float | None
    # On these labels, with no guarantee.
    best: SavingsAt


class Diagnosis(Calibration, kw_only=True):
    """All that the command gives."""

    classes: list[ClassFigures]
    ways_forward: list[Way]
    suspect_labels: SuspectLabels | None
    savings: Savings | None


class ReliabilityFigures(ScoreFigures, kw_only=True):
    labelled: int
    of: Literal["answer", "yes"]
    miscalibration: float | None
    discrimination: float | None
    uncertainty: float | None
    ece_noise_floor: dict[str, float]
    chart: Figure
