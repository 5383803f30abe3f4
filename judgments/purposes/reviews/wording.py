"""A draw as the labelling screen shows it: the policy's own question, and nothing of what was decided."""

from judgments.core.areas.tool_guard import ToolGuard
from judgments.core.cases import NO, YES
from judgments.core.definitions import CUSTOM, Definition
from judgments.core.questions import YesNo
from judgments.core.rule import ALLOW, DENY
from judgments.labelling.items import Item, Option, call_options, call_wording, options_of, wording_of
from judgments.purposes.models import Attempt, Draw
from judgments.purposes.reviews.documents import sections


def screen_item(draw: Draw) -> Item:
    attempt = draw.attempt
    ask = _about_an_action if attempt.is_guard else _about_an_answer
    question, options, remark = ask(attempt, draw.about)
    shown = sections(attempt, draw.record.input_value)
    return Item(str(draw.pk), question, options, shown, remark, not attempt.is_guard, "It counts as a mistake.")


def _about_an_action(attempt: Attempt, call: str) -> tuple[str, list[Option], str]:
    definition, options, conditions = _definition(attempt), [Option(ALLOW), Option(DENY)], []
    if definition and definition.area == ToolGuard.name:
        options = call_options(definition)
    elif attempt.policy and definition and definition.area == CUSTOM:
        guards = [kind for kind in attempt.policy.definition.area.kinds if kind.allow]
        conditions = [f"“{wording_of(definition.questions[kind.name])}” is {kind.allow}" for kind in guards]
        if len(guards) == 1:
            yes, no = options_of(definition.questions[guards[0].name])
            allows, denies = (yes, no) if guards[0].allow == YES else (no, yes)
            options = [Option(ALLOW, allows.description), Option(DENY, denies.description)]
    remark = f"Allow it if the answer to {', and to '.join(conditions)}." if conditions else ""
    return call_wording(call) if call else "Should this be allowed?", options, remark


def _about_an_answer(attempt: Attempt, about: str) -> tuple[str, list[Option], str]:
    definition = _definition(attempt)
    questions = definition.questions if definition and definition.area == CUSTOM else {}
    if about in questions:
        return wording_of(questions[about]), options_of(questions[about]), ""
    remark = f"This is about “{about}”." if about else ""
    if attempt.policy and (question := questions.get(attempt.policy.kind)):
        return wording_of(question), options_of(question), remark
    if attempt.labels and set(attempt.labels) <= {YES, NO}:
        return "What is the right answer?", options_of(YesNo()), remark
    return "What is the right answer?", [Option(label) for label in attempt.labels], remark


def _definition(attempt: Attempt) -> Definition | None:
    return attempt.policy.definition.definition if attempt.policy else None
