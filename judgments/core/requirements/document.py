"""Reads RFC 2119 rules and EARS criteria from Markdown. A malformed entry refuses the whole document.

Every line is either part of a requirement or listed as not judged.
"""

import hashlib
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import msgspec
from markdown_it import MarkdownIt
from markdown_it.token import Token

from judgments.core.areas.requirements.roster import AREA, Requirement, Settings, UnjudgedLine
from judgments.core.definitions import Definition
from judgments.core.errors import InputError, Problem, Problems

KEYWORDS = ("MUST", "MUST NOT", "SHOULD", "SHOULD NOT", "MAY")
HEADING_FORMS = "Write “### RULE-1” (or “### SEC-1”), “### UC1-RULE1” or “### UC1-AC1: Title”."

_RULE_HEADING = re.compile(r"[A-Z]+-[0-9]+|UC[0-9]+-RULE[0-9]+")
_EARS_HEADING = re.compile(r"(?P<id>UC[0-9]+-AC[0-9]+): +(?P<title>\S.*)")
_LIKE_AN_ID = r"[\W_]{0,8}(UC[\W_]?\d+[\W_]{0,3})?(RULE|AC)[\W_]{0,3}\d"
_LIKE_A_HEADING = re.compile(rf"^#({_LIKE_AN_ID}|##\s?[A-Z]+-\d)", re.IGNORECASE | re.MULTILINE)
_LABEL = re.compile(
    r"(\*\*|__)?(?P<label>Reason|(?i:Applies when)|Covers|Rules?|Tests|Status)(?(1)(:\1|\1:)|:)(?P<text>.*)"
)
_STATEMENT = re.compile(
    r"(\*\*|__)(?P<label>(MUST|SHOULD|SHALL)( NOT)?|MAY|REQUIRED|(NOT )?RECOMMENDED|OPTIONAL)\1(?P<text>.*)"
)
_CLOSED = re.compile(r"[.!?。！？][\"'”’)*_`]*\Z")
_SHALL = re.compile(r"(?<![a-z])shall(?![a-z])", re.IGNORECASE)
# A keyword in quotes is only being explained.
_DEMAND = re.compile(r"(?<![\"“`])\b(MUST|SHOULD|(?i:shall))\b|\*\*(MAY|REQUIRED|RECOMMENDED)\*\*")
_BLANK = re.compile(r"[\s>*_=-]*")
_NOTES = ("COVERS", "RULE", "RULES", "TESTS", "STATUS")


class ParsedDocument(msgspec.Struct, frozen=True):
    requirements: list[Requirement]
    not_judged: list[UnjudgedLine]


def definition_from_markdown(
    text: str, name: str, *, only: Collection[str] | None = None, **settings: Any
) -> Definition:
    """A definition whose roster is the whole document, or the ids in `only`. See `Settings` for the rest."""
    document = re.sub(r"\r\n?", "\n", text)
    roster = parse_document(document).requirements
    if only is not None:
        known = [requirement.id for requirement in roster]
        if unknown := sorted(set(only).difference(known)):
            raise InputError(f"The document has no {', '.join(unknown)}. It has {', '.join(known)}.")
        roster = [requirement for requirement in roster if requirement.id in only]
    sha256 = hashlib.sha256(document.encode()).hexdigest()
    chosen = Settings(roster, document=document, document_sha256=sha256, **settings)
    chosen.check()
    return Definition(name, area=AREA, settings=msgspec.to_builtins(chosen))


def parse_document(text: str) -> ParsedDocument:
    source = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff")) + "\n"
    tokens, lines = MarkdownIt("commonmark").disable("inline").parse(source), source.split("\n")
    faults = list(_swallowed_headings(tokens))
    found: dict[str, Requirement] = {}
    unjudged: set[int] = set()
    for entry in _entries(tokens, lines):
        if requirement := entry.read():
            first = found.setdefault(requirement.id, requirement)
            if first is not requirement:
                entry.refuse(f"is already defined on line {first.line}.", "Give it an id of its own.")
        unjudged |= entry.unjudged
        faults += entry.faults
    not_judged = [
        UnjudgedLine(at, lines[at - 1]) for at in sorted(unjudged) if not _BLANK.fullmatch(lines[at - 1])
    ]
    problems = Problems()
    problems.add(*sorted(faults, key=lambda fault: fault.line or 0))
    problems.raise_if_any()
    if not found:
        raise InputError(Problem("The document has no requirements: each needs a heading.", HEADING_FORMS))
    return ParsedDocument(list(found.values()), not_judged)


