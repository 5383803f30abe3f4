"""Turns one reply into a judgment for each requirement that it was asked about. Nothing is repaired."""

import re
from collections import Counter
from collections.abc import Sequence

import msgspec

from judgments.core.areas.requirements.opinion import Opinion, Status
from judgments.core.areas.requirements.roster import Requirement
from judgments.core.decisions import Reply
from judgments.core.items import Kind
from judgments.core.questions import Answer
from judgments.core.thinking import without_thinking
from judgments.core.thresholds import DECIMALS

TOKENS = {
    "PASS": Status.PASS,
    "FAIL": Status.FAIL,
    "CANNOT_DETERMINE": Status.ABSTAIN,
    "NOT_APPLICABLE": Status.NOT_APPLICABLE,
}

_LINE = re.compile(r"([-*+] |\d+[.)] )?[*`]*(?P<id>[^:*`]+)[*`]*:[*`]*(?P<rest>.*)")
_ANSWER = re.compile(r"[*`]*(?P<token>[A-Za-z_]+)[*`]*((\s+-+|\s*[–—])(?P<reason>.*))?")
_LIKE_AN_ID = re.compile(r"[A-Za-z]+\d*-[A-Za-z]*\d+")
_OBSERVATION = "OBSERVATION "


class Counted(msgspec.Struct, frozen=True):
    judgment: Opinion
    # What the judge said, where that could not be accepted.
    refused: Opinion | None = None


def read_reply(requirements: Sequence[Requirement], reply: Reply | None, cuts: Kind) -> dict[str, Counted]:
    if reply is None or reply.failure:
        cause = _why_unanswered(reply)
        return {asked.id: Counted(Opinion.error("judge_failed", cause)) for asked in requirements}
    if reply.answers:
        return {asked.id: Counted(_of_answer(reply.answers.get(asked.id), cuts)) for asked in requirements}
    return _read_text(requirements, without_thinking(reply.text or ""))


def observations(reply: Reply) -> list[str]:
    """The judge's asides. They change nothing."""
    return [
        f"{id.removeprefix(_OBSERVATION)}: {note}"
        for id, note in _lines(without_thinking(reply.text or ""))
        if id.startswith(_OBSERVATION)
    ]


def _why_unanswered(reply: Reply | None) -> str:
    if reply is None or reply.failure is None:
        return "It was not asked, because an earlier call used up the budget or stopped the backend."
    return f"The call failed ({reply.failure.reason}). {reply.failure.detail}".strip()


def _of_answer(answer: Answer | None, cuts: Kind) -> Opinion:
    if answer and answer.refused:
        return Opinion.error("judge_reported", "The backend refused to answer.")
    if answer is None or answer.probability is None:
        return Opinion.error("judge_failed", "The reply has no probability for this requirement.")
    probability, band = round(answer.probability, DECIMALS), cuts.thresholds
    status = Status(cuts.label(probability) or Status.ABSTAIN)
    rule = {Status.PASS: f"at least {band.high}", Status.FAIL: f"at most {band.low}"}
    where = rule.get(status, f"between {band.low} and {band.high}")
    reasoning = f"The probability that it is met is {probability}, which is {where}."
    return Opinion(status, reasoning, probability=probability)


def _read_text(requirements: Sequence[Requirement], text: str) -> dict[str, Counted]:
    ids = {requirement.id for requirement in requirements}
    answers = [(id, rest) for id, rest in _lines(text) if id in ids or _answers_another(id, rest)]
    said = {id: _of_line(rest) for id, rest in answers}
    if fault := _fault_in_binding(text, [id for id, _ in answers], ids):
        refusal = Opinion.error("protocol_unbound", f"The whole reply was refused: {fault}.")
        return {asked.id: Counted(refusal, said.get(asked.id)) for asked in requirements}
    return {asked.id: _accept(asked, said.get(asked.id), text) for asked in requirements}


def _lines(text: str) -> list[tuple[str, str]]:
    matches = (_LINE.fullmatch(line.strip()) for line in text.splitlines())
    return [(match["id"].strip(), match["rest"].strip()) for match in matches if match]


def _answers_another(id: str, rest: str) -> bool:
    answer = _ANSWER.match(rest)
    return bool(_LIKE_AN_ID.fullmatch(id) and answer and answer["token"].upper() in TOKENS)


def _fault_in_binding(text: str, answered: list[str], ids: set[str]) -> str | None:
    if not text.strip():
        return "it is empty, or its answer cannot be told from its thinking"
    for id, count in Counter(answered).items():
        if id not in ids:
            return f"it answers {id}, which was not asked"
        if count > 1:
            return f"it answers {id} more than once"
    return None


def _of_line(rest: str) -> Opinion:
    answer = _ANSWER.match(rest)
    if not answer or answer["token"].upper() not in TOKENS:
        return Opinion.error("judge_failed", f"The answer “{rest}” opens with none of {', '.join(TOKENS)}.")
    if not (reason := (answer["reason"] or "").strip()):
        return Opinion.error("judge_failed", f"The answer “{rest}” gives no reason after a dash.")
    return Opinion(TOKENS[answer["token"].upper()], reason)


def _accept(requirement: Requirement, said: Opinion | None, text: str) -> Counted:
    if said is None:
        return Counted(Opinion.error("judge_failed", "The reply has no line for this requirement."))
    if said.status == Status.NOT_APPLICABLE and not requirement.applies_when:
        cause = "The judge said that it does not apply, but the requirement declares no condition."
        return Counted(Opinion.error("undeclared_not_applicable", cause), said)
    if said.status in (Status.PASS, Status.NOT_APPLICABLE) and _objects_elsewhere(requirement.id, text):
        cause = "Elsewhere in its reply, the judge gives this requirement another status."
        return Counted(Opinion.error("judge_failed", cause), said)
    return Counted(said)


def _objects_elsewhere(id: str, text: str) -> bool:
    """As in “Final answer: RULE-1: FAIL”, which is not in the form that was asked for."""
    objection = rf"(?<![\w-])(?<!{_OBSERVATION}){re.escape(id)}[\W_]{{1,12}}(FAIL|CANNOT_DETERMINE)\b"
    return bool(re.search(objection, text, re.IGNORECASE))
