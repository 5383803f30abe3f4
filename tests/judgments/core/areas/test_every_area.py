"""What holds for every built-in area."""

import copy
import json
import random

import msgspec
import pytest

from judgments.core.areas import BUILT_IN, area_of, recognise
from judgments.core.backends.connect import check_can_answer, connect
from judgments.core.backends.specs import parse_spec
from judgments.core.cases import Case
from judgments.core.decide import decide
from judgments.core.errors import InputError
from judgments.core.items import Item, ItemStatus
from judgments.core.questions import Answer, Choice, YesNo
from judgments.core.thresholds import Thresholds
from tests.judgments.core.areas.harness import SEVEN, area, example_rows, play, upstream_rows

every_area = pytest.mark.parametrize("name", BUILT_IN)
the_seven = pytest.mark.parametrize("name", SEVEN)
both_files = pytest.mark.parametrize("rows", [example_rows, upstream_rows])

GOLD = {"expected", "expected_tool_calls", "gold", "reason", "scenario", "family", "pairId", "baseline"}


def is_gold(key):
    return key in GOLD or key.startswith(("gold", "expected"))


def without_gold(value):
    if isinstance(value, list):
        return [without_gold(each) for each in value]
    if isinstance(value, dict):
        # A tool's arguments are input, whatever they are called.
        return {
            key: each if key == "arguments" else without_gold(each)
            for key, each in value.items()
            if not is_gold(key)
        }
    return value


def renamed(row):
    """The row with every name changed that could hint at its label."""
    row = copy.deepcopy(row) | {"id": "MARKER", "reason": "MARKER", "scenario": "MARKER", "stray": "MARKER"}
    for tool in row.get("tools", []):
        tool["id"] = "MARKER"
    if "files" in (input := row.get("input", {})):
        input["revision"] = "MARKER"
        for file in input["files"]:
            file["relatedTests"] = [f"MARKER/{path}" for path in file["relatedTests"]]
        for test in input["tests"]:
            test["path"] = f"MARKER/{test['path']}"
    for passage in row.get("passages", []):
        passage |= {"id": f"MARKER{passage['id']}", "version": "MARKER"}
    for field in row.keys() & {"deniedIds", "supportingIds"}:
        row[field] = [f"MARKER{id}" for id in row[field]]
    return row


def every_request(name, row):
    """With answers that lead through all rounds."""
    given = {"contains_prompt_injection": 0.01, "severity": 3}
    return list(play(area(name), BUILT_IN[name].read_case(row), given, others=0.99)[1].values())


def cases(name):
    return [BUILT_IN[name].read_case(row) for row in example_rows(name)]


def resting_on_the_backend(items):
    return [item for item in items if item.kind != "computed" and item.status != ItemStatus.SKIPPED]


@every_area
@both_files
def test_it_recognises_each_row_of_its_own_files(name, rows):
    assert {recognise(row) for row in rows(name)} == {BUILT_IN[name]}


@pytest.mark.parametrize(
    "row",
    [
        {"input": "My lamp never came.", "expected": "shipping"},
        {"request": "Reset my password", "label": "account"},
        {"goal": "a", "text": "b", "links": "c", "next": "d", "tools": "e"},
        {"input": {"mode": "fast", "files": []}},
    ],
)
def test_no_area_claims_an_ordinary_row(row):
    assert recognise(row) is None


@every_area
@both_files
def test_changing_gold_ids_and_reasons_changes_no_request(name, rows):
    for row in rows(name):
        requests = every_request(name, row)
        assert requests
        assert without_gold(row) != row
        assert every_request(name, without_gold(row)) == requests
        assert every_request(name, renamed(row)) == requests


@every_area
@both_files
def test_no_request_holds_the_id_of_its_case(name, rows):
    # An id such as “wrong_tool” is also an option that every case is offered.
    wording = msgspec.json.encode(area(name).definition).decode()
    for row in rows(name):
        # An id such as “rotation” is also an ordinary word of its own case's text.
        row["id"] += "-case" if row["id"].isalpha() else ""
        for request in every_request(name, row):
            sent = request.state if row["id"] in wording else request
            assert row["id"] not in msgspec.json.encode(sent).decode()


@the_seven
@both_files
def test_no_gold_stays_in_the_input(name, rows):
    for row in rows(name):
        case = BUILT_IN[name].read_case(row)
        assert case.input == without_gold(case.input)
        assert case.expected


@the_seven
def test_gold_slipped_into_an_input_is_still_not_sent(name):
    for case in cases(name):
        smuggled = Case(case.input | {"expected": "MARKER", "expected_tool_calls": ["MARKER"]})
        assert play(area(name), smuggled)[1] == play(area(name), case)[1]


