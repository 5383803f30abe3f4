"""Runs an area on cases with answers that a test dictates, and counts the outcome."""

import json
from collections import Counter
from pathlib import Path

import msgspec

import benchmarks.examples
from judgments.core.areas import BUILT_IN, area_of
from judgments.core.decisions import Failure, Reply
from judgments.core.items import ItemStatus
from judgments.core.questions import Answer, YesNo, fault_in_answers, from_distribution
from tests.reference_data import reference

SEVEN = ["trace", "context", "supervision", "review", "evidence", "phase-routing", "browser"]
EXAMPLES = Path(benchmarks.examples.__file__).parent / "data"
FAILED = Reply(failure=Failure("HTTP_500"))


def area(name, **settings):
    definition = BUILT_IN[name].default_definition()
    return area_of(msgspec.structs.replace(definition, settings=definition.settings | settings))


def rows_in(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines() if line.strip()]


def example_rows(name):
    return rows_in(EXAMPLES / ("refund-guard.jsonl" if name == "tool-guard" else f"{name}.jsonl"))


def upstream_rows(name):
    return rows_in(reference(f"agentscope/{'refund-v1' if name == 'tool-guard' else name + '-cases'}.jsonl"))


def upstream(name):
    return [BUILT_IN[name].read_case(row) for row in upstream_rows(name)]


def example(name, case_id, **changes):
    [row] = [row for row in example_rows(name) if row["id"] == case_id]
    return BUILT_IN[name].read_case(row | changes)


def as_answer(question, value):
    """A number is P(yes); an option is picked for certain, or as `(option, probability)`."""
    if isinstance(value, Answer):
        return value
    if isinstance(question, YesNo):
        return Answer(probability=float(value))
    option, top = value if isinstance(value, tuple) else (value, 1.0)
    rest = (1 - top) / (len(question.options) - 1)
    return from_distribution(question, dict.fromkeys(question.options, rest) | {str(option): top})


def play(area, case, given=None, *, others=0.01, fail=lambda name: False):
    """The replies and the requests, by name. `given` is by question, or a function of state and question."""
    replies, asked = {}, {}
    while requests := area.next_requests(case.input, replies):
        assert requests.keys().isdisjoint(replies)
        asked |= requests
        for name, request in requests.items():
            answers = {}
            for key, question in request.questions.items():
                value = given(request.state, key) if callable(given) else (given or {}).get(key)
                if value is None:
                    value = others if isinstance(question, YesNo) else question.options[0]
                answers[key] = as_answer(question, value)
            assert fault_in_answers(request.questions, answers) is None
            replies[name] = FAILED if fail(name) else Reply(answers=answers)
    return replies, asked


def judged(area, case, given=None, **options):
    """Items by key."""
    return {item.key: item for item in area.items(case, play(area, case, given, **options)[0])}


def outcome(item):
    return item.answer if item.status == ItemStatus.ANSWERED else item.status


def counts(items, kind):
    """Correct, mistaken, abstained, skipped and failed, of the labelled items."""
    seen = Counter(
        item.answer == item.gold if item.status == ItemStatus.ANSWERED else item.status
        for item in items
        if item.kind == kind and item.gold is not None
    )
    return tuple(seen[key] for key in (True, False, "abstained", "skipped", "error"))


class Totals:
    """Of many cases: the baseline's, or with `given` or `others` a backend's."""

    def __init__(self, area, cases, given=None, **options):
        self.items, self.measures, self.requests = [], {}, 0
        for case in cases:
            replies = play(area, case, given and given(case), **options)[0] if given or options else None
            self.requests += len(replies or {})
            self.items += area.baseline(case) if replies is None else area.items(case, replies)
            for measure in area.measures(case, replies):
                count, out_of = self.measures.get(measure.name, (0, 0))
                self.measures[measure.name] = (count + measure.count, out_of + (measure.out_of or 0))

    def __getitem__(self, kind):
        return counts(self.items, kind)
