"""Does a threshold chosen on the folds' scores hold for the model that is shipped?

`python -m tests.simulations.training FILE... [--labels N] [--runs N]` takes CSV files with a text and a label
column as the whole population. Each run draws its labels from them, and meets the rest as traffic.
"""

import argparse
import csv
from pathlib import Path

import numpy as np

from benchmarks.runs.training.fitting import FOLDS, Features, deal_folds, fit, mean_of
from judgments.core.backends.similarity import DIMENSIONS, load_model
from judgments.core.backends.weights import Weights
from judgments.core.statistics.certification import certify_threshold
from judgments.core.statistics.floors import DELTA, cross_fitted
from tests.simulations.tables import Cell, Table, at_most

TARGET = 0.05
DELTAS = (cross_fitted(DELTA), DELTA)


def scored(matrix, features, labels):
    matrix = matrix.astype(np.float32)
    logits = features.vectors @ matrix[:DIMENSIONS] + features.grams @ matrix[DIMENSIONS:-1] + matrix[-1]
    shares = np.exp(logits - logits.max(axis=1, keepdims=True))
    return (1 / shares.sum(axis=1)).round(6), logits.argmax(axis=1) == labels


def one_run(features, labels, size, seed):
    """For each delta: the share that the shipped model enforces, and whether it misses the target.

    The first rows are the options' own texts, one for each label, which every fit is given.
    """
    random, options = np.random.default_rng(seed), np.arange(labels.max() + 1)
    drawn, traffic = np.split(random.permutation(np.arange(len(options), len(labels))), [size])
    folds = deal_folds(random.permutation(size), np.arange(size), np.ones(size, dtype=bool))

    def fitted(cases):
        rows = np.concatenate([options, cases])
        return fit(features.rows(rows), labels[rows])

    matrices = [fitted(drawn[folds != fold]) for fold in range(FOLDS)]
    unseen = [drawn[folds == fold] for fold in range(FOLDS)]
    answers = [
        scored(matrix, features.rows(at), labels[at]) for matrix, at in zip(matrices, unseen, strict=True)
    ]
    scores, correct = map(np.concatenate, zip(*answers, strict=True))
    cuts = [certify_threshold(scores, correct, max_error=TARGET, delta=each).threshold for each in DELTAS]
    shipped = mean_of([Weights({}, {"label": matrix}) for matrix in matrices]).matrices["label"]
    scores, correct = scored(shipped, features.rows(traffic), labels[traffic])
    enforced = [scores >= (cut or np.inf) for cut in cuts]
    return [(each.mean(), (each & ~correct).sum() > TARGET * each.sum()) for each in enforced]


def training_table(features, labels, size, runs):
    ours, plain = 100 * np.mean([one_run(features, labels, size, seed) for seed in range(runs)], axis=0)
    rows = {
        "Evalsite": [Cell([ours[0]]), at_most([ours[1]], 5)],
        "As if the scores were independent": [Cell([plain[0]]), Cell([plain[1]], places=1)],
    }
    return Table(f"{size:,} labels, at 5% error", ["Enforced, %", "Runs that miss, %"], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--labels", type=int, default=1540)
    parser.add_argument("--runs", type=int, default=100)
    given = parser.parse_args()
    rows = []
    for path in given.files:
        with path.open(encoding="utf-8", newline="") as file:
            rows += list(csv.reader(file))[1:]
    options = sorted({label for _, label in rows})
    texts = [option.replace("_", " ") for option in options] + [text for text, _ in rows]
    labels = np.array([*range(len(options)), *(options.index(label) for _, label in rows)])
    features = Features.of(texts, load_model(print).embed_all(texts))
    print(table := training_table(features, labels, given.labels, given.runs))
    return bool(table.misses())


if __name__ == "__main__":
    raise SystemExit(main())
