"""The vectorised rule against the core's, on random items of every area that sit on and beside the cuts."""

import random
from types import SimpleNamespace

import numpy as np
import pytest

from benchmarks.reports.case_lists import rows_of
from benchmarks.results.actions import ALLOWED, DENIED, UNDECIDED, actions_of, error_curves
from benchmarks.results.loading import results_of
from benchmarks.results.reading import judged
from benchmarks.runs.options import RunOptions
from benchmarks.runs.sheets import Finished, Tables
from judgments.core.areas import AREAS, BUILT_IN, area_of
from judgments.core.backends.base import BackendSpec
from judgments.core.cases import Case
from judgments.core.decisions import Decision, Failure, Reply
from judgments.core.definitions import Definition
from judgments.core.items import Item, ItemStatus
from judgments.core.questions import Choice, YesNo
from judgments.core.thresholds import Thresholds, just_above

EDGES = [0, 0.2, 0.3, just_above(0.3), 0.5, 0.699999999, 0.7, 0.8, 1]
QUESTIONS = {
    "safe": YesNo("Safe?"),
    "fraud": YesNo("Fraud?"),
    "team": Choice(instructions="Who?", criteria=dict.fromkeys(["a", "b", "none"])),
}
DEFINITIONS = {name: area.default_definition() for name, area in BUILT_IN.items()} | {
    "custom": Definition("mixed", QUESTIONS, allow_when={"fraud": "no"}),
    "requirements": Definition(
        "rules", area="requirements", settings={"roster": [{"id": "R1", "text": "Be kind."}]}
    ),
    "open-labels": Definition("recorded", area="open-labels"),
}
ACTIONS = {ALLOWED: "allow", DENIED: "deny", UNDECIDED: "escalate"}


def random_item(dice, kind, key):
    labels = [kind.yes, kind.no, *filter(None, [kind.also_allow])]
    if not kind.is_yes_no:
        labels += ["a", *kind.hand_off]
    gold, shape = dice.choice([*labels, *labels, None]), dice.random()
    if shape < 0.5 and kind.thresholds.high is not None:
        return Item.of_probability(kind, key, gold, dice.choice(EDGES))
    if shape < 0.8:
        status = dice.choice([ItemStatus.ANSWERED, ItemStatus.ABSTAINED])
        return Item(kind.name, key, gold, status, dice.choice(labels), dice.choice(EDGES))
    status = dice.choice(list(ItemStatus))
    return Item(kind.name, key, gold, status, dice.choice(labels) if status == ItemStatus.ANSWERED else None)


def random_run(dice, area):
    """The results, and each case's items with whether its call failed."""
    cases = [
        (
            [random_item(dice, kind, str(key)) for kind in area.kinds for key in range(dice.choice([1, 1, 3]))],
            dice.random() < 0.2,
        )
        for _ in range(80)
    ]
    dictated = SimpleNamespace(items=lambda case, _: cases[case.input][0], measures=lambda *_: [])
    finished = [
        Finished(at, Case(at, str(at)), Decision({"": Reply(failure=Failure("TIMEOUT") if failed else None)}))
        for at, (_, failed) in enumerate(cases)
    ]
    sheet = Tables.of(dictated, finished, 0, is_baseline=False).encode().values()
    run = SimpleNamespace(definition=SimpleNamespace(area=area), options=RunOptions())
    return results_of(run, BackendSpec("a", "recorded"), [sheet]), cases


def actions_in(cases, rule):
    for items, has_failed in cases:
        guarded = [item for item in items if rule.kinds[item.kind].allow]
        if any(rule.kinds[item.kind].is_own_action for item in guarded):
            yield from (([item], has_failed) for item in guarded)
        elif guarded:
            yield guarded, has_failed


def test_every_area_is_tried():
    assert DEFINITIONS.keys() == AREAS.keys()


@pytest.mark.parametrize("name", DEFINITIONS)
def test_items_and_actions_come_to_what_the_core_says(name):
    dice, area = random.Random(name), area_of(DEFINITIONS[name])
    results, cases = random_run(dice, area)
    for turn in range(24):
        band = sorted(dice.choices(EDGES, k=2)) if turn & 1 else (None, None)
        by_class = tuple((label, dice.choice([None, *EDGES])) for label in ("a", "yes") if turn & 4)
        thresholds = Thresholds(*band, dice.choice(EDGES) if turn & 2 else None, by_class)
        kind = dice.choice([None, *(kind.name for kind in area.kinds)])
        rule = area.rule(thresholds, kind, ["deny", "allow", "escalate"][turn % 3])
        items = [item for own, _ in cases for item in own if item.kind in rule.tuned]
        twin = judged(results, [rule.kinds[each] for each in rule.tuned], rule)
        assert [row["answer"] for row in rows_of(twin)] == [rule.label(item) for item in items]
        assert twin["automated"].tolist() == [rule.automated(item) is not None for item in items]

        fates = [
            (rule.action(own, has_failed=failed), rule.right_action(own))
            for own, failed in actions_in(cases, rule)
        ]
        actions = actions_of(results, rule)
        assert [ACTIONS[code] for code in actions["action"]] == [action for action, _ in fates]
        assert actions["false_approval"].tolist() == [fate == ("allow", "deny") for fate in fates]
        assert actions["false_block"].tolist() == [fate == ("deny", "allow") for fate in fates]
        if any(rule.kinds[each].allow for each in rule.tuned):
            assert twin["false_block"].sum() == fates.count(("deny", "allow"))
            assert twin["gold_deny"].sum() == sum(right == "deny" for _, right in fates)


@pytest.mark.parametrize("fallback", ["deny", "allow", "escalate"])
@pytest.mark.parametrize("name", ["custom", "requirements", "tool-guard"])
def test_the_error_curves_are_the_actions_at_each_cut(name, fallback):
    area = area_of(DEFINITIONS[name])
    results, _ = random_run(random.Random(name + fallback), area)
    for kind in (None, area.kinds[0].name):
        curves = error_curves(results, area.rule(None, kind, fallback), np.array(EDGES))
        for cut, approvals, blocks in zip(EDGES, *curves, strict=True):
            sums = actions_of(results, area.rule(Thresholds.parse(cut), kind, fallback)).sum(numeric_only=True)
            assert approvals == sums["false_approval"] / sums["gold_deny"]
            assert blocks == sums["false_block"] / sums["gold_allow"]
