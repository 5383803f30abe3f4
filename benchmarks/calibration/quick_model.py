"""A model that is fitted in a second, to estimate what `trained` would gain before it is run."""

import numpy as np
import pandas as pd
from scipy.linalg import inv
from sklearn.feature_extraction.text import TfidfVectorizer

from benchmarks.calibration.subject import Subject
from judgments.core.cases import texts_in
from judgments.core.statistics.by_class import Picks

FEWEST_CASES, MOST_CASES = 100, 2000
LONGEST_TEXT = 2000
RIDGE = 0.5


def quick_picks(subject: Subject) -> Picks | None:
    """Ridge regression on character n-grams, each calibration case scored by a fit to all the others.

    It takes one case of each group, so no case is scored by a fit that saw a related one.
    """
    items = subject.items.drop_duplicates("group")
    items = items.sample(min(len(items), MOST_CASES), random_state=0).sort_values("case")
    gold, names = pd.factorize(items["gold"].astype(str))
    if len(items) < FEWEST_CASES or len(names) < 2:
        return None
    area, cases = subject.run.definition.area, subject.run.dataset.cases_at(items["case"].tolist())
    texts = [" ".join(texts_in(area.judged(cases[at].input)))[:LONGEST_TEXT] for at in items["case"]]
    if not any(map(str.strip, texts)):
        return None
    grams = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 4), sublinear_tf=True).fit_transform(texts)
    inverse = inv((grams @ grams.T).toarray() + RIDGE * np.eye(len(texts)))
    wanted = np.eye(len(names))[gold]
    left_out = wanted - inverse @ wanted / inverse.diagonal()[:, None]
    picked, (second, first) = left_out.argmax(axis=1), np.sort(left_out, axis=1)[:, -2:].T
    scores = np.where(names[picked].isin(subject.kind.hand_off), np.nan, 0.5 + np.tanh(first - second) / 2)
    return Picks(list(names), picked, gold, scores, np.arange(len(gold)), np.arange(len(gold)))
