import textwrap
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from judgments.core.areas.requirements.roster import Requirement
from judgments.core.errors import InputError
from judgments.core.requirements.document import KEYWORDS, definition_from_markdown, parse_document
from tests.judgments.core.requirements.juries import rules

RULE = "### RULE-1\n**MUST** log refunds.\n**Reason:** audits.\n"
quick = settings(derandomize=True, max_examples=80, deadline=None)


def parse_requirements(text):
    return parse_document(text).requirements


def test_it_reads_a_rule_and_a_criterion_with_their_wrapped_lines():
    document = (
        "# Title\n\n### UC1-RULE2\n**MUST NOT** refund a shipped order, even\nif asked twice.\n"
        "**Reason:** returns\nhandle it.\n**Applies when:** refunds are on\n\n"
        "### UC2-AC1: Explain\nStatus: draft\n\nIf it is blocked, then the assistant\nshall say why.\n\n"
        "Later prose.\n\n**Covers:** UC2-B3\n"
    )
    assert parse_requirements(document) == [
        Requirement(
            "UC1-RULE2",
            "MUST NOT refund a shipped order, even if asked twice.",
            keyword="MUST NOT",
            reason="returns handle it.",
            applies_when="refunds are on",
            line=3,
        ),
        Requirement(
            "UC2-AC1",
            "If it is blocked, then the assistant shall say why.\nLater prose.",
            title="Explain",
            covers="UC2-B3",
            line=10,
        ),
    ]


@pytest.mark.parametrize("ending", [".", "?", "。", ".”", ".)", "!**"])
def test_a_sentence_may_close_in_several_ways(ending):
    assert parse_requirements(RULE.replace("refunds.", f"退款{ending}"))[0].text == f"MUST log 退款{ending}"


@pytest.mark.parametrize("wrap", ["```\n{}```", "~~~md\n{}~~~", "<!--\n{}-->", "<div>\n{}</div>"])
def test_it_skips_examples_in_code_and_html(wrap):
    document = RULE + "\n" + wrap.format(RULE.replace("RULE-1", "RULE-2"))
    assert [requirement.id for requirement in parse_requirements(document)] == ["RULE-1"]


@pytest.mark.parametrize(
    ("document", "line", "cause"),
    [
        (RULE + "\n## RULE-2\ntext", 5, "not a requirement's heading"),
        (RULE + "\n### Rule 2\ntext", 5, "not a requirement's heading"),
        (RULE + "\n### RULE-2: Title\ntext", 5, "not a requirement's heading"),
        (RULE + "\n### **RULE-2**\ntext", 5, "not a requirement's heading"),
        (RULE + "\n### UC1-AC1\nIt shall work.", 5, "not a requirement's heading"),
        (RULE + "\n### Logging\n**MUST** log.\n**Reason:** audits.", 5, "not a requirement's heading"),
        (RULE + "\n###RULE-2\ntext", 5, "not read as a heading"),
        (RULE + "\n###\xa0UC1-AC1: Title\nIt shall work.", 5, "not read as a heading"),
        (RULE + "\n```\ncode\n\n### RULE-2\n", 5, "never closed"),
        (RULE + "\n" + RULE, 5, "RULE-1 is already defined on line 1"),
        (RULE + "**MAY** also sing.", 4, "RULE-1 has a second statement"),
        (RULE + "**Reason:** more.", 4, "RULE-1 has a second reason"),
        (RULE + "Applies when:", 4, "RULE-1 has a blank condition"),
        (RULE + "Applies when: a\nApplies when: b", 5, "RULE-1 has a second condition"),
        (RULE.replace("**MUST**", "MUST"), 1, "RULE-1 has no statement"),
        (RULE.replace("MUST", "SHALL"), 2, "RULE-1 uses SHALL"),
        (RULE.replace("log refunds.", "."), 2, "RULE-1 has a blank statement"),
        (RULE.replace("refunds.", "these:"), 2, "cut short"),
        (RULE + "\n### SEC-1\n**MUST NOT** store it.", 5, "SEC-1 has no reason"),
        (RULE + "\n### FR-2: Title\nNever store it.", 5, "not a requirement's heading"),
        (RULE + "\n###SEC-2\ntext", 5, "not read as a heading"),
        (RULE + "\n## SEC-1\n**MUST NOT** store it.", 6, "reads as a requirement"),
        ("The checkout shall be quick.\n\n" + RULE, 1, "reads as a requirement"),
        (RULE + "Status: draft\nIt MUST be quick.", 5, "reads as a requirement"),
        ("### RULE-1\n**MUST** log.\n## Notes\n**Reason:** audits.", 1, "RULE-1 has no reason"),
        ("### UC1-AC1: Title\nThe marshall logs it.", 2, "UC1-AC1 has no “shall”"),
        ("### UC1-AC1: Title\nCovers: B1", 1, "UC1-AC1 has no statement"),
        ("Just prose.", None, "no requirements"),
    ],
)
def test_it_refuses_a_malformed_entry_by_line(document, line, cause):
    with pytest.raises(InputError) as refusal:
        parse_requirements(document)
    [problem] = refusal.value.problems
    assert problem.line == line
    assert cause in problem.cause


