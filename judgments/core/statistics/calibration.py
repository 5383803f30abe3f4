"""Do stated probabilities mean what they say, and do they rank right answers above wrong ones?

`outcomes` says whether the event that a score stands for happened: the answer was correct, or gold was yes.
"""

from dataclasses import dataclass

import numpy as np
import scipy  # Its optimize package is slow to import, and loads on first use.

from judgments.core.statistics.arrays import Bools, Floats, Groups, Integers
from judgments.core.statistics.redraws import Tally, redraw, score_bins
from judgments.core.statistics.risk_coverage import risk_table, thin

ECE_BINS = 10
HISTOGRAM_BINS = 20


@dataclass(frozen=True)
class Calibration:
    """Brier = miscalibration - discrimination + uncertainty."""

    scored: int
    brier: float | None = None
    ece: float | None = None
    auroc: float | None = None
    miscalibration: float | None = None
    discrimination: float | None = None
    uncertainty: float | None = None


@dataclass(frozen=True)
class NoiseFloor:
    """The ECE that a perfectly calibrated backend would show on this many cases."""

    mean: float
    p95: float


@dataclass(frozen=True)
class ChanceBand:
    """Where the curve of a perfectly calibrated backend lies nine times out of ten."""

    scores: list[float]
    low: list[float]
    high: list[float]


@dataclass(frozen=True)
class Reliability:
    """The CORP diagram: `observed` against `scores`. The histogram's bins divide 0 to 1 equally."""

    scores: list[float]
    observed: list[float]
    histogram: list[int]
    band: ChanceBand
    noise_floor: NoiseFloor


def calibration(scores: Floats, outcomes: Bools) -> Calibration:
    """Every figure that needs no resampling."""
    if not len(scores):
        return Calibration(scored=0)
    tally = _tally(scores, outcomes)
    stated = _brier(tally, tally.scores)
    recalibrated = _brier(tally, _isotonic(tally.hits, tally.items))
    base_rate = float(np.mean(outcomes))
    uncertainty = base_rate * (1 - base_rate)
    return Calibration(
        scored=len(scores),
        brier=stated,
        ece=_ece(tally.scores, tally.items, tally.hits),
        auroc=_auroc(tally),
        miscalibration=max(stated - recalibrated, 0.0),
        discrimination=max(uncertainty - recalibrated, 0.0),
        uncertainty=uncertainty,
    )


def observed_curve(scores: Floats, outcomes: Bools) -> tuple[list[float], list[float]]:
    """The diagram's curve alone: stated scores, and the share of hits at each."""
    tally = _tally(scores, outcomes)
    observed = _isotonic(tally.hits, tally.items)
    points = _corners(observed)
    points = points[thin(tally.scores[points])]
    return tally.scores[points].tolist(), observed[points].tolist()


def reliability(scores: Floats, outcomes: Bools, groups: Groups = None) -> Reliability | None:
    """The diagram and the noise floor, which share their redraws. None without any score."""
    if not len(scores):
        return None
    stated, observed = observed_curve(scores, outcomes)
    histogram = np.bincount(score_bins(scores, HISTOGRAM_BINS), minlength=HISTOGRAM_BINS)
    redraws = redraw(scores, groups)
    return Reliability(
        scores=stated,
        observed=observed,
        histogram=histogram.tolist(),
        band=_chance_band(redraws),
        noise_floor=_noise_floor(redraws),
    )


def auroc(scores: Floats, outcomes: Bools) -> float | None:
    """The chance that a hit outscores a miss, ties counting half. Scores need not be probabilities."""
    return _auroc(_tally_any(scores, outcomes))


def _tally(scores: Floats, outcomes: Bools) -> Tally:
    if scores.min() < 0 or scores.max() > 1:
        raise ValueError("Calibration needs scores between 0 and 1")
    return _tally_any(scores, outcomes)


def _tally_any(scores: Floats, outcomes: Bools) -> Tally:
    table = risk_table(scores, outcomes)
    items, misses = np.diff(table.enforced, prepend=0), np.diff(table.mistakes, prepend=0)
    return Tally(table.thresholds[::-1], items[::-1], (items - misses)[::-1])


def _brier(tally: Tally, forecasts: Floats) -> float:
    losses = tally.hits * (1 - forecasts) ** 2 + (tally.items - tally.hits) * forecasts**2
    return float(losses.sum() / tally.items.sum())


def _ece(scores: Floats, items: Floats, hits: Floats) -> float:
    gaps = np.bincount(score_bins(scores, ECE_BINS), weights=hits - items * scores)
    return float(np.abs(gaps).sum() / items.sum())


def _auroc(tally: Tally) -> float | None:
    misses = tally.items - tally.hits
    pairs = tally.hits.sum() * misses.sum()
    return float((tally.hits * (np.cumsum(misses) - misses / 2)).sum() / pairs) if pairs else None


def _isotonic(hits: Floats, items: Floats) -> Floats:
    """The rising curve that is closest to the observed rates."""
    return np.asarray(scipy.optimize.isotonic_regression(hits / items, weights=items).x)


def _corners(steps: Floats) -> Integers:
    """Both ends of every flat stretch, which is all that a chart needs."""
    changes = np.diff(steps, prepend=-1, append=2) != 0
    return np.flatnonzero(changes[:-1] | changes[1:])


def _chance_band(redraws: Tally) -> ChanceBand:
    curves = [_isotonic(hits, redraws.items) for hits in redraws.hits]
    low, high = np.percentile(curves, [5, 95], axis=0).clip(0, 1)
    return ChanceBand(redraws.scores.tolist(), low.tolist(), high.tolist())


def _noise_floor(redraws: Tally) -> NoiseFloor:
    errors = [_ece(redraws.scores, redraws.items, hits) for hits in redraws.hits]
    return NoiseFloor(float(np.mean(errors)), float(np.percentile(errors, 95)))
