"""Files in the shapes that people have, with their right results."""

import io
import json

import pytest

from benchmarks.datasets.storing import store_file
from benchmarks.proposals.labels import propose_definition
from judgments.core.errors import InputError
from judgments.core.files.options import FileOptions
from tests.benchmarks.datasets.test_storing import cases, refusal, store
from tests.reference_data import reference

pytestmark = pytest.mark.django_db

ASKED = [{"role": "system", "content": "Name the team."}, {"role": "user", "content": "Late"}]
ANSWERED = [*ASKED, {"role": "assistant", "content": "ship"}]


def pairs(content, filename="cases.json", **options):
    text = content if isinstance(content, str) else json.dumps(content)
    stored = store_file(io.BytesIO(text.encode()), filename, **options)
    return [(case.input, case.expected) for case in cases(stored)]


@pytest.mark.parametrize("mapping", [None, {"input": "messages"}, {"expected": "messages.reply"}])
def test_the_assistants_last_turn_is_the_label_and_is_not_sent(mapping):
    rows = [{"messages": ASKED, "tools": []}, {"messages": ANSWERED}]
    assert pairs(rows, mapping=mapping) == [(ASKED, None), (ASKED, "ship")]


def test_a_conversation_is_whole_if_it_is_what_is_judged():
    assert pairs([{"messages": ANSWERED, "label": "polite"}]) == [(ANSWERED, "polite")]
    assert pairs([{"messages": ANSWERED}], mapping={"expected": ""}) == [(ANSWERED, None)]
    assert pairs([{"messages": ANSWERED, "label": "Ship"}]) == [(ASKED, "Ship")]


def test_a_late_key_beside_conversations_costs_no_row():
    rows = [{"messages": [*ASKED, {"role": "assistant", "content": "x" * 300}], "label": "a"}] * 3_000
    rows[1_500] = rows[0] | {"note": 1}
    assert store(rows).case_count == 3_000


def test_a_conversation_beside_an_unknown_column_is_asked_about():
    assert "“messages.reply”, “verdict”" in str(refusal([{"messages": ANSWERED, "verdict": "good"}]))
    assert "“input.reply”" in str(refusal([{"input": ANSWERED}]))


@pytest.mark.parametrize(
    "content",
    [
        [{"text": "a", "label": ["y", "x"]}, {"text": "b", "label": ["X", "y"]}, {"text": "c", "label": "x"},
         {"text": "d", "label": []}, {"text": "e", "label": None}],
        'text,label\na,"[""y"", ""x""]"\nb,"[\'X\', \'y\']"\nc,x\nd,[]\ne,\n',
    ],
)  # fmt: skip
def test_each_label_of_a_list_is_a_yes_no_question(content):
    dataset = store(content)
    found = [
        case.expected and "".join(answer[0] for answer in case.expected.values()) for case in cases(dataset)
    ]
    assert found == ["yy", "yy", "yn", "nn", None]
    assert [type(each).__name__ for each in propose_definition(dataset).questions.values()] == ["YesNo"] * 2


def test_lists_of_one_label_are_a_choice():
    assert store([{"text": "a", "label": ["x"]}, {"text": "b", "label": ["y"]}]).labels == {"x": 1, "y": 1}


@pytest.mark.parametrize("mark", ["-1", "NA", "nan", "None"])
def test_a_mark_for_no_label_is_asked_about(mark):
    content = f"text,label\na,none\nb,{mark}\n"
    assert f"--unlabelled={mark}" in str(refusal(content))
    assert store(content, options=FileOptions(unlabelled=(mark,))).labels == {"none": 1}
    assert store(content, options=FileOptions(keep_label=(mark,))).labels == {"none": 1, mark: 1}
    assert mark in store(content, known_labels={"none", mark}).labels


def test_a_label_that_misses_an_option_by_punctuation_is_asked_about():
    content, known = "text,label\na,lost card?\n", {"lost_card"}
    assert "--relabel='lost card?=lost_card'" in str(refusal(content, known_labels=known))
    options = FileOptions(relabel=("lost card?=lost_card",))
    assert store(content, known_labels=known, options=options).labels == {"lost_card": 1}


@pytest.mark.parametrize("input", ["item", "ITEM", "item.gold", "item.q,item.gold"])
def test_a_path_never_puts_the_label_inside_the_input(input):
    rows = [{"item": {"q": "a", "gold": "b"}}]
    assert "a backend would see it" in str(refusal(rows, mapping={"input": input, "expected": "item.gold"}))