def test_all_that_stands_under_a_heading_is_part_of_its_requirement():
    parsed = parse_document(
        'The word "MUST" is absolute.\n\n'
        "### SEC-1\n**MUST** check these:\n- the number\n  - by its digit\n\n**Reason:** typos.\n\n"
        "#### Also\nThe date.\n\n<!-- draft -->\n\n---\n\n"
        "### UC1-AC1: Decline\n- It shall keep the basket.\n- It shall log nothing.\n\nTests: a.py\n"
    )
    assert [requirement.text for requirement in parsed.requirements] == [
        "MUST check these:\n- the number\n  - by its digit\n#### Also\nThe date.",
        "It shall keep the basket.\n- It shall log nothing.",
    ]
    assert [each.line for each in parsed.not_judged] == [1, 13, 21]


PIECES = [
    "{}",
    "- {}",
    "  - {}",
    "> {}",
    "    {}",
    "## {}",
    "#### {}",
    "<!-- {} -->",
    "<p>{}</p>",
    "Status: {}",
]
PIECES += ["[a]: {}", "| {} |", "```\n{}\n```", "{}\n---", "{}\n", "\n{}", "Applies when: {}", "1. {}"]


@quick
@given(st.lists(st.sampled_from(PIECES), max_size=6), st.integers(0, 6), st.sampled_from(["", "\n"]))
def test_every_word_is_judged_or_listed_or_the_document_is_refused(pieces, place, gap):
    lines = [piece.format(f"word{number}") for number, piece in enumerate(pieces)]
    with suppress(InputError):
        parsed = parse_document("\n".join([*lines[:place], gap + RULE, *lines[place:]]))
        assert all(f"word{number}" in repr(parsed) for number in range(len(pieces)))


def test_it_lists_every_problem_at_once():
    with pytest.raises(InputError) as refusal:
        parse_requirements("### RULE-1\n\n### RULE-2\n**MAY** sing\n**Reason:** joy.")
    assert [problem.line for problem in refusal.value.problems] == [1, 1, 4]


@pytest.mark.parametrize(
    ("document", "options", "cause"),
    [
        (RULE, {"only": []}, "empty"),
        (RULE, {"only": ["RULE-9"]}, "no RULE-9"),
        (RULE, {"pass_at": 0.2}, "cannot both hold"),
        (RULE, {"pass_at": float("nan")}, "cannot both hold"),
        (rules(257), {}, "at most 256"),
    ],
)
def test_it_refuses_a_roster_that_cannot_be_judged(document, options, cause):
    with pytest.raises(InputError, match=cause):
        definition_from_markdown(document, "rules", **options)


def test_a_selection_keeps_the_order_of_the_document():
    definition = definition_from_markdown(rules(300), "rules", only=["RULE-299", "RULE-2"])
    assert [entry["id"] for entry in definition.settings["roster"]] == ["RULE-2", "RULE-299"]


words = st.lists(st.text("abcé语", min_size=1, max_size=8), min_size=1, max_size=12).map(" ".join)


@quick
@given(
    entries=st.lists(st.tuples(st.sampled_from(KEYWORDS), words, words), min_size=1, max_size=4),
    width=st.integers(16, 80),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
    gap=st.sampled_from([[], [""]]),
    margin=st.sampled_from(["", "> ", "  "]),
    bullet=st.sampled_from(["", "- "]),
)
def test_layout_does_not_change_what_is_read(entries, width, newline, gap, margin, bullet):
    lines = []
    for number, (keyword, text, reason) in enumerate(entries):
        statement = textwrap.wrap(f"{bullet}**{keyword}** {text}.", width)
        lines += [
            f"### RULE-{number}",
            *gap,
            *statement,
            *gap,
            *textwrap.wrap(f"{bullet}**Reason:** {reason}", width),
        ]
    found = parse_requirements("\ufeff" + newline.join(margin + line for line in lines))
    assert [(entry.text, entry.reason) for entry in found] == [
        (f"{keyword} {text}.", reason) for keyword, text, reason in entries
    ]


@quick
@given(
    st.lists(
        st.sampled_from([*RULE.split("\n"), "### UC1-AC1: T", "It shall.", "```", "> ", "#", "\0"]) | st.text()
    )
)
def test_any_text_is_read_or_refused_with_a_message(lines):
    with suppress(InputError):
        found = parse_requirements("\n".join(lines))
        assert len({entry.id for entry in found}) == len(found) > 0