def not_judged_in(settings: Settings) -> list[UnjudgedLine]:
    """Refuses a stored roster that was read from only a part of its document, as release 0.1.0 did."""
    if settings.document is None:
        return []
    outdated = Problem("This roster leaves out part of its document.", "Edit it and save a new version.")
    try:
        parsed = parse_document(settings.document)
    except InputError as error:
        raise InputError(outdated, *error.problems) from None
    whole = {requirement.id: requirement.text for requirement in parsed.requirements}
    if any(whole.get(stored.id, "").startswith(f"{stored.text}\n") for stored in settings.roster):
        raise InputError(outdated)
    return parsed.not_judged


@dataclass
class _Field:
    """A labelled line or a paragraph, with the lines that it wraps onto."""

    label: str | None
    line: int
    parts: list[str]

    @property
    def text(self) -> str:
        return " ".join(" ".join(self.parts).split())

    @property
    def lines(self) -> range:
        return range(self.line, self.line + len(self.parts))


@dataclass
class _Entry:
    """A heading and all that stands under it."""

    heading: str
    is_level_three: bool
    line: int
    # The lines as they were written, by number, and the numbers of those that no judge will see.
    source: dict[int, str] = field(default_factory=dict)
    unjudged: set[int] = field(default_factory=set)
    fields: list[_Field] = field(default_factory=list)
    faults: list[Problem] = field(default_factory=list)

    def add_paragraph(self, content: str, first_line: int) -> None:
        is_criterion = _EARS_HEADING.fullmatch(self.heading)
        for offset, source in enumerate(content.split("\n")):
            text = source.strip().removesuffix("\\")
            if match := _LABEL.match(text) or (not is_criterion and _STATEMENT.match(text)):
                self.fields.append(_Field(match["label"].upper(), first_line + offset, [match["text"]]))
            elif offset == 0:
                self.fields.append(_Field(None, first_line, [text]))
            else:
                self.fields[-1].parts.append(text)

    @property
    def is_requirement(self) -> bool:
        forms = (_RULE_HEADING, _EARS_HEADING)
        return self.is_level_three and any(form.fullmatch(self.heading) for form in forms)

    def read(self) -> Requirement | None:
        if not self.is_requirement:
            self.unjudged.update(self.source)
            if self.is_level_three or re.match(_LIKE_AN_ID, self.heading, re.IGNORECASE):
                cause = f"“{self.heading}” is not a requirement's heading, so what follows would not be judged."
                self.faults.append(Problem(cause, f"{HEADING_FORMS} Open a section with “##”.", self.line))
            else:
                self._refuse_demands(self.fields)
            return None
        notes = self._labelled(*_NOTES)
        self.unjudged.update(line for note in notes for line in note.lines)
        self._refuse_demands(notes)
        if match := _EARS_HEADING.fullmatch(self.heading):
            self.heading = match["id"]
            return self._criterion(match["title"])
        return self._rule()

    def _refuse_demands(self, unjudged: list[_Field]) -> None:
        for line in (line for found in unjudged for line in found.lines):
            if _DEMAND.search(self.source[line]):
                cause = "This reads as a requirement, but is part of none and would not be judged."
                self.faults.append(Problem(cause, f"Give it a heading, or reword it. {HEADING_FORMS}", line))

    def refuse(self, cause: str, remedy: str, where: _Field | None = None) -> None:
        self.faults.append(Problem(f"{self.heading} {cause}", remedy, where.line if where else self.line))

    def _rule(self) -> Requirement:
        use_a_keyword = f"Open one line with {', '.join(f'**{keyword}**' for keyword in KEYWORDS)}."
        statements = [found for found in self.fields if _STATEMENT.match(f"**{found.label}**")]
        statement = self._one(statements, "statement", use_a_keyword)
        reason = self._one(self._labelled("REASON"), "reason", "Give one “**Reason:** …” line.")
        if statement and statement.label not in KEYWORDS:
            self.refuse(f"uses {statement.label}, which is not accepted.", use_a_keyword, statement)
        text = self._whole_text(statement)
        keyword = statement.label if statement else None
        return self._requirement(f"{keyword} {text}", keyword=keyword, reason=reason.text if reason else None)

    def _criterion(self, title: str) -> Requirement:
        example = "Write a sentence such as “When …, the system shall ….”"
        statement = self._one(self._labelled(None)[:1], "statement", example)
        if statement and not _SHALL.search(statement.text):
            self.refuse("has no “shall” in its first paragraph.", example, statement)
        return self._requirement(self._whole_text(statement), title=title)

    def _requirement(self, text: str, **parts: str | None) -> Requirement:
        conditions = self._labelled("APPLIES WHEN")
        if conditions:
            self._one(conditions, "condition", "Give one “Applies when: …” line, or none.")
        return Requirement(
            self.heading,
            text,
            applies_when=conditions[0].text if conditions else None,
            covers=", ".join(found.text for found in self._labelled("COVERS")) or None,
            line=self.line,
            **parts,
        )

    def _labelled(self, *labels: str | None) -> list[_Field]:
        return [found for found in self.fields if found.label in labels]

    def _one(self, fields: list[_Field], what: str, remedy: str) -> _Field | None:
        if not fields:
            self.refuse(f"has no {what}.", remedy)
        elif len(fields) > 1:
            self.refuse(f"has a second {what}.", remedy, fields[1])
        elif not re.search(r"\w", fields[0].text):
            self.refuse(f"has a blank {what}.", remedy, fields[0])
        else:
            return fields[0]
        return None

    def _whole_text(self, statement: _Field | None) -> str:
        """The statement, and then the bullets, paragraphs and examples that stand with it."""
        if statement is None:
            return ""
        taken = {line for found in self.fields if found.label or found is statement for line in found.lines}
        taken |= self.unjudged | {self.line}
        rest = [text for line, text in self.source.items() if line not in taken and not _BLANK.fullmatch(text)]
        if not rest and not _CLOSED.search(statement.text):
            remedy = "Close it with “.”, “!” or “?”."
            self.refuse("has a statement that seems cut short.", remedy, statement)
        return "\n".join([statement.text, *rest])


