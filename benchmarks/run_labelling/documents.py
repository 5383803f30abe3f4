from typing import Any, Literal

import msgspec


class LabellingStatus(msgspec.Struct):
    backend: str
    max_error: float
    # The cases that were labelled here, with those where nobody could tell.
    labels: int
    cannot_tell: int
    certified: bool
    # The least score that is automated. A yes/no answer scores the larger of P(yes) and P(no).
    threshold: float | None
    # The share of `cases` that the threshold automates. It is counted, not estimated.
    coverage: float
    automated: int
    cases: int
    # Labelling goes on only under "more_labels" and "unlikely".
    outlook: Literal["more_labels", "unlikely", "too_many_mistakes", "too_few_cases", "complete"]
    # The share that is being tested, and the fewest labels that could certify it.
    next_coverage: float | None
    more_labels: int | None
    # This goal's chance of a wrong certificate, and which goal of the run it is, from 1.
    delta: float
    number_of_try: int
    # Certificates that were tried on this dataset in other ways or other runs. `delta` does not cover them.
    other_attempts: int
    finding: str
    advice: str
    left_out: list[str]


class CaseToLabel(msgspec.Struct):
    id: int
    input: Any


class CasesToLabel(msgspec.Struct):
    items: list[CaseToLabel]
    options: list[str]
