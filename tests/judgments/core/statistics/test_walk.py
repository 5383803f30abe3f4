import json
from itertools import islice

import numpy as np
import pytest

from judgments.core.statistics.walk import UNKNOWN, Cases, Walk, delta_of_try
from tests.reference_data import reference
from tests.simulations import walks
from tests.simulations.walks import unrelated


def labelled_in_batches(walk, truth, batch):
    labels = np.full(len(truth), UNKNOWN)
    while wanted := list(islice(walk.wanted(labels, walk.standing(labels)), batch)):
        assert (labels[wanted] == UNKNOWN).all()
        labels[wanted] = truth[wanted]
    return walk.standing(labels), labels


def test_all_tries_together_stay_within_five_percent():
    assert sum(delta_of_try(number) for number in range(1, 2000)) < 0.05


@pytest.mark.parametrize("name", ["5.1% at every score", "Clean, then just over the limit"])
def test_the_promise_holds_just_over_the_limit(name):
    _, wrongly = walks.measured(walks.shaped(walks.SHAPES[name]), runs=200)
    assert not wrongly.missed()


def test_the_promise_holds_where_only_large_groups_are_wrong():
    _, wrongly = walks.measured(walks.grouped([1] * 9 + [20], [0] * 9 + [0.074]), runs=100)
    assert not wrongly.missed()


def test_the_promise_holds_on_a_language_models_answers():
    rows = list(map(json.loads, reference("public/conformal-llm/answers.jsonl").read_text().splitlines()))
    chances = np.array([np.mean(row["probs"], axis=0) for row in rows])
    is_wrong = chances.argmax(axis=1) != [row["gold"] for row in rows]
    certified, wrongly = walks.measured(walks.of_answers(chances.max(axis=1), is_wrong), runs=60, limit=0.35)
    assert certified.values[0] > 10
    assert not wrongly.missed()


@pytest.mark.parametrize("batch", [4, 50])
def test_asking_in_turn_certifies_what_the_simulation_does(batch):
    cases, is_wrong, _ = walks.shaped(lambda rank: 0.9 * (rank > 0.3))(np.random.default_rng(0))
    standing, labels = labelled_in_batches(Walk(cases, 0.1, delta_of_try(1), 3), is_wrong.astype(int), batch)
    step, cost = list(walks.walked(cases, is_wrong, 0.1, seed=3))[-1]
    assert (standing.passed[-1].step.threshold, standing.is_over) == (step.threshold, True)
    assert step.size == (cases.scores >= step.threshold).sum() >= 0.27 * walks.CASES
    assert cost <= (labels != UNKNOWN).sum()


def test_nothing_counts_beyond_a_case_that_was_passed_over():
    walk, labels = Walk(unrelated(np.linspace(0, 1, 2000)), 0.05, 0.05, 0), np.zeros(2000, dtype=int)
    assert walk.standing(labels).outlook == "complete"
    labels[skipped := walk.steps[0].draws[10]] = UNKNOWN
    standing = walk.standing(labels)
    assert (standing.passed, standing.more_labels) == ([], 1)
    assert list(walk.wanted(labels, standing)) == [skipped]


def test_a_worse_label_never_certifies_more():
    random = np.random.default_rng(0)
    for seed in range(40):
        walk = Walk(unrelated(random.random(600).round(2)), 0.1, 0.05, seed)
        labels = (random.random(600) < 0.03).astype(int)
        worse = labels | (random.random(600) < 0.02)
        assert len(walk.standing(worse).passed) <= len(walk.standing(labels).passed)


def test_copies_add_no_evidence_but_their_mistakes_count():
    right, scores = np.zeros(3000, dtype=int), np.ones(3000)
    every = np.arange(3000)
    few = every % 50
    assert Walk(Cases(scores, right, few, every), 0.05, 0.05, 0).steps == []
    inputs = np.minimum(np.arange(3000), 2500)
    walk = Walk(Cases(scores, right, inputs, every), 0.05, 0.05, 0)
    assert walk.standing(right).outlook == "complete"
    standing = walk.standing((np.arange(3000) == 2500).astype(int))
    assert (standing.passed, standing.outlook) == ([], "too_many_mistakes")


def test_it_says_when_more_labels_are_unlikely_to_help():
    walk, labels = Walk(unrelated(np.ones(9000)), 0.05, 0.05, 0), np.full(9000, UNKNOWN)
    labels[walk.steps[0].draws[:200]] = np.arange(200) % 20 == 0
    assert walk.standing(labels).outlook == "unlikely"