def test_paths_reach_into_rows_and_cells():
    mapping = {"input": ["x.q", "x.r"], "expected": "y.0.v"}
    assert pairs([{"x": {"q": 1, "r": 2, "s": 3}, "y": [{"v": "a"}]}], mapping=mapping) == [
        ({"q": 1, "r": 2}, "a")
    ]
    assert pairs('text,y\nq,"[{""v"": ""a""}]"\n', "x.csv", mapping={"expected": "y.0.v"}) == [("q", "a")]


def test_the_list_inside_an_unknown_document_is_proposed():
    document = {"version": 2, "data": {"set": [{"text": "a", "label": "b"}]}}
    with pytest.raises(InputError, match=r"--rows data\.set"):
        pairs(document)
    assert pairs(document, options=FileOptions(rows="data.set")) == [("a", "b")]


def annotation(*choices, **more):
    result = [{"type": "rating"}, {"type": "choices", "from_name": "team", "value": {"choices": choices}}]
    return {"result": result, **more}


@pytest.mark.parametrize(
    ("filename", "content", "input"),
    [
        ("evals.json", [{"item": {"input": "Late", "ideal": "ship"}}], "Late"),
        ("evals.json", [{"input": ASKED, "ideal": ["ship"]}], ASKED),
        ("studio.json", [{"id": 1, "data": {"text": "Late", "label": "x"},
            "annotations": [annotation("bill", was_cancelled=True), annotation("ship")]}], "Late"),
        ("langfuse.csv", 'id,input,expectedOutput\n1,"{""q"": ""Late""}","""ship"""\n', {"q": "Late"}),
        ("langfuse.json", {"data": [{"input": "Late", "expectedOutput": "ship"}], "meta": {}}, "Late"),
        ("promptfoo.yaml", "tests:\n- vars: {text: Late, team: ship}\n  assert:\n"
            "  - {type: not-contains, value: bill}\n  - {type: equals, value: '{{team}}'}", "Late"),
        ("inspect.json", {"eval": {}, "samples": [
            {"id": 1, "epoch": 1, "input": "Late", "target": "ship", "output": {"choices": []}}
        ]}, "Late"),
        ("nlu.yml", "nlu:\n- synonym: x\n  examples: |\n    - y\n"
            "- intent: ship\n  examples: |\n    - [Late](delay) [box]{\"entity\": \"thing\"}", "Late box"),
        ("nlu.json", {"rasa_nlu_data": {"common_examples": [{"text": "Late", "intent": "ship"}]}}, "Late"),
    ],
)  # fmt: skip
def test_the_exports_of_other_tools_need_no_options(filename, content, input):
    assert pairs(content, filename) == [(input, "ship")]


def test_what_a_preset_reads_the_label_from_is_never_sent():
    tests = [{"vars": {"q": "Late", "team": "ship"}, "assert": [{"type": "equals", "value": "{{team}}"}]}]
    assert "a backend would see it" in str(refusal(tests, mapping={"input": "assert"}))
    assert pairs(tests, mapping={"input": "vars"}) == [({"q": "Late"}, "ship")]


def test_a_conversation_at_a_path_is_parted_too():
    assert pairs([{"a": {"chat": ANSWERED}}], mapping={"input": "a.chat"}) == [(ASKED, "ship")]


def test_acceptable_answers_are_not_taken_for_a_set_of_labels():
    assert "any is right" in str(refusal([{"input": "a", "ideal": ["x", "y"]}]))


@pytest.mark.parametrize(
    ("name", "mapping", "options", "count", "unlabelled", "holds"),
    [
        ("stray-quotes.tsv", {}, {}, 12, 0, '"Free returns was the promise'),
        ("chat-turns.jsonl", {}, {}, 3, 0, None),
        ("label-sets.jsonl", {}, {}, 4, 0, "thanks"),
        ("nested.jsonl", {}, {}, 3, 0, "The box was open"),
        ("annotation-export.json", {}, {}, 3, 1, "Hello"),
        ("no-header.tsv", {"input": "2", "expected": "1"}, {"no_header": True}, 9, 0, "Claim prize number 0"),
        ("title-with-comma.csv", {}, {}, 6, 0, "Order 0 came broken"),
        ("windows-1252.csv", {}, {"encoding": "cp1252"}, 3, 0, "Rechnung über 20 € fehlt"),
        ("python-json.jsonl", {}, {}, 3, 1, "cut short \ufffd"),
    ],
)
def test_the_reference_files_give_their_stated_results(name, mapping, options, count, unlabelled, holds):
    with reference(f"../cases/{name}").open("rb") as stream:
        dataset = store_file(stream, name, mapping=mapping, options=FileOptions(**options))
    inputs = [case.input for case in cases(dataset)]
    assert (dataset.case_count, dataset.summary.unlabelled) == (count, unlabelled)
    assert holds in inputs if holds else "assistant" not in str(inputs)
