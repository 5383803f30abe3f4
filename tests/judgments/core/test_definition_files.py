import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from judgments.core.areas import BUILT_IN
from judgments.core.definition_files import as_yaml, parse_definition
from judgments.core.definitions import Definition
from judgments.core.errors import InputError
from judgments.core.questions import Choice, YesNo

FRAUD = "questions:\n  fraud:\n    type: noul\n    instructions: Is this fraud?\n"
TEAM = "questions:\n  team:\n    type: choice\n    criteria:\n"


def refusal(text):
    with pytest.raises(InputError) as raised:
        parse_definition(text, "given")
    return raised.value.problems[0]


def test_it_takes_a_whole_system_one_request():
    question = {"type": "choice", "instructions": "Who? 😀", "criteria": {"z": "last", "a": None}}
    text = json.dumps({"model": "jev-latest", "state": "Hi", "questions": {"team": question}}, indent="\t")
    definition = parse_definition(text, "routing")
    assert definition == Definition(
        "routing", {"team": Choice(instructions="Who? 😀", criteria={"z": "last", "a": None})}
    )
    assert definition.questions["team"].options == ["z", "a"]


def test_it_keeps_option_names_as_they_were_written():
    names = ["true", "yes", "1", "007", "1.10", "null", "2024-01-01", "No", "1e3"]
    definition = parse_definition(TEAM + "".join(f"      {name}:\n" for name in names), "given")
    assert definition.questions["team"].options == names


@pytest.mark.parametrize(("yes", "no"), [("true", "false"), ("yes", "no"), ("True", "False"), ("1", "0")])
def test_it_reads_every_spelling_of_yes_no_criteria(yes, no):
    definition = parse_definition(FRAUD + f"    criteria: {{{yes}: stolen, {no}: honest}}", "given")
    assert definition.questions["fraud"] == YesNo("Is this fraud?", {"true": "stolen", "false": "honest"})


@pytest.mark.parametrize("spelling", ["no", "false", "'No'"])
def test_it_reads_allow_when_for_all_questions_or_for_one(spelling):
    assert parse_definition(FRAUD + f"allow_when: {spelling}", "given").allow_when == "no"
    both = FRAUD + f"    allow_when: {spelling}\n  safe: {{type: noul, instructions: Safe}}"
    assert parse_definition(both, "given").allow_when == {"fraud": "no", "safe": "yes"}


def test_a_built_in_area_needs_only_what_differs():
    text = "area: tool-guard\nsettings: {threshold: 0.21}\nquestions: {allow: {criteria: {yes: Fine}}}"
    definition, default = parse_definition(text, "mine"), BUILT_IN["tool-guard"].default_definition()
    assert definition.settings == default.settings | {"threshold": 0.21}
    usual = default.questions["allow"]
    assert definition.questions["allow"] == YesNo(usual.instructions, usual.criteria | {"true": "Fine"})


def test_it_takes_text_that_was_copied_with_its_code_fence():
    assert parse_definition(f"```yaml\n{FRAUD}fallback: Escalate\n```\n", "given").fallback == "escalate"
    assert refusal(f"```yaml\n{FRAUD}fallback: maybe\n```").line == 6


def test_it_follows_aliases_and_merges():
    text = "questions:\n  a: &q {type: noul, instructions: A}\n  b: {<<: *q, instructions: B}\n  c: *q"
    assert list(parse_definition(text, "given").questions.values()) == [YesNo("A"), YesNo("B"), YesNo("A")]


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("", None, "not a definition"),
        ("name: x", None, "at least one question"),
        (TEAM + "      a: x\n      a: y", 6, "“a” is given twice"),
        ('{"questions": {},\n"questions": {}}', 2, "given twice"),
        (r'{"\ud83d": 1, "\ud83d": 2}', 1, r"“\ud83d” is given twice"),
        ('{"questions": {\n"a": 1 "b": 2}}', 2, "not valid JSON"),
        ('// mine\n{\n"questions": {}}', 1, "JSON has no comments"),
        (FRAUD + "\tfallback: deny", 5, "not valid YAML"),
        (TEAM + "      a: x", 4, "2 to 255 options, and this one has 1"),
        (TEAM + "".join(f"      o{n}:\n" for n in range(256)), 4, "this one has 256"),
        ("questions:\n  q: {type: score, criteria: [" + "a, " * 11 + "]}", 2, "2 to 10 levels"),
        ("questions:\n  q: {type: score, criteria: {1: bad, 2: good}}", 2, "numbered from 0"),
        ("questions:\n  q: {type: noul, instructions: ' '}", 2, "asks nothing"),
        ("questions:\n  q:\n    type: rank", 3, "not a type of question"),
        (FRAUD + "    critera: {}", 5, "Did you mean “criteria”?"),
        (FRAUD + "    criteria: {yes: a, true: b}", 5, "a second time"),
        (FRAUD + "allow_when: {frawd: no}", 5, "not a yes/no question"),
        (FRAUD + "    allow_when: no\nallow_when: {fraud: yes}", 6, "both yes and no"),
        (FRAUD + "fallback: maybe", 5, "not a fallback"),
        (FRAUD + "settings: {threshold: 0.9}", 5, "Only a built-in area"),
        ("area: tool-guard\nallow_when: no", 2, "knows for itself"),
        (FRAUD + "area: tool-guard", None, "never asks this question"),
        (FRAUD + "area: nowhere", 5, "no area called"),
        (FRAUD + 'name: "a\\0b"', None, "U+0000"),
        ('{"name": "\\ud800"}', None, "U+D800"),
        ('{"state": NaN}', None, "finite"),
        ("questions:\n" + "".join(f"  q{n}: {{type: noul}}\n" for n in range(101)), 1, "limit is 100"),
        ("[" * 5000, None, "nested"),
        ("a: &a [*a]", None, "nested"),
        ("#" * 500_001, None, "limit is 500,000"),
    ],
    ids=lambda value: str(value)[-25:],
)
def test_a_refusal_names_line_cause_and_remedy(text, line, words):
    problem = refusal(text)
    assert (problem.line, words in str(problem), bool(problem.remedy)) == (line, True, True), problem


def test_a_refusal_names_the_question():
    assert refusal(TEAM + "      a: x").field == "questions.team.criteria"


def test_aliases_cannot_blow_a_definition_up():
    lines = [f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]" for n in range(1, 12)]
    assert "aliases expand" in refusal("\n".join([f"a0: &a0 {'x' * 100}", *lines])).cause


@pytest.mark.parametrize("area", BUILT_IN.values())
def test_a_built_in_definition_survives_yaml(area):
    assert parse_definition(as_yaml(area.default_definition()), "other") == area.default_definition()


awkward = st.sampled_from(["no", "007", "1.0", "~", "<<", "=", "a: b", "0o7", "1_0", " a", "a\nb", "a\x85b"])
texts = awkward | st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=12).filter(str.strip)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.dictionaries(texts, st.none() | texts, min_size=2, max_size=4), texts)
def test_any_options_survive_yaml_in_their_order(options, instructions):
    definition = Definition("x", {"q": Choice(instructions=instructions, criteria=options)})
    read = parse_definition(as_yaml(definition), "other")
    assert (read, read.questions["q"].options) == (definition, list(options))