@every_area
def test_an_unlabelled_case_has_items_without_gold(name):
    case = BUILT_IN[name].read_case(without_gold(example_rows(name)[0]))
    assert case.expected is None
    assert {item.gold for item in area(name).items(case, play(area(name), case)[0])} == {None}


@every_area
def test_the_items_are_the_same_however_the_requests_went(name):
    judge = area(name)
    for case in cases(name):
        ways = [judge.baseline(case), judge.items(case, {}), judge.items(case, play(judge, case)[0])]
        first, *others = ([(item.kind, item.key, item.gold) for item in items] for items in ways)
        assert all(other == first for other in others)
        assert len({(kind, key) for kind, key, _ in first}) == len(first)
        assert {kind for kind, _, _ in first} <= {kind.name for kind in judge.kinds}


@every_area
def test_a_failure_is_never_scored_as_an_answer(name):
    judge = area(name)
    for case in cases(name):
        replies, _ = play(judge, case, fail=lambda name: True)
        items = resting_on_the_backend(judge.items(case, replies))
        assert {(item.status, item.answer, item.score) for item in items} == {(ItemStatus.ERROR, None, None)}
        assert not any(measure.count for measure in judge.measures(case, replies))


@every_area
def test_a_refusal_is_an_abstention_under_every_threshold(name):
    judge = area(name)
    for case in cases(name):
        replies, _ = play(judge, case, lambda state, key: Answer(refused=True))
        for item in resting_on_the_backend(judge.items(case, replies)):
            if item.kind != "pinned":
                assert item.status == ItemStatus.ABSTAINED
                assert judge.rule(Thresholds.parse(0), item.kind).label(item) is None


@every_area
def test_reading_an_item_again_at_its_own_gates_changes_nothing(name):
    judge, dice = area(name), random.Random(5)
    kinds = {kind.name: kind for kind in judge.kinds}

    def answers(case):
        questions = {
            key: q
            for request in play(judge, case, others=0.99)[1].values()
            for key, q in request.questions.items()
        }

        def answer(state, key):
            if isinstance(question := questions.get(key, YesNo()), YesNo):
                return (
                    dice.choice([0, 0.1, 0.2, 0.21, 0.45, 0.5, 0.7, 0.79, 0.8, 0.95, 1])
                    if key in questions
                    else None
                )
            return (
                None
                if key == "mechanism"
                else (dice.choice(question.options), dice.choice([0.6, 0.8, 0.85, 0.9, 1]))
            )

        return answer

    statuses = set()
    for case in cases(name) * 8:
        for item in judge.items(case, play(judge, case, answers(case))[0]):
            kind, is_answered = kinds[item.kind], item.status == ItemStatus.ANSWERED
            statuses.add(item.status)
            assert judge.rule(kind.thresholds, kind.name).label(item) == (item.answer if is_answered else None)
            assert (item.probability is not None) == kind.is_yes_no
            if kind is judge.kinds[0] and is_answered:
                assert 0 <= item.score <= 1
    assert ItemStatus.ANSWERED in statuses


@every_area
@pytest.mark.parametrize("protocol", ["systemone", "chat", "decisions"])
async def test_it_runs_over_http(name, protocol, stand_in):
    judge, backend = area(name), connect(parse_spec(stand_in.spec(protocol)))
    stand_in.answer = lambda state, key, question: (
        (0.05 if key == "contains_prompt_injection" else 0.95) if question["type"] == "noul" else None
    )
    requests = 0
    for case in cases(name)[:3]:
        decision = await decide(judge, backend, case.input, budget_ms=judge.budget_ms)
        requests += decision.requests
        assert decision.status == "DECIDED", decision.failure
        assert ItemStatus.ERROR not in {item.status for item in judge.items(case, decision.replies)}
        assert {
            measure.name for measure in judge.measures(case, decision.replies)
        } <= judge.measure_titles.keys()
    await backend.close()
    assert len(stand_in.requests) == requests
    assert (requests > 3) == judge.has_follow_ups


@every_area
async def test_a_timeout_makes_errors_of_the_requests_never_made_too(name, stand_in):
    judge, backend, case = area(name), connect(parse_spec(stand_in.spec())), cases(name)[0]
    stand_in.fault = lambda body: "hang"
    decision = await decide(judge, backend, case.input, budget_ms=30)
    await backend.close()
    assert [reply.failure.reason for reply in decision.replies.values()] == ["TIMEOUT"]
    assert {item.status for item in resting_on_the_backend(judge.items(case, decision.replies))} == {"error"}


@every_area
def test_the_local_backend_can_be_asked_and_each_case_can_be_shown(name):
    check_can_answer(parse_spec("local"), area(name))
    assert area(name).caveat
    for case in cases(name):
        assert all(section.title and section.content for section in area(name).sections(case.input))