def _entries(tokens: list[Token], lines: list[str]) -> list[_Entry]:
    entries = [_Entry("(no heading)", is_level_three=False, line=1)]
    for opening, token in pairwise([*tokens, Token("end", "", 0)]):
        entry, line = entries[-1], _line(opening)
        if opening.type == "heading_open":
            heading = " ".join(token.content.split())
            is_subheading = opening.tag > "h3" and not re.match(_LIKE_AN_ID, heading, re.IGNORECASE)
            if not (is_subheading and entry.is_requirement):
                entries.append(_Entry(heading, opening.tag == "h3", line))
        elif opening.type == "paragraph_open":
            entry.add_paragraph(token.content, line)
        elif opening.type == "html_block" and opening.content.lstrip().startswith("<!--"):
            entry.unjudged.update(range(line, line + opening.content.count("\n")))
    ends = [entry.line for entry in entries[1:]] + [len(lines) + 1]
    for entry, end in zip(entries, ends, strict=True):
        entry.source = {line: lines[line - 1] for line in range(entry.line, end)}
    return entries


def _swallowed_headings(tokens: list[Token]) -> Iterator[Problem]:
    """Typing mistakes that would hide a requirement's heading."""
    for token in tokens:
        if not (match := _LIKE_A_HEADING.search(token.content)):
            continue
        if token.type == "inline":
            line = _line(token) + token.content.count("\n", 0, match.start())
            yield Problem("This is not read as a heading.", "Put one plain space after “###”.", line)
        elif token.type == "fence" and token.map and token.map[1] - _line(token) == token.content.count("\n"):
            cause = "This code block is never closed, so it hides the requirements below."
            yield Problem(cause, f"Close it with {token.markup}.", _line(token))


def _line(token: Token) -> int:
    return token.map[0] + 1 if token.map else 1
