"""The learning itself, as pure functions: dealing the folds, a fit for each, and the mean that is shipped."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from sklearn.linear_model import LogisticRegression
from sklearn.utils.extmath import randomized_svd

from judgments.core.backends.similarity import DIMENSIONS, Vectors
from judgments.core.backends.weights import BUCKETS, Matrix, Weights, gram_value, grams_of
from judgments.core.statistics.arrays import Bools, Integers

FOLDS = 5
# The fold of a case that no fit has seen, nor any case of its group.
UNSEEN = -1
# A fit on the n-grams' main directions is ten times as quick as one on all of them, and about as good.
GRAM_DIRECTIONS = 384
# How much the n-grams weigh beside the embedding, and scikit-learn's inverse strength of regularisation.
GRAM_WEIGHT, C = 0.7, 30


@dataclass(frozen=True)
class Features:
    """A row for each text."""

    vectors: Vectors
    grams: sparse.csr_array

    @classmethod
    def of(cls, texts: Sequence[str], vectors: Vectors) -> Self:
        grams = list(map(grams_of, texts))
        counts = list(map(len, grams))
        values = np.repeat(np.array(list(map(gram_value, grams)), dtype=np.float32), counts)
        starts = np.cumsum([0, *counts])
        return cls(vectors, sparse.csr_array((values, np.concatenate(grams), starts), (len(texts), BUCKETS)))

    def rows(self, chosen: Integers) -> "Features":
        return Features(self.vectors[chosen], self.grams[chosen])


def deal_folds(groups: Integers, fingerprints: Integers, is_learnt: Bools) -> Integers:
    """Cases that a group or a copied input links, however indirectly, share a fold. Labels play no part."""
    count = len(groups)
    group_nodes = np.unique(groups, return_inverse=True)[1]
    input_nodes = np.unique(fingerprints, return_inverse=True)[1] + count
    links = sparse.coo_array((np.ones(count), (group_nodes, input_nodes)), (2 * count, 2 * count))
    families = connected_components(links, directed=False)[1][group_nodes]
    # Groups are hashes, so families are numbered in an order that has nothing to do with the file's.
    learnt = np.unique(families[is_learnt])
    folds = np.full(2 * count, UNSEEN)
    folds[learnt] = np.arange(len(learnt)) % FOLDS
    dealt: Integers = folds[families]
    return dealt


def fit(features: Features, labels: Integers) -> Matrix:
    """Labels count from 0, and each occurs. All that is estimated here ends up in the one matrix."""
    texts_with = np.bincount(features.grams.indices, minlength=BUCKETS)
    rarity = np.log((1 + len(labels)) / (1 + texts_with)) + 1
    rarity *= GRAM_WEIGHT / np.sqrt(np.average(rarity**2, weights=texts_with))
    grams = features.grams @ sparse.diags_array(rarity.astype(np.float32))
    directions = randomized_svd(grams, min(GRAM_DIRECTIONS, len(labels)), n_iter=1, random_state=0)[2]
    rows = np.hstack([features.vectors, grams @ directions.T], dtype=np.float32)
    centre = rows.mean(axis=0)
    model = LogisticRegression(C=C, max_iter=1000).fit(rows - centre, labels)
    slopes, intercepts = model.coef_.T, model.intercept_ - model.coef_ @ centre
    by_bucket = rarity[:, None] * (directions.T @ slopes[DIMENSIONS:])
    matrix = np.vstack([slopes[:DIMENSIONS], by_bucket, intercepts])
    # Of two options, scikit-learn gives only the second's lead over the first.
    return (np.hstack([-matrix, matrix]) / 2 if matrix.shape[1] == 1 else matrix).astype(np.float16)


def mean_of(folds: Sequence[Weights]) -> Weights:
    """The model that is shipped. A new fit on all cases would be surer than the folds that chose the cut."""
    matrices = {
        name: np.array([fold.matrices[name] for fold in folds], dtype=np.float64).mean(0).astype(np.float16)
        for name in folds[0].matrices
    }
    return Weights(folds[0].options, matrices)
