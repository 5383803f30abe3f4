"""The voting rules, for one question or for a million at once.

`ballots` has a row for each member and a column for each question. A vote is the number of a label.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from judgments.core.requirements.panels import Panel
from judgments.core.thresholds import DECIMALS

ABSTAINED, ERRED = -1, -2

Ballots = NDArray[np.integer[Any]]
Scores = NDArray[np.floating[Any]]


def count_votes(
    panel: Panel, ballots: Ballots, scores: Scores, passing: Ballots | int, failing: Ballots | int
) -> Ballots:
    """The panel's own ballot on each question.

    `passing` and `failing` are a question's two sides, or ABSTAINED where it has none, as in a choice.
    `scores` is each member's probability of the passing side, or NaN.
    """
    erred = ballots == ERRED
    ballots = np.where(erred, failing if panel.on_error == "fail" else ABSTAINED, ballots)
    votes = ballots >= 0
    result = _by_head_count(panel, ballots, passing, failing)
    if panel.rule not in ("majority", "consensus"):
        has_sides = (~votes | (ballots == passing) | (ballots == failing)).all(axis=0) & votes.any(axis=0)
        passes = _passes(panel, (ballots == passing)[:, has_sides], scores[:, has_sides], votes[:, has_sides])
        sides = [np.broadcast_to(side, result.shape)[has_sides] for side in (passing, failing)]
        result[has_sides] = np.where(passes, *sides)
    return np.where(erred.any(axis=0), ERRED, result) if panel.on_error == "propagate" else result


def _by_head_count(panel: Panel, ballots: Ballots, passing: Ballots | int, failing: Ballots | int) -> Ballots:
    """Majority and consensus. On a choice, which has no passing side, the other rules count votes too."""
    votes, weights = ballots >= 0, _weights(panel, len(ballots))
    support = (
        np.array([((ballots == ballot) * weights).sum(axis=0) for ballot in ballots]).round(DECIMALS) * votes
    )
    leader = np.take_along_axis(ballots, support.argmax(axis=0)[np.newaxis], axis=0)[0]
    against = votes & (ballots != leader)
    if panel.rule in ("consensus", "all-must-pass", "conjunctive"):
        return np.where(against.any(axis=0), ABSTAINED, leader)
    in_front = votes & (support == support.max(axis=0))
    is_between_sides = (~in_front | (ballots == passing) | (ballots == failing)).all(axis=0)
    favoured = {"PASS": passing, "FAIL": failing}.get(panel.tie, ABSTAINED)
    tie_break = np.where(is_between_sides, favoured, ABSTAINED)
    return np.where((against & in_front).any(axis=0), tie_break, leader)


def _passes(panel: Panel, passed: NDArray[np.bool_], scores: Scores, votes: NDArray[np.bool_]) -> Any:
    if panel.rule == "all-must-pass":
        return (passed | ~votes).all(axis=0)
    scores = np.where(votes, np.where(np.isnan(scores), passed, scores), np.nan)
    if panel.rule == "weighted":
        weights = _weights(panel, len(scores)) * votes
        score = np.nansum(scores * weights, axis=0) / weights.sum(axis=0)
    else:
        score = np.nanmedian(scores, axis=0) if panel.rule == "median" else np.nanmin(scores, axis=0)
    return score.round(DECIMALS) >= panel.threshold


def _weights(panel: Panel, seats: int) -> Scores:
    weights = np.array(panel.weights if panel.rule == "weighted" and panel.weights else [1.0] * seats)
    scaled: Scores = weights / weights.max()
    return scaled[:, np.newaxis]