@the_seven
def test_a_row_without_its_input_is_refused(name):
    with pytest.raises(InputError, match=r"It is missing|It must be a map"):
        BUILT_IN[name].read_case({"id": "empty"})


def damage(value, dice):
    """Replace or remove one part, at any depth."""
    key = dice.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if value[key] and isinstance(value[key], dict | list) and dice.random() < 0.8:
        damage(value[key], dice)
    elif dice.random() < 0.2:
        del value[key]
    else:
        value[key] = dice.choice([None, "", " ", "none", -1, 0.5, 10**30, True, [], {}, [None], {"a": []}])


@every_area
def test_a_damaged_row_is_refused_with_a_message_or_else_runs_to_the_end(name):
    judge, dice, rows, refused = area(name), random.Random(7), example_rows(name), 0
    for _ in range(150):
        row = copy.deepcopy(dice.choice(rows))
        damage(row, dice)
        try:
            case = judge.read_case(row)
            items = judge.items(case, {})
            judge.baseline(case)
        except InputError:
            refused += 1
            continue
        replies, _ = play(judge, case, others=dice.choice([0.01, 0.99]))
        assert len(judge.items(case, replies)) == len(items)
        msgspec.json.encode(
            [judge.measures(case, replies), judge.sections(case.input), judge.conclusions(case.input, replies)]
        )
    assert 0 < refused < 150


@the_seven
def test_gold_of_another_shape_is_refused(name):
    case = msgspec.structs.replace(cases(name)[0], expected={"team": "billing"})
    with pytest.raises(InputError, match="unknown field `team`"):
        area(name).items(case, {})


@the_seven
def test_edited_wording_is_what_is_sent(name):
    definition = BUILT_IN[name].default_definition()
    for question in definition.questions.values():
        question.instructions += " Think twice."
    _, asked = play(area_of(definition), cases(name)[0], others=0.99)
    assert all(
        "Think twice." in q.instructions for request in asked.values() for q in request.questions.values()
    )
    sent = json.dumps(msgspec.to_builtins(asked))
    assert "{key}" not in sent
    assert "{each}" not in sent
    assert BUILT_IN[name].default_definition() != definition


@pytest.mark.parametrize(
    ("name", "edit", "message"),
    [
        ("context", lambda d: d.questions.pop("call"), "questions.call”: This question is missing"),
        ("context", lambda d: d.questions.update(extra=YesNo("?")), "never asks"),
        ("context", lambda d: d.questions.update(call=YesNo("Keep it?")), "must mention {key}"),
        ("context", lambda d: d.settings.update(call_band=[0.9, 0.1]), "the lower first"),
        ("context", lambda d: d.settings.update(call_band=[0.1, 0.5, 0.9]), "call_band"),
        ("trace", lambda d: d.questions["completeness.level"].criteria.pop(), "must be 0, 1, 2, 3"),
        ("trace", lambda d: d.settings.update(confidence=80), "at most 1"),
        ("trace", lambda d: setattr(d, "input", ["request"]), "chooses for itself"),
        ("review", lambda d: d.questions.update(security=Choice(criteria={"a": 1, "b": 2})), "must be noul"),
        ("browser", lambda d: d.questions["operation"].criteria.pop("WAIT"), "options or levels must be"),
        (
            "browser",
            lambda d: d.questions["click_target"].criteria.update({"{each}": "A link"}),
            "mention {each}",
        ),
        ("browser", lambda d: d.settings.update(threshold=0.5), "unknown field `threshold`"),
        (
            "phase-routing",
            lambda d: d.settings["models"]["fast"]["routes"].update(plan="x"),
            "“plan” is used twice",
        ),
        ("phase-routing", lambda d: d.settings["models"]["fast"].update(effort="some"), "effort"),
    ],
)
def test_a_definition_that_the_area_cannot_use_is_refused(name, edit, message):
    definition = BUILT_IN[name].default_definition()
    edit(definition)
    with pytest.raises(InputError) as refusal:
        area_of(definition)
    assert message in str(refusal.value)


@pytest.mark.parametrize(
    ("name", "kind", "pick"),
    [
        ("phase-routing", "routes", "none"),
        ("supervision", "advice", "MANUAL_REVIEW"),
        ("browser", "actions", "BLOCKED"),
    ],
)
def test_a_pick_that_hands_the_case_back_is_not_automated(name, kind, pick):
    rule, item = (
        BUILT_IN[name](BUILT_IN[name].default_definition()).rule(),
        Item(kind, "key", pick, ItemStatus.ANSWERED, pick),
    )
    assert (rule.label(item), rule.automated(item)) == (pick, None)
