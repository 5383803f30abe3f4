"""What a perfectly calibrated backend with the same scores might have got right, many times over."""

from dataclasses import dataclass

import numpy as np
import scipy  # Its sparse package is slow to import, and loads on first use.

from judgments.core.statistics.arrays import Floats, Groups, Integers
from judgments.core.statistics.groups import shuffled_codes

REDRAWS = 1000
SEED = 0
# Fine enough to keep two-decimal scores apart, and nested in the bins of the ECE.
LEVELS = 200
# Beyond this many pairs of group and level, the hits are as good as normally distributed.
MAX_EXACT_CELLS = 10_000


@dataclass(frozen=True, eq=False)
class Tally:
    """The distinct scores, rising, with the items and the hits at each."""

    scores: Floats
    items: Floats
    hits: Floats


def score_bins(scores: Floats, count: int) -> Integers:
    """Equal bins over 0 to 1, numbered from 0, each including its upper edge."""
    return np.maximum(np.ceil(np.round(scores * count, 9)).astype(np.int64), 1) - 1


def redraw(scores: Floats, groups: Groups = None) -> Tally:
    """Each group draws one uniform number; its items are hits where their score exceeds it.

    Scores are pooled into levels, and `hits` has a row per redraw.
    """
    bins = score_bins(scores, LEVELS)
    levels = (np.cumsum(np.bincount(bins) > 0) - 1)[bins]
    items = np.bincount(levels).astype(float)
    # Whole numbers add up the same in any row order, and the means decide which group gets which draw.
    means = np.bincount(levels, weights=np.rint(scores * 1e9)) / items / 1e9
    cells = scipy.sparse.csc_array((np.ones(len(scores)), (shuffled_codes(groups, means[levels]), levels)))
    draw = _draw_each_group if cells.nnz <= MAX_EXACT_CELLS else _draw_totals
    return Tally(means, items, draw(cells, means, np.random.default_rng(SEED)))


def _draw_each_group(cells: "scipy.sparse.csc_array", means: Floats, random: np.random.Generator) -> Floats:
    uniforms = random.random((cells.shape[0], REDRAWS), dtype=np.float32)
    hits = np.empty((REDRAWS, len(means)))
    for level, mean in enumerate(means):
        column = slice(cells.indptr[level], cells.indptr[level + 1])
        hits[:, level] = np.einsum("g,gr->r", cells.data[column], uniforms[cells.indices[column]] < mean)
    return hits


def _draw_totals(cells: "scipy.sparse.csc_array", means: Floats, random: np.random.Generator) -> Floats:
    """Normal totals with the mean and covariance of `_draw_each_group`, at a cost that ignores the size."""
    related_pairs = (cells.T @ cells).toarray()
    covariance = related_pairs * (np.minimum.outer(means, means) - np.outer(means, means))
    expected = cells.sum(axis=0) * means
    return random.multivariate_normal(expected, covariance, REDRAWS, method="eigh", check_valid="ignore")
